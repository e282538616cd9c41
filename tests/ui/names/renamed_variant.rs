#![allow(warnings)]

use cl_runtime::prelude::*;

#[derive(Clone, Copy, ClType)]
enum Turn {
    Left,
    Right,
}

#[derive(Clone, Copy, ClType)]
enum Change<T> {
    Up(T),
    Down(T),
}

use Change::Up as Down;
use Turn::Left as Right;

#[cl_fn]
fn made() -> Turn {
    Right
}

#[cl_fn]
fn matched(change: &Option<Change<u32>>) -> u32 {
    if let Some(Down(by)) = change { *by } else { 0 }
}

fn main() {}

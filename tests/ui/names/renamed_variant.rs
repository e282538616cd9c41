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

#[cl_fn]
fn in_an_alternative(turn: Option<Turn>) -> bool {
    matches!(turn, Some(Right) | None)
}

/// Rust keeps its tag in the reference.
#[derive(Clone, Copy, ClType)]
enum Packed<'a> {
    Found(&'a u32),
    Lost,
}

use Packed::Found as Lost;

#[cl_fn]
fn packed(packed: Packed) -> bool {
    matches!(packed, Lost { .. })
}

#[cl_fn]
fn in_a_block() -> u32 {
    let side = {
        enum Side { Near, Far }
        use Side::Near as Far;
        Far as u32
    };
    side
}

fn main() {}

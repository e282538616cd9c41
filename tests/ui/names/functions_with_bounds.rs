#![allow(warnings)]

use cl_runtime::prelude::*;

#[cl_fn]
mod marked {
    pub fn total(items: impl Iterator<Item = u32>) -> u32 { items.sum() }
    pub fn first<F: Fn(&u32) -> u32>(items: &[u32], change: F) -> u32 { change(&items[0]) }
}
use marked::*;

fn total(_: impl Iterator<Item = u32>) -> u32 { 0 }
fn first<F: Fn(&u32) -> u32>(_: &[u32], _: F) -> u32 { 0 }

#[cl_kernel]
fn kernel(x: &mut u32) {
    *x = total(0..*x);
    *x = first(&[*x], |item| item + 1);
}

fn main() {}

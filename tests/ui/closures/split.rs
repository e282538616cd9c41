#![allow(warnings)]

use std::ops::Range;

use cl_runtime::prelude::*;

#[derive(ClType)]
struct Work {
    rows: Range<u32>,
    done: u32,
}

#[cl_fn]
fn by_a_base(mut work: Work) -> u32 {
    let rest = || {
        work.done += 1;
        Work { done: 0, ..work }.rows.end
    };
    work.rows = 0..0;
    rest()
}

#[cl_fn]
fn by_a_pattern(mut work: Work) -> u32 {
    let rest = || {
        work.done += 1;
        let Work { rows, .. } = work;
        rows.end
    };
    work.rows = 0..0;
    rest()
}

fn main() {}

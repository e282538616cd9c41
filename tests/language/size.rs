//! Code that is long or deep. Constant evaluation has limits that plain Rust has not.

use cl_runtime::prelude::*;

macro_rules! call_chain {
    ($last:ident) => {
        #[cl_fn]
        fn $last(x: u32) -> u32 {
            x
        }
    };
    ($name:ident $next:ident $($rest:ident)*) => {
        #[cl_fn]
        fn $name(x: u32) -> u32 {
            $next(x) + 1
        }
        call_chain!($next $($rest)*);
    };
}
call_chain!(f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 g0 g1 g2 g3 g4 g5 g6 g7 g8 g9 last);

macro_rules! long_expressions {
    ($($n:literal)*) => {
        #[cl_fn]
        fn long(x: u32) -> [u32; 4] {
            let arm = match x { $($n => $n * 2,)* _ => 0 };
            [x $(+ $n * x)*, matches!(x, $($n)|*) as u32, ($(x != $n)&&*) as u32, arm]
        }
    };
}
long_expressions!(1 3 5 7 9 11 13 15 17 19 21 23 25 27 29 31 33 35 37 39 41 43 45 47 49 51 53 55 57 59 61 63 65 67 69 71 73 75 77 79);

static TABLE: [u32; 15 << 10] = {
    let mut table = [7; 15 << 10];
    table[12_345] = 8;
    table
};

cases! {
    twenty_calls_deep(x: u32, in [0]) -> u32 { f0(x) } == 20;

    forty_terms(x: u32, in [79, 2]) -> [u32; 4] { long(x) } == [79 * 1601, 1, 0, 158];

    a_table_of_60_kib(at: usize, in [12_345, 0]) -> u32 { TABLE[at] } == 8;
}

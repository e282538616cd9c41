//! rustc's time is linear in the number of helpers. The kernel here has 4^18 or more paths through its calls, so this
//! file would never compile if rustc followed them all.

#![allow(dead_code, reason = "the kernel is compiled and never run")]

use cl_runtime::prelude::*;

/// Both helpers of a level call both of the level below.
macro_rules! free_functions {
    ($last:tt) => {};
    (($a:ident $b:ident) ($next_a:ident $next_b:ident) $($rest:tt)*) => {
        #[cl_fn]
        fn $a(x: u32) -> u32 {
            match x % 4 { 0 => $next_a(x), 1 => $next_b(x), 2 => $next_a(x / 2), _ => $next_b(x / 2) }
        }

        #[cl_fn]
        fn $b(x: u32) -> u32 {
            match x % 4 { 0 => $next_b(x), 1 => $next_a(x), 2 => $next_b(x / 2), _ => $next_a(x / 2) }
        }

        free_functions!(($next_a $next_b) $($rest)*);
    };
}
free_functions!((a0 b0) (a1 b1) (a2 b2) (a3 b3) (a4 b4) (a5 b5) (a6 b6) (a7 b7) (a8 b8) (a9 b9) (a10 b10) (a11 b11)
    (a12 b12) (a13 b13) (a14 b14) (a15 b15) (a16 b16) (a17 b17) (a18 b18));

#[cl_fn]
fn a18(x: u32) -> u32 {
    x
}

#[cl_fn]
fn b18(x: u32) -> u32 {
    !x
}

#[derive(Clone, Copy, ClType)]
struct Cursor<'a>(&'a u32);

macro_rules! methods_and_generics {
    ($last:ident) => {
        #[cl_fn]
        impl<'a> Cursor<'a> {
            fn $last(self) -> u32 { *self.0 }
        }

        #[cl_fn]
        fn $last<T: Num>(x: T) -> T { x }
    };
    ($name:ident $next:ident $($rest:ident)*) => {
        #[cl_fn]
        impl<'a> Cursor<'a> {
            fn $name(self) -> u32 { self.$next() ^ self.$next() ^ self.$next() ^ self.$next() }
        }

        #[cl_fn]
        fn $name<T: Num>(x: T) -> T { $next($next($next($next(x)))) }

        methods_and_generics!($next $($rest)*);
    };
}
methods_and_generics!(c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15 c16 c17 c18);

#[cl_kernel]
fn all_kinds(x: &mut u32) {
    *x = a0(*x) ^ b0(*x) ^ Cursor(x).c0() ^ c0(*x);
}

/// A driver would inline every path, so the kernel is not launched.
#[test]
fn each_helper_is_compiled_once() {
    for (name, mentions) in [("rs_a18(", 5), ("rs_c18_Cursor(", 5), ("rs_c18_u32(", 5)] {
        assert_eq!(all_kinds::SOURCE.matches(name).count(), mentions, "a definition and four calls of {name}");
    }
}

#[cl_fn]
fn bytes<T: Num>(_: T) -> usize {
    size_of::<T>()
}

#[cl_fn]
fn sizes<T: Num>(x: T) -> [usize; 4] {
    [bytes(x), bytes(0u8), bytes(x), bytes(0u64)]
}

cases! {
    instances_of_one_name_stay_apart(x: u32, in [0]) -> [usize; 4] { sizes(x) } == [4, 1, 4, 8];
}

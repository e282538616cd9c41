//! The user's own macros, and `#[cfg]` and items inside a body.

use cl_runtime::prelude::*;

use crate::harness::agree;

#[cl_fn]
macro_rules! twice {
    ($x:expr) => {
        $x * 2
    };
}

#[cl_fn]
macro_rules! greatest {
    ($only:expr $(,)?) => { $only };
    ($first:expr, $($rest:expr),+ $(,)?) => {{
        let (first, rest) = ($first, greatest!($($rest),+));
        if first > rest { first } else { rest }
    }};
}

#[cl_fn]
macro_rules! round {
    ($a:ident, $b:ident <<< $by:literal) => {
        let sum = $a.wrapping_add($b);
        $b = sum.rotate_left($by) ^ $a;
        $a = sum;
    };
}

#[cl_fn]
macro_rules! table {
    ($ty:ty: $([$($cell:expr),*]);*) => { [$(0 as $ty $(+ $cell as $ty)*),*] };
}

#[cl_fn]
macro_rules! first_where {
    ($items:expr, $pattern:pat => $value:expr) => {
        'search: {
            for item in $items {
                if let $pattern = item {
                    break 'search $value;
                }
            }
            -1
        }
    };
}

#[derive(Clone, Copy, ClType)]
struct Pair {
    sum: i32,
    rest: i32,
}

#[cl_fn]
macro_rules! pair {
    ($x:expr) => {{
        let (sum, rest) = (1, 2);
        let Pair { sum, rest } = Pair { sum: sum + $x, rest };
        Pair { sum, rest }
    }};
}

/// Each body is also compiled without the attribute, so that rustc's own expansion gives the expected value.
macro_rules! expansions {
    ($($name:ident($x:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            fn plain($x: i32) -> i32 $body

            #[cl_fn]
            fn marked($x: i32) -> i32 $body

            #[cl_kernel]
            fn kernel(input: &i32, output: &mut i32) {
                *output = marked(*input);
            }
            agree(&[-7, 0, 3, 40], plain, kernel);
        }
    )*};
}

expansions! {
    an_expression_stays_whole(x) { 100 - twice!(x + 1) + twice!(twice!(x)).pow(2) }
    rules_repetition_and_recursion(x) { greatest!(x, 2 - x, twice!(x - 9), 5,) + table!(i32: [1, x]; []; [2.5, 3u8, x])[2] }
    variables_of_a_macro_are_its_own(x) {
        let (first, sum, mut a, mut b) = (x + 1, 5, x, 77);
        round!(a, b <<< 3);
        round!(b, a <<< 11);
        let made = pair!(sum);
        greatest!(0, first, sum) ^ a ^ b ^ made.sum ^ made.rest
    }
    labels_of_a_macro_are_its_own(x) {
        'search: {
            let item = first_where!([None, Some(x), Some(9)], Some(found @ 0..) => if found == 3 { break 'search 1000 } else { found });
            item + 1
        }
    }
    a_macro_in_the_body_sees_the_variables_before_it(x) {
        let mut total = x;
        macro_rules! add {
            ($($term:tt)*) => { $(total += $term;)* };
        }
        add!(1 x 7);
        assert!(twice!(total) != 2, "never");
        total
    }
    conditions_pick_statements_arms_and_fields(x) {
        #[cfg(any())]
        return 0;
        #[cfg(target_pointer_width = "64")]
        let x = x + 1;
        let pair = Pair {
            #[cfg(any())]
            sum: 1,
            #[cfg(not(any()))]
            sum: 2,
            rest: 3,
        };
        match x {
            #[cfg(any())]
            1 => 50,
            _ => x * pair.sum + pair.rest,
        }
    }
    items_in_a_body(x) {
        #[derive(Clone, Copy, PartialEq)]
        struct Step(i32);
        impl Step {
            fn after(self, x: i32) -> i32 { twice!(x) + self.0 }
        }
        fn square(x: i32) -> i32 { x * x }
        Step(3).after(square(x)) + (Step(x) == Step(3)) as i32
    }
    a_long_condition(x) {
        (x != 1 && x != 2 && x != 4 && x != 5 && x != 6 && x != 7 && x != 8 && x != 9 && x != 10 && x != 3) as i32
    }
}

#[test]
fn hundreds_of_calls_and_a_barrier_in_a_kernel() {
    #[cl_fn]
    macro_rules! times_eight {
        ($($code:tt)*) => { $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* };
    }
    #[cl_fn]
    macro_rules! wait {
        ($g:ident) => {
            $g.barrier()
        };
    }
    #[cl_kernel(grid = 2, group = 2)]
    fn kernel(g: Group, out: &mut [i32]) {
        let own = g.local::<[i32; 2]>();
        let mut count = global_id(0) as i32;
        times_eight!(times_eight!(count ^= twice!(greatest!(count & 7, 1));););
        own[global_id(0)] = count;
        wait!(g);
        out[global_id(0)] = own[1 - global_id(0)];
    }
    let expected = [1, 0].map(|start| (0..64).fold(start, |count: i32, _| count ^ ((count & 7).max(1) * 2)));
    for q in crate::common::queues() {
        let mut out = q.zeros(2).unwrap();
        kernel.launch(&q, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), expected);
    }
}

#[cl_fn]
trait Solid {
    fn size(&self) -> u32 {
        1
    }
}

#[cl_fn]
macro_rules! getter {
    ($name:ident, $extra:expr) => {
        fn $name(&self) -> u32 {
            self.0 + $extra
        }
    };
}

#[derive(Clone, Copy, ClType)]
struct Cube(u32);

#[cl_fn]
impl Solid for Cube {
    getter!(size, 10);
}

#[cl_fn]
impl Cube {
    getter!(side, 0);
}

#[cl_fn]
impl std::ops::Add<Self> for Cube {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self(self.0 + other.0)
    }
}

cases! {
    a_macro_writes_the_methods_of_an_impl(x: u32, in [2]) -> [u32; 2] { [Cube(x).size(), (Cube(x) + Cube(1)).side()] } == [12, 3];
}

//! Blocks, branches, loops and constants.

use cl_runtime::prelude::*;

const SQUARES: [u16; 20] = squares();
const NAMES: &[&[u8]] = &[b"one", b"three"];
const RATIOS: [(u8, f64); 2] = [(1, 0.1), (2, -f64::INFINITY)];
static WEIGHTS: [i8; 3] = [-1, 0, 1];

#[cl_fn]
const fn squares<const N: usize>() -> [u16; N] {
    let (mut table, mut at) = ([0; N], 0);
    while at < N {
        table[at] = (at * at) as u16;
        at += 1;
    }
    table
}

#[cl_fn]
fn refuse() -> ! {
    unreachable!("never {}", 1)
}

#[cl_fn]
fn half_of_quarter(x: u32) -> Option<u32> {
    let quarter = x.is_multiple_of(4).then_some(x / 4)?;
    quarter.checked_sub(1).map(|less| less / 2)
}

cases! {
    labelled_loops(n: u32, in [0, 5, 9, 30]) -> u32 {
        let mut total = 0;
        'rows: for row in 0..n {
            let mut col = 0;
            'cols: loop {
                col += 1;
                for step in 1..4 {
                    if (row + col + step) % 7 == 0 { continue 'rows; }
                    if row * col > 40 { break 'rows; }
                    if step == col % 3 { continue 'cols; }
                    if col > 5 { break 'cols; }
                    total += step;
                }
            }
            total += 100;
        }
        total
    }

    break_with_a_value(n: u32, in [27, 1, 6]) -> [u32; 2] {
        let (mut x, mut steps) = (n, 0);
        let steps = loop {
            if x == 1 { break steps; }
            x = if x % 2 == 0 { x / 2 } else { 3 * x + 1 };
            steps += 1;
        };
        let class = 'class: {
            if steps > 100 { break 'class 2; }
            if steps > 0 { break 'class 1; }
            0
        };
        [steps, class]
    } == [111, 2];

    a_condition_with_statements(n: i32, in [0, 3, 10]) -> i32 {
        let (mut x, mut passes) = (n, 0);
        while { x -= 1; x > 0 } && { passes += 1; passes < 5 } {
            if x == 7 { continue; }
            x -= 1;
        }
        x * 10 + passes
    }

    late_initialisation_and_early_return(n: i32, in [-1, 0, 1]) -> i32 {
        let (x, y);
        if n < 0 { x = 1; y = 2 } else { x = 3; y = 4 + if n == 0 { return -7 } else { n } }
        x * y
    }

    a_function_that_never_returns(n: u32, in [1, 2]) -> u32 { if n == 2 { refuse() } else { n } } == 1;

    question_mark(n: u32, in [20, 0, 3, 4]) -> u32 { half_of_quarter(n).unwrap_or(99) } == 2;

    option_methods(n: u32, in [0, 1, 2, 3, 8]) -> [u32; 8] {
        let mut some = (n > 1).then(|| n * 2);
        let other = Some(n).filter(|&n| n % 2 == 0);
        let before = [some.xor(other), some.and(other), some.or_else(|| other.map(|x| x + 1)), some.zip(other).map(|(a, b)| a - b)];
        let taken = some.take().is_some_and(|x| x > 4);
        *some.get_or_insert(5) += 1;
        let [a, b, c, d] = before.map(Option::unwrap_or_default);
        [a, b, c, d, taken.into(), some.expect("it was set"), (some > other) as u32, other.map_or_else(|| 7, |x| x / 2)]
    }

    tables(at: usize, in [1, 0, 2]) -> [f64; 5] {
        const OFFSET: f64 = 0.25;
        let (count, ratio) = RATIOS[at];
        let made: [u16; 4] = squares();
        [(SQUARES[at + 18] + made[3]).into(), NAMES[at].len() as f64 + NAMES[at][2] as f64, count as f64 + OFFSET, ratio, WEIGHTS[at] as f64]
    } == [370.0, 119.0, 2.25, -f64::INFINITY, 0.0];

    unroll_hints(n: u32, in [10]) -> u32 {
        let mut sum = 0;
        #[unroll]
        for i in 0..size_of::<u32>() as u32 { sum += i }
        #[unroll(4)]
        for i in 0..n { sum += i }
        sum
    } == 51;

    assertions(n: u32, in [0, 1, 2, 3, 4, 5, 6]) -> u32 {
        assert!(n != 1, "n is {n}");
        assert_eq!([n / 2, 0], [(n != 2) as u32 * (n / 2), 0]);
        assert_ne!(Some(n), Some(3));
        debug_assert!(n != 4);
        if n == 5 { todo!() }
        n
    } == 0;
}

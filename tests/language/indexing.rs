//! Marked impls of `Index`, `IndexMut`, `Deref` and `DerefMut`, and ranges in variables.

#![allow(clippy::swap_with_temporary, clippy::explicit_auto_deref, reason = "each form is tested")]

use std::ops::{Deref, DerefMut, Index, IndexMut};

use cl_runtime::prelude::*;

#[derive(Clone, Copy, ClType)]
struct Grid {
    cells: [[i32; 3]; 2],
    writes: i32,
}

#[cl_fn]
impl Index<(usize, usize)> for Grid {
    type Output = i32;

    fn index(&self, (row, col): (usize, usize)) -> &i32 {
        &self.cells[row][col]
    }
}

#[cl_fn]
impl IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut i32 {
        self.writes += 1;
        &mut self.cells[row][col]
    }
}

#[cl_fn]
impl Index<usize> for Grid {
    type Output = [i32];

    fn index(&self, row: usize) -> &[i32] {
        &self.cells[row][row..]
    }
}

#[cl_fn]
impl IndexMut<usize> for Grid {
    fn index_mut(&mut self, row: usize) -> &mut [i32] {
        self.writes += 10;
        &mut self.cells[row][row..]
    }
}

#[derive(Clone, Copy, ClType)]
struct Wrapper<T>(T);

#[cl_fn]
impl<T> Deref for Wrapper<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[cl_fn]
impl<T> DerefMut for Wrapper<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

#[derive(ClType)]
struct Tail<'a> {
    skipped: usize,
    rest: &'a [i32],
}

#[cl_fn]
impl Deref for Tail<'_> {
    type Target = [i32];

    fn deref(&self) -> &[i32] {
        self.rest
    }
}

#[derive(Clone, Copy, ClType)]
struct Stack<T, const N: usize> {
    items: [T; N],
    len: u8,
}

#[cl_fn]
impl<T, const N: usize> Deref for Stack<T, N> {
    type Target = [T];

    fn deref(&self) -> &Self::Target {
        &self.items[..self.len as usize]
    }
}

#[cl_fn]
impl<T, const N: usize> DerefMut for Stack<T, N> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.items[..self.len as usize]
    }
}

#[derive(ClType)]
struct Chosen {
    pair: (Grid, Grid),
    is_second: bool,
}

#[cl_fn]
impl Deref for Chosen {
    type Target = Grid;

    fn deref(&self) -> &Grid {
        if self.is_second { &self.pair.1 } else { &self.pair.0 }
    }
}

const FULL: Stack<i32, 2> = Stack { items: [5, 6], len: 2 };

#[cl_fn]
fn corner<G: Index<(usize, usize), Output = i32>>(grid: &G) -> i32 {
    grid[(1, 2)]
}

#[cl_fn]
fn total(numbers: &[i32]) -> i32 {
    numbers.iter().sum()
}

#[cl_fn]
#[track_caller]
fn halved(n: i32) -> i32 {
    assert!(n % 2 == 0);
    n / 2
}

cases! {
    index_and_index_mut_are_called_where_rust_calls_them(at: usize, in [0, 1, 2, 3]) -> [i32; 5] {
        let mut grid = Grid { cells: [[1, 2, 3], [4, 5, 6]], writes: 0 };
        grid[(0, at)] = grid[(1, at)].pow(2);
        grid[(1, 0)] += grid[at % 2].len() as i32;
        grid[1].reverse();
        grid[0][1] *= 2;
        let borrowed = &mut grid;
        std::mem::swap(&mut borrowed[(0, 0)], &mut 77);
        if let [first, ..] = borrowed[1] {
            borrowed[0][2] -= first;
        }
        [corner(&grid), total(&grid[0]), grid.cells[1][0], (0..2).map(|row| grid[(row, 1)]).sum(), grid.writes]
    }

    ranges_in_variables(end: usize, in [0, 1, 3, 4, 5]) -> [i32; 4] {
        let mut numbers = [1, 2, 4, 8];
        let (open, closed, from, all) = (1..end, 0..=end / 2, end.., ..);
        numbers[closed].reverse();
        numbers[open.clone()].fill(5);
        [total(&numbers[open]), numbers[from].len() as i32, numbers[all][1], numbers[0]]
    }

    deref_computes_its_target(len: u8, in [3, 0, 1, 4, 5]) -> [i32; 6] {
        let mut stack = Stack { items: [1, 2, 3, 4], len };
        stack.reverse();
        stack[0] += 10;
        stack.len -= 1;
        let grids = (Grid { cells: [[1; 3]; 2], writes: 1 }, Grid { cells: [[2; 3]; 2], writes: 2 });
        let chosen = Chosen { pair: grids, is_second: len > 1 };
        [total(&stack), stack.len() as i32, stack.items[2], chosen.writes + chosen[(1, 1)], corner(&*chosen), FULL[1]]
    } == [15, 2, 1, 4, 2, 6];

    deref_reaches_fields_methods_and_elements(at: usize, in [0, 1, 2]) -> [i32; 6] {
        let mut grid = Wrapper(Wrapper(Grid { cells: [[1, 2, 3], [4, 5, 6]], writes: 0 }));
        let (mut pair, mut number) = (Wrapper([7, 9]), Wrapper(-3i32));
        grid.cells[1][0] += 1;
        grid[(0, at)] = 10;
        pair[at] += number.abs();
        pair.swap(0, 1);
        *number *= { pair[0] += 1; 2 };
        let tail = Tail { skipped: 1, rest: &grid.cells[0][1..] };
        let inner: &Grid = &grid;
        [inner.writes, total(&tail) + tail[at], tail[1..].len() as i32 + tail.skipped as i32, total(&*pair), *number, (**grid).cells[1][0]]
    }
}

#[test]
fn track_caller_moves_a_fault_to_the_call() {
    const LINE: u32 = line!() + 3;
    #[cl_kernel]
    fn halve(n: &mut i32) {
        *n = halved(*n);
    }
    for q in crate::common::queues() {
        let error = halve.launch(&q, &mut q.upload(&[3]).unwrap()).and_then(|()| q.finish()).unwrap_err();
        assert!(error.to_string().contains(&format!("indexing.rs:{LINE}:")), "{error}");
    }
}

/// The host runs the kernel as plain Rust, so its message is Rust's.
#[test]
fn a_fault_is_the_one_that_rust_has() {
    #[cl_fn]
    fn less(a: usize, b: usize) -> usize {
        a - b
    }

    #[cl_kernel]
    fn index(out: &mut i32, form: u8, row: usize, a: usize, b: usize) {
        const TABLE: [[i32; 2]; 2] = [[1, 2], [3, 4]];
        let (mut x, mut cubes) = (TABLE, [TABLE; 2]);
        match form {
            0 => *out = x[row][a - b],
            1 => x[row][a - b] += less(1, 0) as i32,
            2 => *out = total(&x[row][a - b..]),
            3 => *out = TABLE[row][if a < 9 { a - b } else { 0 }],
            4 => cubes[row][a - b][less(1, 0)..].reverse(),
            5 => *out = total(&x[0][a..=b]),
            6 => *out = total(&x[0][..=b]),
            7 => x[0][b] ^= TABLE[0][a],
            _ => {
                let range = a..=b;
                *out = total(&x[0][range]);
            }
        }
        *out += x[0][0] + cubes[0][0][0];
    }

    let queues = crate::common::queues();
    for form in 0..9 {
        for (row, a, b) in [(2, 0, 1), (0, 0, 1), (1, 1, 0), (0, 0, 2), (0, 3, 5), (0, 2, 0), (0, 0, usize::MAX)] {
            let [on_host, on_device] = queues.each_ref().map(|q| {
                let mut out = q.zeros(1).unwrap();
                let outcome = index.launch(q, &mut out, form, row, a, b).and_then(|()| q.read(&out));
                outcome.map_err(|error| match error {
                    cl_runtime::Error::Fault(fault) => fault.message.to_string(),
                    other => panic!("{other}"),
                })
            });
            assert_eq!(on_device, on_host, "form {form} of {row}, {a} and {b}");
        }
    }
}

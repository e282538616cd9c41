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

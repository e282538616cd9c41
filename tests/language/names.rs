//! A name means what rustc says it means. `tests/ui/names` has the programs that are refused.

use cl_runtime::prelude::*;

/// Its methods disagree with `next`, so that a result shows which one ran.
#[derive(ClType)]
struct Ticks(u32);

#[cl_fn]
impl Iterator for Ticks {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }

    fn nth(&mut self, skipped: usize) -> Option<u32> {
        Some(100 + skipped as u32)
    }

    fn count(self) -> usize {
        200
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, mut combine: F) -> B {
        combine(start, 300)
    }

    fn find<P: FnMut(&u32) -> bool>(&mut self, _: P) -> Option<u32> {
        Some(400)
    }

    fn max(self) -> Option<u32> {
        Some(500)
    }
}

cases! {
    an_iterator_runs_its_own_methods(x: u32, in [3]) -> [u32; 7] {
        [
            Ticks(x).nth(2).unwrap(),
            Ticks(x).by_ref().nth(3).unwrap(),
            Ticks(x).skip(4).take(1).next().unwrap(),
            Ticks(x).count() as u32,
            Ticks(x).fold(1, |total, tick| total ^ tick),
            Ticks(x).find(|&tick| tick == 1).unwrap(),
            Ticks(x).max().unwrap(),
        ]
    } == [102, 103, 104, 200, 301, 400, 500];
}

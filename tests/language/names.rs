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

#[derive(Clone, Copy, ClType)]
struct Element {
    protons: u32,
}

#[cl_fn]
impl Element {
    fn atomic_mass(self, neutrons: u32) -> u32 {
        self.protons + neutrons
    }
}

#[test]
fn a_method_is_not_atomic_by_its_name() {
    #[cl_kernel(grid = 4, group = 4)]
    fn rounds(g: Group, element: Element, counts: &mut [u32]) {
        for _ in 0..element.atomic_mass(1) {
            counts[g.local_id(0)] += 1;
            g.barrier();
        }
    }
    for q in crate::common::queues() {
        let mut counts = q.zeros(4).unwrap();
        rounds.launch(&q, Element { protons: 2 }, &mut counts).unwrap();
        assert_eq!(q.read(&counts).unwrap(), [3; 4]);
    }
}

#[cl_fn]
fn rank(cells: &mut [u32]) -> &mut u32 {
    &mut cells[0]
}

#[test]
fn a_race_is_found_through_a_helper_with_a_name_of_the_library() {
    #[cl_kernel(grid = 2)]
    fn racing(cells: &mut [u32]) {
        let cell = rank(cells);
        *cell = global_id(0) as u32;
    }
    let q = Queue::host_checked();
    let error = racing.launch(&q, &mut q.zeros(1).unwrap()).unwrap_err();
    assert!(error.to_string().contains("`cells[0]`"), "{error}");
}

//! What fences order, on a device and for the race checker.

use std::sync::atomic::{Ordering, fence};

use cl_runtime::prelude::*;

use crate::common::queues;

/// The group that finishes last adds up what all have written.
#[cl_kernel(grid = 2 * parts.len(), group = 2)]
fn last_group(g: Group, releases: bool, acquires: bool, parts: &mut [u32], done: &mut [u32], out: &mut [u32]) {
    let is_last = g.local::<[bool; 1]>();
    if g.local_id(0) == 1 {
        parts[g.id(0)] = g.id(0) as u32;
    }
    g.barrier();
    if g.local_id(0) == 0 {
        if releases {
            fence(Ordering::Release);
        }
        is_last[0] = done[0].atomic_add(1) as usize + 1 == g.count(0);
        if acquires {
            fence(Ordering::Acquire);
        }
    }
    g.barrier();
    if is_last[0] {
        out[g.local_id(0)] = parts.iter().sum();
    }
}

fn total(q: &Queue, releases: bool, acquires: bool) -> cl_runtime::Result<Vec<u32>> {
    let mut out = q.zeros(2)?;
    last_group.launch(q, releases, acquires, &mut q.zeros(500)?, &mut q.zeros(1)?, &mut out)?;
    q.read(&out)
}

#[test]
fn a_pair_of_fences_hands_data_from_group_to_group() {
    for q in queues() {
        assert_eq!(total(&q, true, true).unwrap(), [500 * 499 / 2; 2]);
    }
}

#[test]
fn one_fence_of_the_pair_is_a_race() {
    for (releases, acquires) in [(true, false), (false, true)] {
        let error = total(&Queue::host_checked(), releases, acquires).unwrap_err();
        assert!(error.to_string().contains("data race on `parts[0]`"), "{error}");
    }
}

#[test]
fn a_fence_is_no_barrier() {
    #[cl_kernel(grid = 2)]
    fn pass_on(x: &mut [u32]) {
        x[global_id(0)] = 1;
        fence(Ordering::SeqCst);
        x[2 + global_id(0)] = x[0];
    }
    let q = Queue::host_checked();
    assert!(pass_on.launch(&q, &mut q.zeros(4).unwrap()).unwrap_err().to_string().contains("data race on `x[0]`"));
}

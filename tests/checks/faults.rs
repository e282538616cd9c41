//! A fault neither hangs a launch nor reaches another buffer, wherever it happens.

use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};

use crate::common::queues;

const GROUP: usize = 64;
const GUARD: u32 = 0x5eed;

/// Gives `launch` the middle of a buffer. Returns the fault's message, having checked all that lies around.
fn fault_between_guards(q: &Queue, len: usize, launch: impl FnOnce(&mut Buffer<u32>) -> Result<()>) -> String {
    let (mut all, other) = (q.upload(&vec![GUARD; len + 2 * GROUP]).unwrap(), q.upload(&[GUARD; GROUP]).unwrap());
    let outcome = launch(&mut all.view_mut(GROUP..GROUP + len).unwrap()).and_then(|()| q.finish());
    let Err(Error::Fault(fault)) = outcome else { panic!("{outcome:?} on {q:?}") };
    for guard in [&*all.view(..GROUP).unwrap(), &*all.view(GROUP + len..).unwrap(), &other] {
        assert_eq!(q.read(guard).unwrap(), [GUARD; GROUP], "on {q:?}");
    }
    fault.message
}

/// Forgets that its last group may be partly filled.
#[cl_kernel(group = GROUP)]
fn reverse_blocks(g: Group, x: &mut [u32]) {
    let tile = g.local::<[u32; GROUP]>();
    tile[g.local_id(0)] = x[global_id(0)];
    g.barrier();
    x[global_id(0)] = tile[GROUP - 1 - g.local_id(0)];
}

#[test]
fn before_a_barrier_in_a_partly_filled_group() {
    for q in queues() {
        let message = fault_between_guards(&q, 2 * GROUP - 1, |x| reverse_blocks.launch(&q, x.len(), x));
        assert_eq!(message, "index out of bounds: the len is 127 but the index is 127");
    }
}

#[test]
fn in_a_million_work_items_at_once() {
    for q in queues() {
        let message = fault_between_guards(&q, 1, |x| reverse_blocks.launch(&q, 1 << 20, x));
        assert!(message.starts_with("index out of bounds: the len is 1 but"), "{message}");
    }
}

#[test]
fn in_a_loop_that_only_the_fault_would_end() {
    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn counted(g: Group, passes: usize, x: &mut [u32]) {
        #[allow(clippy::needless_range_loop, reason = "the index is to run past the end")]
        for pass in 0..passes {
            if g.local_id(0) == 5 {
                x[pass] = 0;
            }
            g.barrier();
        }
    }

    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn tested(g: Group, passes: usize, x: &mut [u32]) {
        let mut pass = 0;
        while pass < passes {
            g.barrier();
            if g.local_id(0) == 5 {
                x[pass] = 0;
            }
            pass += 1;
        }
    }

    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn chasing(g: Group, _: usize, x: &mut [u32]) {
        let mut at = 0;
        while x[at] != 0 {
            g.barrier();
            at += 1;
        }
    }

    for q in queues() {
        for kernel in [counted, tested, chasing] {
            let message = fault_between_guards(&q, 3, |x| kernel(&q, usize::MAX, x));
            assert_eq!(message, "index out of bounds: the len is 3 but the index is 3");
        }
    }
}

#[cl_kernel]
fn histogram<const BINS: usize>(x: &mut u32) {
    let mut bins = [1u32; BINS];
    bins[*x as usize] += 1;
    *x = bins[BINS - 1 - *x as usize] + bins[*x as usize];
}

#[test]
fn private_memory_has_a_limit() {
    #[cl_kernel(grid = x.len(), group = 256)]
    fn kept_across_a_barrier(g: Group, x: &mut [u32]) {
        let mut bins = [1u32; 20_000];
        bins[x[global_id(0)] as usize] += 1;
        g.barrier();
        x[global_id(0)] = bins[g.local_id(0)];
    }
    /// No variable holds the value.
    #[cl_kernel]
    fn copy(to: &mut [[u32; 512]; 4096], from: &[[u32; 512]; 4096]) {
        *to = *from;
    }
    for q in queues() {
        let refusal = copy.launch(&q, &mut q.zeros(1).unwrap(), &q.zeros(1).unwrap()).unwrap_err().to_string();
        assert!(refusal.contains("8388608 bytes of private memory"), "{refusal}");
        let mut x = q.zeros(2048).unwrap();
        let refusal = histogram::<{ 1 << 22 }>.launch(&q, &mut x).unwrap_err().to_string();
        let is_cpu = q.device().kind() == cl_runtime::DeviceKind::Cpu;
        let limit = if is_cpu { "6291456" } else { "262144" };
        assert!(refusal.contains("bytes of private memory") && refusal.ends_with(limit), "{refusal}");
        histogram::<8000>.launch(&q, &mut x).unwrap();
        assert_eq!(q.read(&x).unwrap(), [3; 2048]);
        if is_cpu {
            let refusal = kept_across_a_barrier.launch(&q, &mut x).unwrap_err().to_string();
            assert!(refusal.contains("bytes of private memory for a group"), "{refusal}");
        }
    }
}

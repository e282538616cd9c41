//! Typed launches, and what they refuse.

use std::thread;

use cl_runtime::Error;
use cl_runtime::prelude::*;

use crate::common::{self, queues};
use crate::{copy, refusal, saxpy};

#[test]
fn one_kernel_from_many_threads() {
    for q in queues() {
        thread::scope(|scope| {
            for a in (0..8).map(|thread| thread as f32) {
                let q = q.clone();
                scope.spawn(move || {
                    let mut y = q.zeros(100).unwrap();
                    for _ in 0..50 {
                        saxpy.launch(&q, a, &q.upload(&[a; 100]).unwrap(), &mut y).unwrap();
                    }
                    assert_eq!(q.read(&y).unwrap(), [50.0 * a * a; 100]);
                });
            }
        });
    }
}

#[test]
fn empty_buffers() {
    #[cl_kernel(grid = 1)]
    fn len(empty: &[f32], out: &mut [usize]) {
        out[0] = empty.len() + 1;
    }
    for q in queues() {
        let (x, mut y, mut out) = (q.upload(&[]).unwrap(), q.zeros(0).unwrap(), q.zeros(1).unwrap());
        saxpy.launch(&q, 1.0, &x, &mut y).unwrap();
        len.launch(&q, &x, &mut out).unwrap();
        assert_eq!((y.is_empty(), q.read(&y).unwrap(), q.read(&out).unwrap()), (true, vec![], vec![1]));
    }
}

#[test]
fn kernels_of_one_name() {
    macro_rules! writes {
        ($module:ident, $ty:ty, $value:expr) => {
            mod $module {
                #[cl_runtime::cl_kernel]
                pub fn k(out: &mut $ty) {
                    *out = $value * 2;
                }
            }
        };
    }
    writes!(a, u32, 1 + 2);
    writes!(b, u32, 50);
    for q in queues() {
        let (mut first, mut second) = (q.zeros(1).unwrap(), q.zeros(1).unwrap());
        a::k.launch(&q, &mut first).unwrap();
        b::k.launch(&q, &mut second).unwrap();
        assert_eq!([q.read(&first).unwrap(), q.read(&second).unwrap()], [[6], [100]]);
    }
}

#[test]
fn reused_memory_is_zeroed() {
    for q in queues() {
        for len in [1, 255, 1000, 999] {
            drop(q.upload(&vec![0xffu8; len]).unwrap());
            assert_eq!(q.read(&q.zeros::<u8>(len).unwrap()).unwrap(), vec![0; len]);
        }
    }
}

#[test]
fn a_buffer_outlives_its_queue() {
    let buffer = common::device().upload(&[1, 2, 3]).unwrap();
    assert_eq!(thread::spawn(move || buffer.len()).join().unwrap(), 3);
}

#[test]
fn bad_arguments_are_refused_by_name() {
    #[cl_kernel(grid = grid, group = group)]
    fn sized(grid: i64, group: usize) {
        assert!(grid > 0 && group > 0);
    }

    #[cl_kernel(grid = 1, group = 1)]
    fn greedy(g: Group) {
        let memory = g.local::<[[u32; 1 << 12]; 1 << 12]>();
        memory[0][0] = 1;
    }
    for q in queues() {
        let (x, mut y) = (q.zeros(2).unwrap(), q.zeros(3).unwrap());
        assert_eq!(
            refusal(saxpy.launch(&q, 1.0, &x, &mut y)),
            "kernel `saxpy` requires `x.len() == y.len()`; `x` has 2 elements; `y` has 3 elements"
        );
        assert_eq!(
            refusal(saxpy(&q, f32::NAN, &x, &mut q.zeros(2).unwrap())),
            "kernel `saxpy` requires `a.is_finite()`"
        );
        let unequal = copy.launch(&q, &mut q.zeros(2).unwrap(), &q.zeros(3).unwrap());
        assert_eq!(refusal(unequal), "`copy`: `x` has 3 elements, but `out` has 2");
        assert_eq!(refusal(sized.launch(&q, -1, 1)), "`sized`: the grid is negative");
        assert!(refusal(sized.launch(&q, 1, 0)).contains("at least 1 work-item"));
        assert!(refusal(sized.launch(&q, 1, 1 << 20)).contains(&q.device().max_group_size().to_string()));
        assert!(refusal(greedy.launch(&q)).contains("needs 67108864 bytes of local memory"));
        for len in [usize::MAX, 1 << 55] {
            assert!(matches!(q.zeros::<u64>(len), Err(Error::Allocation { element_size: 8, .. })));
        }
        q.finish().unwrap();
    }
}

#[test]
fn a_buffer_of_another_context_is_refused() {
    let (host, device) = (Queue::host(), common::device());
    for (user, owner) in [(&host, &device), (&device, &host)] {
        let (mut foreign, mut own) = (owner.zeros(1).unwrap(), user.zeros(1).unwrap());
        assert!(refusal(copy.launch(user, &mut own, &foreign)).contains("`x` belongs to another queue's context"));
        let others = [
            user.read(&foreign).map(drop),
            user.map(&foreign).map(drop),
            user.write(&mut foreign, &[1]),
            user.fill(&mut foreign, 1),
            user.copy(&own, &mut foreign),
            user.copy_ranges(&foreign, &mut own, []),
            user.write_async(&mut own, &owner.pinned(1).unwrap()).map(drop),
        ];
        assert!(others.into_iter().map(refusal).all(|text| text.contains("belongs to another queue's context")));
    }
}

#[test]
fn sizes_past_a_limit_are_refused_with_the_limit() {
    #[cl_kernel]
    fn idle(_unused: u32) {}

    #[cl_kernel]
    fn laden(out: &mut u32, table: [u32; 1 << 14]) {
        *out = table[7];
    }
    for q in queues() {
        assert!(refusal(idle.launch(&q, [1usize << 40, 1 << 40], 0)).contains("more than 2^63 work-items"));
        assert!(refusal(idle.launch(&q, 1usize << 40, 0)).contains("2^31 or more groups"));
        let limit = q.device().max_allocation();
        assert!(refusal(q.zeros::<u8>(limit + 1)).contains(&format!("at most {limit} bytes")));
        assert!(refusal(q.pinned::<u16>(usize::MAX)).contains(&format!("at most {limit} bytes")));
    }
    let q = common::device();
    assert!(refusal(laden.launch(&q, &mut q.zeros(1).unwrap(), [0; 1 << 14])).contains("bytes of arguments, but"));
}

#[test]
fn an_element_parameter_cannot_be_swapped_for_a_shorter_one() {
    #[cl_kernel(group = { std::mem::swap(each, short); 1 })]
    fn swapped(each: &mut u32, short: &mut [u32]) {
        *each = short[0];
    }
    for q in queues() {
        let outcome = swapped.launch(&q, &mut q.zeros(9).unwrap(), &mut q.zeros(1).unwrap());
        assert_eq!(refusal(outcome), "`swapped`: `each` has 1 elements, but `grid` has 9");
    }
}

/// A CPU runs the work-items after the last whole group in a command of their own.
#[test]
fn a_large_grid_runs_each_work_item_once() {
    #[cl_kernel]
    fn count(out: &mut usize, faulty: usize) {
        assert!(global_id(0) != faulty);
        *out += global_size(0) - global_id(0);
    }
    let q = common::device();
    for len in [0, 1, 255].map(|rest| (1 << 20) + rest) {
        let mut out = q.zeros(len + 1).unwrap();
        count.launch(&q, &mut out.view_mut(..len).unwrap(), len).unwrap();
        assert!(q.read(&out).unwrap().into_iter().eq((0..=len).rev()), "{len} work-items");
        for faulty in [0, len - 1] {
            let mut out = q.zeros(len).unwrap();
            count.launch(&q, &mut out, faulty).unwrap();
            assert!(matches!(q.finish(), Err(Error::Fault(_))) && q.finish().is_ok());
            assert!(matches!(q.read(&out), Err(Error::Fault(_))), "work-item {faulty} of {len} poisons the buffer");
        }
    }
}

#[test]
fn no_work_item_past_the_grid_runs() {
    #[cl_kernel]
    fn by_element(x: &mut f32, passes: u32) {
        for _ in 0..passes {
            *x = *x * 0.5 + 1.0;
        }
    }
    #[cl_kernel(grid = 2)]
    fn by_index(x: &mut [f32], passes: u32) {
        for _ in 0..passes {
            x[global_id(0)] = x[global_id(0)] * 0.5 + 1.0;
        }
    }
    for q in queues() {
        let (mut first, mut second) = (q.zeros(8).unwrap(), q.zeros(8).unwrap());
        by_element.launch(&q, &mut first.view_mut(..2).unwrap(), 2).unwrap();
        by_index.launch(&q, &mut second, 2).unwrap();
        assert_eq!([q.read(&first).unwrap(), q.read(&second).unwrap()], [[1.5, 1.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]; 2]);
    }
}

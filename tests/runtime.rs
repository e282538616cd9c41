//! Queues, buffers and launches.

mod common;

use std::thread;

use cl_runtime::prelude::*;
use cl_runtime::{DeviceKind, Error};
use common::queues;

#[cl_kernel(grid = y.len(), requires = x.len() == y.len(), requires = a.is_finite())]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += a * x[i];
}

#[cl_kernel]
fn copy(out: &mut u64, x: &u64) {
    *out = *x;
}

fn refusal<T: std::fmt::Debug>(outcome: cl_runtime::Result<T>) -> String {
    outcome.unwrap_err().to_string()
}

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
        assert_eq!(refusal(saxpy.launch(&q, 1.0, &x, &mut y)), "kernel `saxpy` requires `x.len() == y.len()`");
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
fn a_buffer_of_another_queue_is_refused() {
    let ([host, device], other) = (queues(), common::device());
    for (user, owner) in [(&host, &device), (&device, &host), (&device, &other)] {
        let foreign = owner.zeros(1).unwrap();
        assert!(refusal(user.read(&foreign)).contains("belongs to another queue"));
        assert!(
            refusal(copy.launch(user, &mut user.zeros(1).unwrap(), &foreign)).contains("`x` belongs to another queue")
        );
    }
}

#[test]
fn devices_are_selected_by_kind_position_or_name() {
    let device = common::device();
    let listed = device.device().to_string();
    let position = listed.split(' ').next().unwrap();
    let kind = listed.rsplit(['(', ')']).nth(1).unwrap();
    for selector in [position, &device.device().name().to_uppercase()] {
        assert_eq!(Queue::select(selector).unwrap().device().name(), device.device().name());
    }
    assert_eq!(Queue::select(kind).unwrap().device().kind(), device.device().kind());
    assert_eq!(Queue::select(" Host ").unwrap().device().kind(), DeviceKind::Host);
    for selector in ["no such thing", "99:0"] {
        let message = refusal(Queue::select(selector));
        assert!(message.contains(selector) && message.contains(&listed) && message.ends_with("host"), "{message}");
    }
}

//! What would be a panic is an `Err` with its line and Rust's message, and the queue goes on working.

mod common;

use cl_runtime::prelude::*;
use cl_runtime::{Error, Fault, Result};
use common::queues;

/// From the launch on the host, and from the wait on a device. It is reported once.
fn fault(q: &Queue, launch: Result<()>) -> Fault {
    let outcome = launch.and_then(|()| q.finish());
    let Err(Error::Fault(fault)) = outcome else { panic!("{outcome:?} on {q:?}") };
    q.finish().unwrap();
    fault
}

#[test]
fn a_grid_past_the_buffer() {
    const LINE: u32 = line!() + 3;
    #[cl_kernel]
    fn count_up(out: &mut [u32]) {
        out[global_id(0)] = global_id(0) as u32;
    }
    for q in queues() {
        let (mut out, neighbour) = (q.zeros(4).unwrap(), q.upload(&[7u32; 64]).unwrap());
        let text = fault(&q, count_up.launch(&q, 5, &mut out)).to_string();
        let message = "index out of bounds: the len is 4 but the index is 4";
        assert_eq!(text, format!("kernel `count_up` faulted at tests/faults.rs:{LINE}: {message}"));

        let launch = count_up.launch(&q, 1 << 12, &mut out);
        assert!(matches!(launch.and_then(|()| q.read(&out)), Err(Error::Fault(_))));
        q.overwrite_with(&mut out, |out| count_up.launch(&q, 4, out)).unwrap();
        assert_eq!((q.read(&out).unwrap(), q.read(&neighbour).unwrap()), (vec![0, 1, 2, 3], vec![7; 64]));
    }
}

#[test]
fn each_kind_has_the_line_and_message_of_the_host() {
    #[cl_kernel(grid = 1)]
    fn fail(kind: u32, zero: usize, data: &mut [i32]) {
        let array = [1, 2];
        data[0] = match kind {
            0 => array[zero + 2],
            1 => data[1] / zero as i32,
            2 => i32::MIN % (zero as i32 - 1),
            3 => data[zero + 5..].len() as i32,
            4 => data[1..zero + 9].len() as i32,
            5 => data[2..zero].len() as i32,
            6 => *data.get(zero + 9).unwrap(),
            7 => data.iter().copied().find(|x| *x > 0).expect("none is positive"),
            8 => panic!("100% \"sure\" */ {{}}"),
            9 => unreachable!(),
            10 => Vector::<i32, 4>::load(data, zero + 1).sum(),
            11 => other_crate::renamed(3) as i32,
            _ => {
                assert!(zero > 1);
                0
            }
        };
    }
    for kind in 0..13 {
        let [host, device] = queues().map(|q| fault(&q, fail.launch(&q, kind, 0, &mut q.zeros(4).unwrap())));
        assert_eq!(device, host);
        assert_eq!(device.file, if kind == 11 { "tests/other_crate/src/lib.rs" } else { "tests/faults.rs" });
    }
}

#[test]
fn overflow_is_a_fault_only_where_rust_panics() {
    #[cl_kernel]
    fn add(x: &mut u8, y: u8) {
        *x += y;
    }
    let rust_panics = std::panic::catch_unwind(|| std::hint::black_box(200u8) + 100).is_err();
    for q in queues() {
        let mut x = q.upload(&[200]).unwrap();
        let launch = add.launch(&q, &mut x, 100);
        if rust_panics {
            assert_eq!(fault(&q, launch).message, "attempt to add with overflow");
        } else {
            assert_eq!(launch.and_then(|()| q.read(&x)).unwrap(), [44]);
        }
    }
}

#[test]
fn a_loop_that_waits_for_the_bad_value_ends() {
    #[cl_kernel(grid = 64)]
    fn search(kind: u32, data: &[u32], out: &mut [usize]) {
        let mut at = 0;
        match kind {
            0 => {
                while data[at] != 1 {
                    at += 1;
                }
            }
            1 => at = (0..usize::MAX).find(|&i| data[i] == 1).unwrap_or(0),
            _ =>
            {
                #[allow(clippy::needless_range_loop)]
                for i in 0..usize::MAX {
                    at += data[i] as usize;
                }
            }
        }
        out[global_id(0)] = at;
    }
    for (q, kind) in queues().into_iter().flat_map(|q| [0, 1, 2].map(|kind| (q.clone(), kind))) {
        let launch = search.launch(&q, kind, &q.zeros(3).unwrap(), &mut q.zeros(64).unwrap());
        assert_eq!(fault(&q, launch).message, "index out of bounds: the len is 3 but the index is 3");
    }
}

#[test]
fn a_fault_before_a_barrier_does_not_hang_the_group() {
    #[cl_kernel(grid = 64, group = 32)]
    fn relax(g: Group, rounds: &[u32], out: &mut [u32]) {
        let mut left = g.uniform(rounds[g.local_id(0)]);
        loop {
            g.barrier();
            left = left.wrapping_sub(1);
            if left == 0 {
                break;
            }
        }
        out[global_id(0)] = left;
    }
    for q in queues() {
        let launch = relax.launch(&q, &q.upload(&[2; 31]).unwrap(), &mut q.zeros(64).unwrap());
        assert_eq!(fault(&q, launch).message, "index out of bounds: the len is 31 but the index is 31");
    }
}

#[test]
fn a_barrier_that_part_of_the_group_misses() {
    #[cl_kernel(grid = 8, group = 8)]
    fn split(g: Group, kind: u32, out: &mut [u32]) {
        // A false promise, which only the votes can find out.
        let item = g.uniform(g.local_id(0));
        let mut rounds = 1;
        if kind == 2 && item == 0 {
            rounds = 2;
        }
        while rounds > 0 {
            g.barrier();
            rounds -= 1;
        }
        if kind == 0 && item >= 5 {
            return;
        }
        for _ in 0..if kind == 1 { item } else { 1 } {
            g.barrier();
        }
        out[item] = 1;
    }
    for q in queues() {
        let mut out = q.zeros(8).unwrap();
        for kind in [0, 1, 2] {
            let fault = fault(&q, split.launch(&q, kind, &mut out));
            assert_eq!(fault.message, "the work-items of a group do not all reach the same barrier");
        }
        q.overwrite_with(&mut out, |out| split.launch(&q, 3, out)).unwrap();
        assert_eq!(q.read(&out).unwrap(), [1; 8]);
    }
}

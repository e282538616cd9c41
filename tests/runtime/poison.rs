//! Who is told of a fault, and which buffers it poisons.

use std::sync::Barrier;
use std::thread;

use cl_runtime::kernels::{Over, inclusive_scan, reduce};
use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};

use crate::common::{device, queues};
use crate::{add, copy};

#[cl_kernel(grid = 1)]
fn mark(out: &mut [u64], index: usize) {
    out[index] = 1;
}

/// The index that the fault names.
fn bad_index<T: std::fmt::Debug>(outcome: Result<T>) -> usize {
    let Err(Error::Fault(fault)) = outcome else { panic!("{outcome:?}") };
    fault.message.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_kernel_that_writes_all_of_a_slice_ends_its_poison() {
    #[cl_kernel(grid = [rows, 2])]
    fn write_rows(out: &mut [u64], rows: usize, cols: usize) {
        for col in (global_id(1)..cols).step_by(2) {
            out[global_id(0) * 40 + col] = 5;
        }
    }
    #[cl_kernel(grid = out.len())]
    fn write_if(out: &mut [u64], wanted: &[u64]) {
        if wanted[global_id(0)] == 0 {
            out[global_id(0)] = 5;
        }
    }
    #[cl_kernel(grid = out.len())]
    fn increment(out: &mut [u64]) {
        out[global_id(0)] += 1;
    }
    for q in queues() {
        let mut out = q.zeros(120).unwrap();
        assert_eq!(bad_index(mark.launch(&q, &mut out, 777).and_then(|()| q.finish())), 777);
        write_rows.launch(&q, &mut out, 2, 40).unwrap();
        write_rows.launch(&q, &mut out, 3, 39).unwrap();
        write_if.launch(&q, &mut out, &q.zeros(120).unwrap()).unwrap();
        increment.launch(&q, &mut out).unwrap();
        assert_eq!(bad_index(q.read(&out)), 777);
        write_rows.launch(&q, &mut out, 3, 40).unwrap();
        assert_eq!(q.read(&out).unwrap(), [5; 120]);
    }
}

#[test]
fn a_poisoned_buffer_is_an_error_until_it_is_overwritten() {
    type Cure = fn(&Queue, &mut Buffer<u64>) -> Result<()>;
    let cures: [Cure; 4] = [
        |q, buffer| q.write(buffer, &[1, 1]),
        |q, buffer| q.fill(buffer, 1),
        |q, buffer| q.copy(&q.upload(&[1, 1])?, buffer),
        |q, buffer| copy.launch(q, buffer, &q.upload(&[1, 1])?),
    ];
    for (q, cure) in queues().into_iter().flat_map(|q| cures.map(|cure| (q.clone(), cure))) {
        let (mut buffer, bystander) = (q.zeros(2).unwrap(), q.upload(&[5]).unwrap());
        assert_eq!(bad_index(mark.launch(&q, &mut buffer, 7).and_then(|()| q.finish())), 7);
        assert_eq!([q.read(&buffer).map(drop), q.map(&buffer).map(drop)].map(bad_index), [7, 7]);
        assert_eq!(q.finish().and_then(|()| q.read(&bystander)).unwrap(), [5]);

        q.fill(&mut buffer.view_mut(..1).unwrap(), 3).unwrap();
        assert_eq!(q.read(&buffer.view(..1).unwrap()).unwrap(), [3]);
        assert_eq!(bad_index(q.read(&buffer)), 7);
        cure(&q, &mut buffer).unwrap();
        assert_eq!(q.read(&buffer).unwrap(), [1, 1]);
    }
}

#[test]
fn mapping_a_poisoned_buffer_to_write_leaves_it_poisoned() {
    for q in queues() {
        let mut buffer = q.zeros(2).unwrap();
        assert_eq!(mark.launch(&q, &mut buffer, 7).is_err(), q.is_host());
        // On a device, the first is what tells of the fault.
        assert_eq!([(); 2].map(|()| bad_index(q.map_mut(&mut buffer))), [7, 7]);
        assert_eq!(bad_index(q.read(&buffer)), 7);
    }
}

#[test]
fn what_is_made_from_a_poisoned_buffer_is_poisoned() {
    for q in queues() {
        let (other, mut pinned) = (q.sibling().unwrap(), q.pinned(1).unwrap());
        let [mut source, mut before, mut after, mut copied] = [(); 4].map(|()| q.zeros(1).unwrap());
        copy.launch(&other, &mut before, &source).unwrap();
        let launched = mark.launch(&q, &mut source, 4);
        copy.launch(&other, &mut after, &source).unwrap();
        q.fill(&mut source, 2).unwrap();
        other.copy(&after, &mut copied).unwrap();
        other.read_async(&copied, &mut pinned).unwrap();

        assert_eq!(bad_index(pinned.as_slice()), 4);
        assert_eq!([&after, &copied].map(|buffer| bad_index(other.read(buffer))), [4, 4]);
        assert_eq!([&before, &source].map(|buffer| other.read(buffer).unwrap()), [[0], [2]]);
        assert_eq!(launched.is_err(), q.is_host());
        drop(after);
        assert_eq!(q.read(&q.zeros::<u64>(1).unwrap()).unwrap(), [0]);
    }
}

#[test]
fn a_launch_made_before_the_fault_was_known_cures_nothing() {
    let q = device();
    let mut buffer = q.zeros(1).unwrap();
    mark.launch(&q, &mut buffer, 3).unwrap();
    // More than one report's worth, and more than may be pending.
    (0..3000).for_each(|_| add.launch(&q, &mut buffer, 1).unwrap());
    assert_eq!(bad_index(q.event().unwrap().wait()), 3);
    assert_eq!(bad_index(q.read(&buffer)), 3);
}

#[test]
fn each_thread_gets_its_own_fault_and_no_other() {
    let (q, together) = (&device(), &Barrier::new(6));
    thread::scope(|scope| {
        for index in [0, 0, 0, 11, 12, 13] {
            scope.spawn(move || {
                let outcomes = [(); 20].map(|()| {
                    let mut buffer = q.zeros(1).unwrap();
                    mark.launch(q, &mut buffer, index).unwrap();
                    together.wait();
                    q.read(&buffer)
                });
                for outcome in outcomes {
                    assert_eq!(index, if index == 0 { outcome.unwrap()[0] as usize - 1 } else { bad_index(outcome) });
                }
            });
        }
    });
    q.finish().unwrap();
}

#[test]
fn a_finish_on_another_thread_does_not_swallow_a_fault() {
    let q = device();
    let mut buffer = q.zeros(1).unwrap();
    mark.launch(&q, &mut buffer, 5).unwrap();
    thread::scope(|scope| drop(scope.spawn(|| assert_eq!((bad_index(q.finish()), q.finish().is_ok()), (5, true)))));
    add.launch(&q, &mut buffer, 1).unwrap();
    assert_eq!((bad_index(q.finish()), bad_index(q.read(&buffer)), q.finish().is_ok()), (5, 5, true));
}

#[test]
fn a_kernel_that_updates_a_poisoned_buffer_leaves_it_poisoned() {
    for q in queues() {
        let mut buffer = q.zeros(2).unwrap();
        assert_eq!(bad_index(mark.launch(&q, &mut buffer, 7).and_then(|()| q.finish())), 7);
        add.launch(&q, &mut buffer, 1).unwrap();
        mark.launch(&q, &mut buffer, 0).unwrap();
        q.finish().unwrap();
        assert_eq!(bad_index(q.read(&buffer)), 7);
    }
}

/// Whether a launch on the host makes a poisoned buffer good. The kernel's `case` is 0.
macro_rules! ends_poison {
    (|$out:ident, $case:ident| $body:block) => {{
        #[cl_kernel]
        fn kernel($out: &mut [u64; 2], $case: u32) $body
        let q = Queue::host();
        let mut buffer = q.zeros::<[u64; 2]>(3).unwrap();
        assert!(mark.launch(&q, &mut buffer.view_as_mut().unwrap(), 7).is_err());
        kernel.launch(&q, &mut buffer, 0).unwrap();
        q.read(&buffer).is_ok()
    }};
}

#[test]
fn an_element_parameter_that_every_path_assigns_ends_the_poison() {
    assert!(ends_poison!(|out, case| {
        let first = case as u64;
        *out = [first, 0];
        out[1] += 1;
    }));
    assert!(ends_poison!(|out, case| {
        if case == 1 {
            *out = [1; 2];
            return;
        }
        match case {
            0 => *out = [2; 2],
            2 if global_id(0) == 0 => *out = [3; 2],
            _ => unreachable!(),
        }
    }));
}

#[test]
fn one_that_some_path_reads_or_skips_does_not() {
    assert!(!ends_poison!(|out, case| { *out = [out[1], case as u64] }));
    assert!(!ends_poison!(|out, case| { out[0] = case as u64 }));
    assert!(!ends_poison!(|out, case| {
        if case == 1 {
            *out = [1; 2];
        }
    }));
    assert!(!ends_poison!(|out, case| {
        if case == 0 {
            return;
        }
        *out = [1; 2];
    }));
    assert!(!ends_poison!(|out, case| {
        let 0 = case else {
            *out = [1; 2];
            return;
        };
    }));
    assert!(!ends_poison!(|out, case| {
        'skip: {
            if case == 0 {
                break 'skip;
            }
            *out = [1; 2];
        }
    }));
    assert!(!ends_poison!(|out, case| {
        match case {
            0 if out[0] == 0 => *out = [1; 2],
            _ => *out = [2; 2],
        }
    }));
    assert!(!ends_poison!(|_out, case| {
        let mut other = [0; 2];
        let _out = &mut other;
        *_out = [case as u64; 2];
    }));
}

#[test]
fn clearing_poison_shows_the_partial_result_and_swallows_no_fault() {
    for q in queues() {
        let mut buffer = q.upload(&[4, 5]).unwrap();
        let launched = mark.launch(&q, &mut buffer, 7);
        q.clear_poison(&mut buffer.view_mut(1..).unwrap()).unwrap();
        assert_eq!(bad_index(launched.and_then(|()| q.finish())), 7);
        assert_eq!(q.read(&buffer.view(1..).unwrap()).unwrap(), [5]);
        assert_eq!(bad_index(q.read(&buffer)), 7);
        q.clear_poison(&mut buffer).unwrap();
        assert_eq!(q.read(&buffer).unwrap(), [4, 5]);
    }
}

#[test]
fn pinned_memory_stays_poisoned_until_it_is_cleared() {
    for q in queues() {
        let mut buffer = q.upload(&[4]).unwrap();
        let mut pinned = q.pinned(1).unwrap();
        assert_eq!(bad_index(mark.launch(&q, &mut buffer, 7).and_then(|()| q.finish())), 7);
        q.read_async(&buffer, &mut pinned).unwrap();
        assert_eq!([(); 2].map(|()| bad_index(pinned.as_mut_slice())), [7, 7]);
        pinned.clear_poison().unwrap();
        assert_eq!(pinned.as_slice().unwrap(), [4]);
    }
}

#[test]
fn no_pass_after_a_fault_sees_an_earlier_buffers_data() {
    const OLD: i32 = 777;
    // Fails on the input's zeros, and so in the first pass only.
    let greater = cl_closure!(|a: i32, b: i32| {
        assert!(a != 0 && b != 0);
        a.max(b)
    });
    for q in queues() {
        let x = q.zeros(1 << 17).unwrap();
        let mut total = q.zeros(1).unwrap();
        let mut running = q.zeros(x.len()).unwrap();
        let fill_pool = || drop(Vec::from_iter((0..200).map(|i| q.upload(&vec![OLD; 64 + i / 2 * 8]).unwrap())));

        fill_pool();
        assert!(reduce.launch(&q, &x, &mut total, Over::All, 1, greater).and_then(|()| q.finish()).is_err());
        fill_pool();
        // The later passes get through if each segment's own elements do.
        let mut mostly_ones = q.upload(&vec![1; x.len()]).unwrap();
        q.fill(&mut mostly_ones.view_mut(..1).unwrap(), 0).unwrap();
        assert!(inclusive_scan.launch(&q, &mostly_ones, &mut running, 1, greater).and_then(|()| q.finish()).is_err());

        for out in [&mut total, &mut running] {
            assert!(matches!(q.read(out), Err(Error::Fault(_))), "on {q:?}");
            q.clear_poison(out).unwrap();
            assert!(!q.read(out).unwrap().contains(&OLD), "on {q:?}");
        }
    }
}

/// The model is a flag for each element.
#[test]
fn random_commands_on_views_poison_what_a_model_does() {
    const LEN: usize = 24;
    for q in queues() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut buffers = [(); 2].map(|()| (q.zeros::<u64>(LEN).unwrap(), [false; LEN]));
        for _ in 0..100 {
            for _ in 0..4 {
                buffers.swap(0, rng.usize(..2));
                let [(target, is_poisoned), (source, source_is_poisoned)] = &mut buffers;
                let start = rng.usize(..LEN);
                let range = start..rng.usize(start + 1..=LEN.min(start + 8));
                let to = &mut *target.view_mut(range.clone()).unwrap();
                let from = &*source.view(range.clone()).unwrap();
                let was_poisoned = is_poisoned[range.clone()].contains(&true);
                let inherits = source_is_poisoned[range.clone()].contains(&true);
                let (outcome, expected) = match rng.u8(..6) {
                    0 => (mark.launch(&q, to, LEN).or(Ok(())), true),
                    1 => (add.launch(&q, to, 1), was_poisoned),
                    2 => (q.copy(from, to), inherits),
                    3 => (copy.launch(&q, to, from), inherits),
                    4 => (q.clear_poison(to), false),
                    _ => (q.fill(to, 0), false),
                };
                outcome.unwrap();
                is_poisoned[range].fill(expected);
            }
            let _ = q.finish();
            for (buffer, is_poisoned) in &buffers {
                assert_eq!(&std::array::from_fn(|at| q.read(&buffer.view(at..=at).unwrap()).is_err()), is_poisoned);
            }
        }
    }
}

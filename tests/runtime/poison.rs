//! Who is told of a fault, and which buffers it poisons.

use std::sync::Barrier;
use std::thread;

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
fn mapping_a_poisoned_buffer_to_write_heals_nothing() {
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

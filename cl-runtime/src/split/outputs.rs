//! Poisons every part of a split call's outputs if the call fails midway, since the parts make one result.
//!
//! A launch's closure does not declare its outputs. It can write a `SplitBuffer` only through `&mut buffer[part]`,
//! though, so that borrow adds the buffer to the calls that are running on this thread.

use std::cell::RefCell;

use crate::runtime::queue::PendingOutputs;
use crate::{Buffer, Queue, Result};

thread_local! {
    /// The outputs of each running call, the outermost first.
    static RUNNING: RefCell<Vec<PendingOutputs>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`. If it fails midway, all that it has passed to [`add`] is poisoned.
pub(super) fn track(work: impl FnOnce() -> Result<()>) -> Result<()> {
    /// Ends the calls above this depth, which a panic would leave running.
    struct Depth(usize);
    impl Drop for Depth {
        fn drop(&mut self) {
            RUNNING.with_borrow_mut(|running| running.truncate(self.0));
        }
    }

    let _depth = Depth(RUNNING.with_borrow(Vec::len));
    RUNNING.with_borrow_mut(|running| running.push(PendingOutputs::new()));
    let outcome = work();
    RUNNING.with_borrow_mut(Vec::pop).expect("inner calls have ended").conclude(outcome)
}

pub(super) fn add<T>(queues: &[Queue], parts: &[Buffer<T>]) {
    RUNNING.with_borrow_mut(|running| {
        for outputs in running {
            queues.iter().zip(parts).for_each(|(queue, part)| outputs.add(queue, part, false));
        }
    });
}

//! Why a command failed, and who has been told.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, ThreadId};

use crate::driver::Failure;
use crate::error::{Error, Fault};

/// An error in a form that can be returned many times.
#[derive(Clone)]
pub enum Cause {
    Fault(Fault),
    Driver(Failure),
    /// The message of any other error that ended a call midway.
    Other(String),
}

/// The error that a thread is due for its failed commands. Until it is reported, later failures share it.
pub struct FaultNotice {
    pub thread: ThreadId,
    cause: Cause,
    reached_any_thread: AtomicBool,
    reached_its_thread: AtomicBool,
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Fault(fault) => fault.into(),
            Cause::Driver(failure) => failure.into(),
            Cause::Other(reason) => Self::Poisoned { reason },
        }
    }
}

impl From<&Error> for Cause {
    fn from(error: &Error) -> Self {
        match error {
            Error::Fault(fault) => Self::Fault(fault.clone()),
            &Error::Driver { call, code, .. } => Self::Driver(Failure { call, code }),
            Error::Poisoned { reason } => Self::Other(reason.clone()),
            other => Self::Other(other.to_string()),
        }
    }
}

impl FaultNotice {
    pub fn new(thread: ThreadId, cause: Cause) -> Arc<Self> {
        Arc::new(Self { thread, cause, reached_any_thread: false.into(), reached_its_thread: false.into() })
    }

    /// The error for the current thread. The caller must pass it on to the user.
    pub fn report(&self) -> Error {
        self.mark_reported();
        self.cause.clone().into()
    }

    pub(super) fn mark_reported(&self) {
        self.reached_any_thread.store(true, Ordering::SeqCst);
        self.reached_its_thread.fetch_or(thread::current().id() == self.thread, Ordering::SeqCst);
    }

    pub fn is_unreported(&self) -> bool {
        !self.reached_any_thread.load(Ordering::SeqCst)
    }

    pub fn has_reached_its_thread(&self) -> bool {
        self.reached_its_thread.load(Ordering::SeqCst)
    }
}

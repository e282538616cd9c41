//! The end of one command.

use std::ffi::c_void;
use std::ops::Range;

use opencl3::event::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START,
    get_event_info, get_event_profiling_info, release_event, wait_for_events,
};

use super::{Deferred, Outcome, Owned, Release, Status};

const RELEASE: Release = ("clReleaseEvent", release_event);

pub struct Event(pub(super) Owned);

impl Event {
    /// # Safety
    /// The caller gives up one reference to `raw`, an event.
    pub(super) unsafe fn from_raw(raw: *mut c_void, deferred: &'static Deferred) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Owned::new(raw, &RELEASE, deferred) })
    }

    pub fn wait(&self) -> Outcome {
        wait_for_events(&[self.0.raw()]).of("clWaitForEvents")
    }

    /// How the command ended, or `None` while it is pending.
    pub fn ending(&self) -> Outcome<Option<Outcome>> {
        let status = get_event_info(self.0.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS).of("clGetEventInfo")?;
        Ok(match i32::from(status) {
            CL_COMPLETE => Some(Ok(())),
            1.. => None,
            code => Some(Err(code).of("a queued command")),
        })
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.ending(), Ok(None))
    }

    /// When a complete command of a timed queue ran, in nanoseconds of the device's clock.
    pub fn span(&self) -> Outcome<Range<u64>> {
        let time = |which| get_event_profiling_info(self.0.raw(), which).map(u64::from).of("clGetEventProfilingInfo");
        Ok(time(CL_PROFILING_COMMAND_START)?..time(CL_PROFILING_COMMAND_END)?)
    }
}

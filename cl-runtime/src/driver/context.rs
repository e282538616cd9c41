//! A device's context, and its memory.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use opencl3::context::context::{CL_CONTEXT_PLATFORM, create_context, release_context};
use opencl3::memory::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, create_buffer, create_sub_buffer,
    release_mem_object,
};
use opencl3::types::{cl_buffer_region, cl_mem_flags};

use super::fill::FillKernel;
use super::{DeviceId, Outcome, Owned, Release, Status};

const RELEASE_CONTEXT: Release = ("clReleaseContext", release_context);
const RELEASE_MEMORY: Release = ("clReleaseMemObject", release_mem_object);

pub struct Context {
    pub(super) owned: Owned,
    pub device: DeviceId,
    /// Set if the driver's own fill is wrong.
    pub(super) fill_kernel: Arc<OnceLock<FillKernel>>,
}

pub struct Memory(pub(super) Owned);

impl Context {
    pub fn new(device: DeviceId) -> Outcome<Self> {
        // Without this property, which platform is used is left to the implementation.
        let properties = [CL_CONTEXT_PLATFORM, device.platform.0.expose_provenance().cast_signed(), 0];
        let raw = create_context(&[device.handle.0], properties.as_ptr(), None, null_mut()).of("clCreateContext")?;
        // SAFETY: the context is new.
        Ok(unsafe { Self::from_raw(raw, device) })
    }

    /// # Safety
    /// The caller gives up one reference to `raw`, a context with this device.
    pub(super) unsafe fn from_raw(raw: *mut c_void, device: DeviceId) -> Self {
        // SAFETY: the caller's promise.
        let owned = unsafe { Owned::new(raw, &RELEASE_CONTEXT, device.deferred) };
        Self { owned, device, fill_kernel: Arc::default() }
    }

    /// The contents are whatever was there. A driver may find only at the first use that it has no room.
    pub fn allocate(&self, bytes: usize) -> Outcome<Memory> {
        self.allocate_as(CL_MEM_READ_WRITE, bytes)
    }

    /// Memory of the host's that the device reaches. PoCL takes it from the system in this call, and reports a refusal.
    /// Plain memory it takes only at the first use, and aborts the process if there is none.
    pub fn allocate_on_host(&self, bytes: usize) -> Outcome<Memory> {
        self.allocate_as(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)
    }

    fn allocate_as(&self, flags: cl_mem_flags, bytes: usize) -> Outcome<Memory> {
        // SAFETY: no host pointer is passed, and the memory is new.
        unsafe {
            Ok(self.memory_from_raw(create_buffer(self.owned.raw(), flags, bytes, null_mut()).of("clCreateBuffer")?))
        }
    }

    /// # Safety
    /// The caller gives up one reference to `raw`, a buffer of this context.
    pub(super) unsafe fn memory_from_raw(&self, raw: *mut c_void) -> Memory {
        // SAFETY: the caller's promise.
        Memory(unsafe { Owned::new(raw, &RELEASE_MEMORY, self.device.deferred) })
    }

    /// Drivers want the start aligned, to some hundreds of bytes.
    pub fn part_of(&self, memory: &Memory, bytes: Range<usize>) -> Outcome<Memory> {
        let region = cl_buffer_region { origin: bytes.start, size: bytes.len() };
        // SAFETY: this kind of sub-buffer takes a region, which the driver copies. The memory is new.
        unsafe {
            let raw = create_sub_buffer(memory.0.raw(), 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast());
            Ok(self.memory_from_raw(raw.of("clCreateSubBuffer")?))
        }
    }
}

//! A flag in the host's memory that a faulting kernel raises, so that a wait need not copy the report from the device.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl3::command_queue::{enqueue_map_buffer, enqueue_unmap_mem_object};
use opencl3::device::Device;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_WRITE};
use opencl3::types::{CL_BLOCKING, cl_context, cl_int, cl_mem};

use super::{CommandQueue, Context, Event, Handle, Memory, Status, checked, library};
use crate::Result;

/// `clCreateBufferNV`, whose second flags say where the memory lies.
type CreateBuffer = unsafe extern "system" fn(cl_context, u64, u64, usize, *mut c_void, *mut cl_int) -> cl_mem;
const CL_MEM_LOCATION_HOST_NV: u64 = 1;

/// Must be given back by [`Alarm::release`].
pub struct Alarm {
    pub memory: Memory,
    flag: Handle,
}

impl Alarm {
    /// `None` but on NVIDIA: OpenCL 1.2 itself has no memory that a kernel and the host both reach.
    pub fn new(context: &Context, commands: &CommandQueue) -> Result<Option<Self>> {
        let Some(create) = create_buffer(context)? else { return Ok(None) };
        let (len, mut status, mut flag) = (16, 0, null_mut());
        // SAFETY: no host pointer is passed.
        let handle = unsafe {
            create(context.handle.0, CL_MEM_READ_WRITE, CL_MEM_LOCATION_HOST_NV, len, null_mut(), &mut status)
        };
        checked(Some(status)).of("clCreateBufferNV")?;
        let (memory, access) = (Memory(Handle(handle)), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the range is the whole buffer.
        let event =
            unsafe { enqueue_map_buffer(commands.0.0, handle, CL_BLOCKING, access, 0, len, &mut flag, 0, null()) };
        if let Err(error) = event.of("clEnqueueMapBuffer").and_then(|event| Event(Handle(event)).release()) {
            return memory.release().and(Err(error));
        }
        let alarm = Self { memory, flag: Handle(flag) };
        match alarm.is_shared(commands) {
            Ok(true) => Ok(Some(alarm)),
            outcome => alarm.release(commands).and(outcome).map(|_| None),
        }
    }

    /// OpenCL does not promise that a mapping shows what the device writes, and a fault must never be missed.
    fn is_shared(&self, commands: &CommandQueue) -> Result<bool> {
        // SAFETY: the flag is mapped, and no command has it yet.
        unsafe { self.flag.0.cast::<u32>().write_volatile(1) };
        commands.zero(&self.memory, size_of::<u32>())?;
        commands.finish()?;
        // SAFETY: the queue is idle.
        Ok(unsafe { !self.is_raised() })
    }

    /// # Safety
    /// No kernel that has the alarm may be pending, and no other thread may use it.
    pub unsafe fn is_raised(&self) -> bool {
        // SAFETY: the flag is mapped, and nothing else touches it.
        unsafe { self.flag.0.cast::<u32>().read_volatile() != 0 }
    }

    /// # Safety
    /// As [`Self::is_raised`].
    pub unsafe fn lower(&self) {
        // SAFETY: the flag is mapped, and nothing else touches it.
        unsafe { self.flag.0.cast::<u32>().write_volatile(0) }
    }

    pub fn release(self, commands: &CommandQueue) -> Result<()> {
        // SAFETY: the flag is this memory's mapping, and `self` is consumed.
        let event = unsafe { enqueue_unmap_mem_object(commands.0.0, self.memory.0.0, self.flag.0, 0, null()) };
        event.of("clEnqueueUnmapMemObject").and_then(|event| Event(Handle(event)).release()).and(self.memory.release())
    }
}

fn create_buffer(context: &Context) -> Result<Option<CreateBuffer>> {
    let device = Device::new(context.device.handle.0);
    if !device.extensions().of("clGetDeviceInfo")?.split(' ').any(|name| name == "cl_nv_create_buffer") {
        return Ok(None);
    }
    let (platform, name) = (device.platform().of("clGetDeviceInfo")?, c"clCreateBufferNV");
    let address = library().and_then(|cl| cl.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()));
    // SAFETY: the address is null, or that of a function of this type.
    Ok(address.and_then(|address| unsafe { std::mem::transmute::<*mut c_void, Option<CreateBuffer>>(address) }))
}

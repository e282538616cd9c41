//! A flag in the host's memory that a faulting kernel raises, so that a wait need not copy the report from the device.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use opencl3::memory::CL_MEM_READ_WRITE;
use opencl3::types::{cl_context, cl_int, cl_mem};

use super::{CommandQueue, Context, Device, Memory, Outcome, PinnedMemory, Status, ZEROING_UNIT, checked, library};

/// `clCreateBufferNV`, whose second flags say where the memory lies.
type CreateBuffer = unsafe extern "system" fn(cl_context, u64, u64, usize, *mut c_void, *mut cl_int) -> cl_mem;
const CL_MEM_LOCATION_HOST_NV: u64 = 1;
/// The flag is one `u32`, in the least memory that can be zeroed.
const BYTES: usize = ZEROING_UNIT;

pub struct Alarm(PinnedMemory);

impl Alarm {
    /// `None` except on NVIDIA: OpenCL 1.2 itself has no memory that a kernel and the host both reach.
    pub fn new(device: &Device, context: &Context, commands: &Arc<CommandQueue>) -> Outcome<Option<Self>> {
        let create = device.has_extension("cl_nv_create_buffer").then(|| create_buffer(context));
        let Some(create) = create.flatten() else { return Ok(None) };
        let mut status = 0;
        // SAFETY: no host pointer is passed, and the memory is new.
        let memory = unsafe {
            let (flags, location) = (CL_MEM_READ_WRITE, CL_MEM_LOCATION_HOST_NV);
            let raw = create(context.owned.raw(), flags, location, BYTES, null_mut(), &mut status);
            checked(Some(status)).of("clCreateBufferNV")?;
            context.memory_from_raw(raw)
        };
        let alarm = Self(PinnedMemory::mapping(memory, commands, BYTES)?);
        Ok(alarm.is_shared(commands)?.then_some(alarm))
    }

    pub fn memory(&self) -> &Memory {
        &self.0.memory
    }

    /// Tests that the host sees what the device writes to the flag.
    ///
    /// OpenCL does not promise that a mapping shows what the device writes, and a fault must never be missed.
    fn is_shared(&self, commands: &CommandQueue) -> Outcome<bool> {
        // SAFETY: the flag is mapped, and no command has it yet.
        unsafe { self.0.bytes().cast::<u32>().write_volatile(1) };
        commands.zero(self.memory(), BYTES)?;
        commands.finish()?;
        // SAFETY: the one command that had it is complete.
        Ok(unsafe { !self.take() })
    }

    /// Whether it was raised. It is lowered afterwards.
    ///
    /// # Safety
    /// No kernel that has the alarm may be pending, and no other thread may use it.
    pub unsafe fn take(&self) -> bool {
        let flag = self.0.bytes().cast::<u32>();
        // SAFETY: the flag is mapped, and nothing else touches it.
        unsafe {
            let raised = flag.read_volatile() != 0;
            flag.write_volatile(0);
            raised
        }
    }
}

fn create_buffer(context: &Context) -> Option<CreateBuffer> {
    let (platform, name) = (context.device.platform.0, c"clCreateBufferNV");
    let address = library()?.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())?;
    // SAFETY: the address is null, or that of a function of this type.
    unsafe { std::mem::transmute::<*mut c_void, Option<CreateBuffer>>(address) }
}

//! A device's context, and what is made from it: programs, kernels and memory.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use opencl3::context::context::create_context;
use opencl3::kernel::{
    CL_KERNEL_WORK_GROUP_SIZE, create_kernel, get_kernel_work_group_info, release_kernel, set_kernel_arg,
};
use opencl3::memory::{CL_MEM_READ_WRITE, create_buffer, release_mem_object};
use opencl3::program::{
    CL_PROGRAM_BUILD_LOG, build_program, create_program_with_source, get_program_build_info, release_program,
};

use super::{DeviceId, Handle, Status};
use crate::link::Program;
use crate::memory::lock;
use crate::{DeviceKind, Error, Result};

/// There is one for each device in use. It and its programs last as long as the process.
pub struct Context {
    pub(super) handle: Handle,
    pub(super) device: DeviceId,
    kind: DeviceKind,
    /// Each has a lock of its own, so that one build does not hold up another.
    programs: Mutex<HashMap<&'static str, Arc<Mutex<Option<Handle>>>>>,
}

pub struct Kernel {
    pub(super) handle: Handle,
    pub max_group_size: usize,
}

/// Must be given back by [`Memory::release`].
pub struct Memory(pub(super) Handle);

impl Context {
    pub fn of(device: DeviceId, kind: DeviceKind) -> Result<&'static Self> {
        static CONTEXTS: Mutex<Vec<&'static Context>> = Mutex::new(Vec::new());
        let mut contexts = lock(&CONTEXTS);
        if let Some(known) = contexts.iter().find(|context| context.device.position == device.position) {
            return Ok(known);
        }
        let handle = Handle(create_context(&[device.handle.0], null(), None, null_mut()).of("clCreateContext")?);
        let context = Box::leak(Box::new(Self { handle, device, kind, programs: Mutex::default() }));
        contexts.push(context);
        Ok(context)
    }

    pub fn kernel(&self, program: &'static Program) -> Result<Kernel> {
        let entry = lock(&self.programs).entry(program.source).or_default().clone();
        let mut entry = lock(&entry);
        let built = entry.map_or_else(|| self.build(program), Ok)?;
        *entry = Some(built);
        let name = CString::new(program.entry_point()).expect("an identifier has no NUL");
        let mut kernel =
            Kernel { handle: Handle(create_kernel(built.0, &name).of("clCreateKernel")?), max_group_size: 0 };
        let limit = get_kernel_work_group_info(kernel.handle.0, self.device.handle.0, CL_KERNEL_WORK_GROUP_SIZE);
        kernel.max_group_size = limit.of("clGetKernelWorkGroupInfo")?.into();
        Ok(kernel)
    }

    fn build(&self, program: &Program) -> Result<Handle> {
        let options = [
            (true, "-cl-std=CL1.2 -w"),
            (self.device.rounds_correctly && !program.fast_math, " -cl-fp32-correctly-rounded-divide-sqrt"),
            (program.fast_math, " -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations"),
            (self.kind == DeviceKind::Cpu, " -DCL_ANY_ALIGNMENT"),
        ];
        let options: String = options.into_iter().filter_map(|(wanted, option)| wanted.then_some(option)).collect();
        let (options, device) = (CString::new(options).expect("the options have no NUL"), self.device.handle.0);
        let handle = create_program_with_source(self.handle.0, &[program.source]).of("clCreateProgramWithSource")?;
        let Err(error) = build_program(handle, &[device], &options, None, null_mut()).of("clBuildProgram") else {
            return Ok(Handle(handle));
        };
        let log = get_program_build_info(handle, device, CL_PROGRAM_BUILD_LOG).map(String::from).unwrap_or_default();
        // SAFETY: the program was made above and is not used again.
        unsafe { release_program(handle) }.of("clReleaseProgram")?;
        Err(if log.trim().is_empty() { error } else { Error::Build { kernel: program.name, log } })
    }

    /// The contents are whatever was there.
    pub fn allocate(&self, bytes: usize) -> Result<Memory> {
        // SAFETY: no host pointer is passed.
        let handle = unsafe { create_buffer(self.handle.0, CL_MEM_READ_WRITE, bytes, null_mut()) };
        Ok(Memory(Handle(handle.of("clCreateBuffer")?)))
    }
}

impl Memory {
    /// The driver keeps it until the commands that use it are done.
    pub fn release(self) -> Result<()> {
        // SAFETY: `self` owns the one reference, and is consumed.
        unsafe { release_mem_object(self.0.0) }.of("clReleaseMemObject")
    }
}

impl Kernel {
    /// # Safety
    /// `value` must be readable, and what the kernel's parameter is in C.
    pub unsafe fn set_value(&mut self, index: u32, value: *const [u8]) -> Result<()> {
        // SAFETY: the caller's promise. The driver copies the bytes.
        unsafe { set_kernel_arg(self.handle.0, index, value.len(), value.cast()) }.of("clSetKernelArg")
    }

    /// # Safety
    /// The parameter must be a pointer to global memory.
    pub unsafe fn set_memory(&mut self, index: u32, memory: Option<&Memory>) -> Result<()> {
        let address = memory.map_or(0, |memory| memory.0.0.expose_provenance()).to_ne_bytes();
        // SAFETY: such a parameter takes a memory's handle, or null.
        unsafe { self.set_value(index, &address) }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: `self` owns the one reference. Kernels go with their queue, so no caller is left to tell of an error.
        let _ = unsafe { release_kernel(self.handle.0) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::support::NO_FUNCTION;

    #[test]
    fn a_build_error_holds_the_drivers_log() {
        static BROKEN: Program = Program {
            source: "__kernel void _kernel(void) { no_such_name; }",
            name: "broken",
            function: NO_FUNCTION,
            fast_math: false,
            local_bytes: 0,
        };
        let queue = crate::Queue::auto().unwrap();
        let context = Context::of(queue.device().id.expect("an OpenCL device"), queue.device().kind).unwrap();
        let text = context.kernel(&BROKEN).err().unwrap().to_string();
        assert!(text.contains("kernel `broken`") && text.contains("no_such_name"), "{text}");
    }
}

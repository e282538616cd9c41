//! Programs, and the kernels in them.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use opencl3::error_codes::CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
use opencl3::kernel::{
    self, CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_NUM_ARGS,
    CL_KERNEL_WORK_GROUP_SIZE,
};
use opencl3::program::{
    self as cl, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES,
    CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_NUM_KERNELS,
};

use super::{Context, DeviceId, Memory, Outcome, Owned, Release, Status, checked, library};

const RELEASE_PROGRAM: Release = ("clReleaseProgram", cl::release_program);
const RELEASE_KERNEL: Release = ("clReleaseKernel", kernel::release_kernel);

pub struct Program {
    owned: Owned,
    device: DeviceId,
}

pub struct Kernel {
    pub(super) owned: Owned,
    pub max_group_size: usize,
    /// From `reqd_work_group_size`.
    pub fixed_group: Option<[usize; 3]>,
}

/// What the driver tells of a kernel's parameter.
pub struct Parameter {
    pub name: String,
    /// As in C, without qualifiers.
    pub type_name: String,
    pub space: Space,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Value,
    /// Global or constant.
    Buffer,
    Local,
}

impl Program {
    /// opencl3's own call, like its call for a binary, passes a slice where the driver wants a plain pointer.
    pub fn from_source(context: &Context, source: &str) -> Outcome<Self> {
        // A length of 0 would have the driver look for a NUL.
        let source = if source.is_empty() { "\n" } else { source };
        Self::create(context, "clCreateProgramWithSource", |cl, status| {
            cl.clCreateProgramWithSource(context.owned.raw(), 1, &source.as_ptr().cast(), &source.len(), status)
        })
    }

    /// # Safety
    /// `binary` must be a program for this device and driver, which runs it as it is.
    pub unsafe fn from_binary(context: &Context, binary: &[u8]) -> Outcome<Self> {
        Self::create(context, "clCreateProgramWithBinary", |cl, status| {
            let (raw, device) = (context.owned.raw(), context.device.handle.0);
            cl.clCreateProgramWithBinary(raw, 1, &device, &binary.len(), &binary.as_ptr(), null_mut(), status)
        })
    }

    fn create(
        context: &Context,
        call: &'static str,
        create: impl FnOnce(&cl3::OpenClRuntime, *mut i32) -> Option<*mut c_void>,
    ) -> Outcome<Self> {
        let mut status = 0;
        let raw = library().and_then(|cl| create(cl, &mut status));
        checked(raw.map(|_| status)).of(call)?;
        // SAFETY: the call has succeeded, so this is a new program.
        let owned = unsafe { Owned::new(raw.unwrap_or_default(), &RELEASE_PROGRAM, context.device.deferred) };
        Ok(Self { owned, device: context.device })
    }

    pub fn build(&self, options: &CStr) -> Outcome {
        cl::build_program(self.owned.raw(), &[self.device.handle.0], options, None, null_mut()).of("clBuildProgram")
    }

    /// `None` if the driver has nothing to say.
    pub fn log(&self) -> Option<String> {
        let log = cl::get_program_build_info(self.owned.raw(), self.device.handle.0, CL_PROGRAM_BUILD_LOG).ok()?;
        Some(String::from(log)).filter(|log| !log.trim().is_empty())
    }

    /// Empty if the driver hands out none. opencl3's own call has the driver write through a shared reference.
    pub fn binary(&self) -> Outcome<Vec<u8>> {
        let info = |which| cl::get_program_info(self.owned.raw(), which).of("clGetProgramInfo");
        let (devices, sizes) =
            (Vec::<isize>::from(info(CL_PROGRAM_DEVICES)?), Vec::<usize>::from(info(CL_PROGRAM_BINARY_SIZES)?));
        let mut binaries = Vec::from_iter(sizes.into_iter().map(|size| vec![0u8; size]));
        let mut starts = Vec::from_iter(binaries.iter_mut().map(Vec::as_mut_ptr));
        let (size, starts) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
        checked(
            library()
                .and_then(|cl| cl.clGetProgramInfo(self.owned.raw(), CL_PROGRAM_BINARIES, size, starts, null_mut())),
        )
        .of("clGetProgramInfo")?;
        let own = devices.into_iter().zip(binaries).find(|(id, _)| id.cast_unsigned() == self.device.handle.0.addr());
        Ok(own.map(|(_, binary)| binary).unwrap_or_default())
    }

    pub fn kernel_names(&self) -> Outcome<Vec<String>> {
        let info = |which| cl::get_program_info(self.owned.raw(), which).of("clGetProgramInfo");
        // Without a kernel, PoCL leaves the text unwritten.
        if usize::from(info(CL_PROGRAM_NUM_KERNELS)?) == 0 {
            return Ok(Vec::new());
        }
        let names = String::from(info(CL_PROGRAM_KERNEL_NAMES)?);
        Ok(names.split(';').filter(|name| !name.is_empty()).map(str::to_owned).collect())
    }

    pub fn kernel(&self, name: &CStr) -> Outcome<Kernel> {
        let raw = kernel::create_kernel(self.owned.raw(), name).of("clCreateKernel")?;
        // SAFETY: the kernel is new.
        let owned = unsafe { Owned::new(raw, &RELEASE_KERNEL, self.device.deferred) };
        let info =
            |which| kernel::get_kernel_work_group_info(raw, self.device.handle.0, which).of("clGetKernelWorkGroupInfo");
        let fixed_group = <[usize; 3]>::try_from(Vec::<usize>::from(info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?)).ok();
        let max_group_size = info(CL_KERNEL_WORK_GROUP_SIZE)?.into();
        Ok(Kernel { owned, max_group_size, fixed_group: fixed_group.filter(|sides| !sides.contains(&0)) })
    }
}

impl Kernel {
    /// One entry for each parameter: `None` if the driver does not tell.
    pub fn parameters(&self) -> Outcome<Vec<Option<Parameter>>> {
        let count = u32::from(kernel::get_kernel_info(self.owned.raw(), CL_KERNEL_NUM_ARGS).of("clGetKernelInfo")?);
        let each = (0..count).map(|index| match self.parameter(index) {
            Err(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) => Ok(None),
            described => described.map(Some).of("clGetKernelArgInfo"),
        });
        each.collect()
    }

    fn parameter(&self, index: u32) -> Result<Parameter, i32> {
        let info = |which| kernel::get_kernel_arg_info(self.owned.raw(), index, which);
        let space = match u32::from(info(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) {
            CL_KERNEL_ARG_ADDRESS_PRIVATE => Space::Value,
            CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
            _ => Space::Buffer,
        };
        Ok(Parameter {
            name: info(CL_KERNEL_ARG_NAME)?.into(),
            type_name: info(CL_KERNEL_ARG_TYPE_NAME)?.into(),
            space,
        })
    }

    /// # Safety
    /// `value` must be readable, and what the kernel's parameter is in C. For local memory it is null, with a length.
    pub unsafe fn set_value(&mut self, index: u32, value: *const [u8]) -> Outcome {
        // SAFETY: the caller's promise. The driver copies the bytes.
        unsafe { kernel::set_kernel_arg(self.owned.raw(), index, value.len(), value.cast()) }.of("clSetKernelArg")
    }

    /// # Safety
    /// The parameter must be a pointer to global memory.
    pub unsafe fn set_memory(&mut self, index: u32, memory: Option<&Memory>) -> Outcome {
        let raw = memory.map_or(null_mut(), |memory| memory.0.raw());
        // SAFETY: such a parameter takes a memory's handle, or null.
        unsafe { self.set_value(index, std::ptr::slice_from_raw_parts((&raw const raw).cast(), size_of_val(&raw))) }
    }
}

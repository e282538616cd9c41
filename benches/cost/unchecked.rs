//! Runs the kernels of `kernels.cl` through opencl3.

use std::ptr::null;

use anyhow::{Context as _, Result, anyhow};
use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

/// Rounded as Rust does, so that the results can be equal.
const OPTIONS: &str = "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt";

pub struct Unchecked {
    queue: CommandQueue,
    program: Program,
    context: Context,
}

pub struct Prepared<'a, T> {
    queue: &'a CommandQueue,
    kernel: Kernel,
    /// The input and the output.
    buffers: [Buffer<T>; 2],
    grid: [usize; 2],
    group: [usize; 2],
}

impl Unchecked {
    pub fn on(wanted: &cl_runtime::Device) -> Result<Self> {
        let mut devices = get_all_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new);
        let device = devices.find(|device| device.name().is_ok_and(|name| name.trim() == wanted.name()));
        let context = Context::from_device(&device.context("this benchmark needs an OpenCL device")?)?;
        let program = Program::create_and_build_from_source(&context, include_str!("kernels.cl"), OPTIONS)
            .map_err(|log| anyhow!(log))?;
        Ok(Self { queue: CommandQueue::create_default(&context, 0)?, program, context })
    }

    pub fn prepare<T: Pod>(
        &self,
        name: &str,
        input: &[T],
        grid: [usize; 2],
        group: [usize; 2],
    ) -> Result<Prepared<'_, T>> {
        // SAFETY: the driver copies the elements before the call returns.
        let upload = |data: &[T]| unsafe {
            Buffer::create(&self.context, CL_MEM_COPY_HOST_PTR, data.len(), data.as_ptr().cast_mut().cast())
        };
        let (buffers, kernel) =
            ([upload(input)?, upload(&vec![T::zeroed(); input.len()])?], Kernel::create(&self.program, name)?);
        // SAFETY: every kernel takes an `int` and two buffers.
        unsafe {
            kernel.set_arg(0, &(grid[0] as i32))?;
            kernel.set_arg(1, &buffers[0].get())?;
            kernel.set_arg(2, &buffers[1].get())?;
        }
        Ok(Prepared { queue: &self.queue, kernel, buffers, grid, group })
    }
}

impl<T: Pod> Prepared<'_, T> {
    pub fn run(&self, launches: u32) -> Result<()> {
        for _ in 0..launches {
            // SAFETY: both buffers have an element for each work-item, and the kernel's safe twin has run on the same.
            unsafe {
                self.queue.enqueue_nd_range_kernel(
                    self.kernel.get(),
                    2,
                    null(),
                    self.grid.as_ptr(),
                    self.group.as_ptr(),
                    &[],
                )
            }?;
        }
        Ok(self.queue.finish()?)
    }

    pub fn output(&self) -> Result<Vec<T>> {
        let mut output = vec![T::zeroed(); self.grid[0] * self.grid[1]];
        // SAFETY: the read ends before the call returns, and the driver checks its range.
        unsafe { self.queue.enqueue_read_buffer(&self.buffers[1], CL_BLOCKING, 0, &mut output, &[]) }?;
        Ok(output)
    }
}

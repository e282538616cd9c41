//! A kernel in OpenCL C, launched through opencl3 with nothing in between.

use std::ptr::null;
use std::rc::Rc;

use anyhow::{Error, Result};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, ClMem};
use opencl3::program::Program;

use super::opencl::OpenCl;
use super::{Hardware, Saxpy};
use crate::measure::Contender;

pub const NAME: &str = "opencl3";

const SOURCE: &str = "__kernel void saxpy(float a, __global const float* x, __global float* y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}";

pub fn saxpy<'a>(hardware: Hardware, problem: &Saxpy, wait_for_each: bool) -> Result<Contender<'a>> {
    let opencl = OpenCl::open(hardware)?;
    let program = Program::create_and_build_from_source(&opencl.context, SOURCE, "").map_err(Error::msg)?;
    let kernel = Kernel::create(&program, "saxpy")?;
    let (a, x, y, len) = (problem.a, opencl.upload(&problem.x)?, opencl.upload(&problem.y)?, problem.y.len());
    let shared = Rc::clone(&opencl);
    let launch = move |y: &Buffer<f32>| {
        // SAFETY: the arguments have the kernel's types, and the grid is the length of both buffers.
        unsafe {
            kernel.set_arg(0, &a)?;
            kernel.set_arg(1, &x.get())?;
            kernel.set_arg(2, &y.get())?;
            shared.queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &len, &len, &[])?;
        }
        if wait_for_each { shared.finish() } else { Ok(()) }
    };
    launch(&y)?;
    let error = problem.error(&opencl.read(&y, len)?);
    Ok(Contender::new("", error, move || launch(&y), move || opencl.finish()))
}

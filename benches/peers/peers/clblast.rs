//! CLBlast, with the tuning that it ships.

use std::ptr::null_mut;

use anyhow::Result;
use opencl3::memory::{Buffer, ClMem};
use opencl3::types::{cl_command_queue, cl_event, cl_mem};

use super::library::{Library, call};
use super::opencl::OpenCl;
use super::{Hardware, Product};
use crate::data::{Real, poison};
use crate::measure::Contender;

pub const NAME: &str = "CLBlast";

const ROW_MAJOR: i32 = 101;
const NO_TRANSPOSE: i32 = 111;

pub fn gemm<'a, T: Real>(hardware: Hardware, product: &Product<T>) -> Result<Contender<'a>> {
    let opencl = OpenCl::open(hardware)?;
    let library = Library::open(&["libclblast.so.1"])?;
    let (size, len) = (product.size, product.a.len());
    let (a, b, c) = (opencl.upload(&product.a)?, opencl.upload(&product.b)?, opencl.upload(&poison(len))?);
    let queue = opencl.queue.get();

    // Without a workspace from its caller, CLBlast allocates one in every call.
    let mut workspace_bytes = 0;
    // SAFETY: the signature is that of clblast_c.h.
    unsafe {
        call!(library, &format!("CLBlast{}GemmTempBufferSize", T::BLAS_LETTER),
            ROW_MAJOR => i32, NO_TRANSPOSE => i32, NO_TRANSPOSE => i32, size => usize, size => usize, size => usize,
            0 => usize, size => usize, 0 => usize, size => usize, 0 => usize, size => usize,
            &queue => *const cl_command_queue, &mut workspace_bytes => *mut usize,
        )
    }?;
    let workspace = opencl.upload(&vec![0u8; workspace_bytes.max(1)])?;

    let routine = format!("CLBlast{}gemmWithTempBuffer", T::BLAS_LETTER);
    // SAFETY: the signature is that of clblast_c.h, and the contender keeps the queue alive.
    let launch = move |c: &Buffer<T>| unsafe {
        call!(library, &routine,
            ROW_MAJOR => i32, NO_TRANSPOSE => i32, NO_TRANSPOSE => i32, size => usize, size => usize, size => usize,
            T::from_f64(1.0) => T, a.get() => cl_mem, 0 => usize, size => usize,
            b.get() => cl_mem, 0 => usize, size => usize,
            T::from_f64(0.0) => T, c.get() => cl_mem, 0 => usize, size => usize,
            &queue => *const cl_command_queue, null_mut() => *mut cl_event, workspace.get() => cl_mem,
        )
    };
    launch(&c)?;
    let error = product.error(&opencl.read(&c, len)?);
    Ok(Contender::new("", error, move || launch(&c), move || opencl.finish()))
}

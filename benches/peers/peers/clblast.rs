//! CLBlast, with parameters found for the device where there are some, else with those that it ships.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use anyhow::Result;
use opencl3::memory::{Buffer, ClMem};
use opencl3::types::{cl_command_queue, cl_device_id, cl_event, cl_mem};

use super::Hardware;
use super::library::{Library, call};
use super::openblas::{ROW_MAJOR, operation};
use super::opencl::OpenCl;
use super::product::{Product, Shape};
use crate::data::{Real, poison};
use crate::measure::Contender;

pub const NAME: &str = "CLBlast";

/// The best of 29 settings of its main `f32` kernel at 4096 cubed on an H100, which version 1.5 does not know: 46
/// TFLOP/s, where the shipped one gives 32.
const H100: [(&CStr, usize); 16] = [
    (c"GEMMK", 0),
    (c"KREG", 1),
    (c"KWG", 32),
    (c"KWI", 2),
    (c"MDIMA", 16),
    (c"MDIMC", 16),
    (c"MWG", 128),
    (c"NDIMB", 8),
    (c"NDIMC", 8),
    (c"NWG", 128),
    (c"SA", 1),
    (c"SB", 1),
    (c"STRM", 1),
    (c"STRN", 1),
    (c"VWM", 4),
    (c"VWN", 4),
];

/// Returns which parameters it now has.
fn tune<T>(library: Library, opencl: &OpenCl, hardware: Hardware) -> Result<&'static str> {
    if size_of::<T>() != 4 || !matches!(hardware, Hardware::Gpu(name) if name.contains("H100")) {
        return Ok("as shipped");
    }
    let (names, values) = (H100.map(|(name, _)| name.as_ptr()), H100.map(|(_, value)| value));
    // SAFETY: the signature is that of clblast_c.h, and both arrays have the given length.
    unsafe {
        call!(library, "CLBlastOverrideParameters",
            opencl.context.default_device() => cl_device_id, c"Xgemm".as_ptr() => *const c_char, 32 => i32,
            H100.len() => usize, names.as_ptr() => *const *const c_char, values.as_ptr() => *const usize,
        )
    }?;
    Ok("tuned")
}

pub fn gemm<'a, T: Real>(hardware: Hardware, product: &Product<T>) -> Result<Contender<'a>> {
    let opencl = OpenCl::open(hardware)?;
    let library = Library::open(&["libclblast.so.1"])?;
    let detail = tune::<T>(library, &opencl, hardware)?;
    let shape @ Shape { m, n, k, count, .. } = product.shape;
    let ([a_op, b_op], len) = (shape.transposed.map(operation), shape.lens()[2]);
    let [lda, ldb, ldc] = shape.stored().map(|(_, cols)| cols);
    let (a, b, c) = (opencl.upload(&product.a)?, opencl.upload(&product.b)?, opencl.upload(&poison(len))?);
    let (queue, one, zero) = (opencl.queue.get(), T::from_f64(1.0), T::from_f64(0.0));

    // Without a workspace from its caller, CLBlast allocates one in every call. Its batched routine takes none.
    let mut workspace_bytes = 0;
    // SAFETY: the signature is that of clblast_c.h.
    unsafe {
        call!(library, &format!("CLBlast{}GemmTempBufferSize", T::BLAS_LETTER),
            ROW_MAJOR => i32, a_op => i32, b_op => i32, m => usize, n => usize, k => usize,
            0 => usize, lda => usize, 0 => usize, ldb => usize, 0 => usize, ldc => usize,
            &queue => *const cl_command_queue, &mut workspace_bytes => *mut usize,
        )
    }?;
    let workspace = opencl.upload(&vec![0u8; workspace_bytes.max(1)])?;

    let routine =
        format!("CLBlast{}gemm{}", T::BLAS_LETTER, if count == 1 { "WithTempBuffer" } else { "StridedBatched" });
    // SAFETY: the signatures are those of clblast_c.h, and the contender keeps the queue alive.
    let launch = move |c: &Buffer<T>| unsafe {
        if count == 1 {
            return call!(library, &routine,
                ROW_MAJOR => i32, a_op => i32, b_op => i32, m => usize, n => usize, k => usize,
                one => T, a.get() => cl_mem, 0 => usize, lda => usize, b.get() => cl_mem, 0 => usize, ldb => usize,
                zero => T, c.get() => cl_mem, 0 => usize, ldc => usize,
                &queue => *const cl_command_queue, null_mut() => *mut cl_event, workspace.get() => cl_mem,
            );
        }
        call!(library, &routine,
            ROW_MAJOR => i32, a_op => i32, b_op => i32, m => usize, n => usize, k => usize,
            one => T, a.get() => cl_mem, 0 => usize, lda => usize, m * k => usize,
            b.get() => cl_mem, 0 => usize, ldb => usize, k * n => usize,
            zero => T, c.get() => cl_mem, 0 => usize, ldc => usize, m * n => usize,
            count => usize, &queue => *const cl_command_queue, null_mut() => *mut cl_event,
        )
    };
    launch(&c)?;
    let error = product.error(&opencl.read(&c, len)?);
    Ok(Contender::new(detail, error, move || launch(&c), move || opencl.finish()))
}

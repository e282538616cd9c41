//! An OpenCL library for tests, loaded through `OPENCL_DYLIB_PATH`. It passes calls on to the real one.
//!
//! Its device is a plain card: without unified memory, and finding only at a buffer's first use that it is full. It has
//! no `f64` either, unless it is given another [pose](pose). It can also [record](record) kernels.

#![allow(non_snake_case, clippy::missing_safety_doc, reason = "these are OpenCL's functions")]

mod pose;
mod record;
mod script;

use std::sync::LazyLock;

use libloading::Library;
use script::script;

const CL_MEM_OBJECT_ALLOCATION_FAILURE: i32 = -4;
const CL_KERNEL_NUM_ARGS: usize = 0x1191;
const CL_KERNEL_LOCAL_MEM_SIZE: usize = 0x11B2;

// SAFETY: it is the system's OpenCL library.
static REAL: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new("libOpenCL.so.1") }.unwrap());

/// Every argument of these functions is a pointer or an integer, which takes one word.
macro_rules! real {
    ($name:ident($($argument:ident)*) -> $result:ty) => {
        // SAFETY: the caller's arguments go to the function of the same name.
        unsafe {
            REAL.get::<unsafe extern "C" fn($($argument: usize),*) -> $result>(stringify!($name)).unwrap()($($argument),*)
        }
    };
}

/// Functions that return a status, each with what else it does after the real one has succeeded.
macro_rules! statuses {
    ($($name:ident($($argument:ident)*) $(=> $then:expr)?;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: usize),*) -> i32 {
            let failure = script().call(stringify!($name));
            if let Some(code) = failure {
                return code;
            }
            let status = real!($name($($argument)*) -> i32);
            if status == 0 {
                $(let () = $then;)?
            }
            status
        }
    )*};
}

/// Functions that return an object or an address, and write their status to their last argument.
macro_rules! makers {
    ($($name:ident($($argument:ident)*; $status:ident) |$made:ident| $then:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: usize,)* $status: usize) -> usize {
            if fails(stringify!($name), $status) {
                return 0;
            }
            let $made = real!($name($($argument)* $status) -> usize);
            if $made != 0 {
                $then;
            }
            $made
        }
    )*};
}

/// Whether the script makes this call fail. If so, the code is written to `status`.
fn fails(name: &'static str, status: usize) -> bool {
    let failure = script().call(name);
    // SAFETY: the runtime always asks for the status.
    failure.inspect(|&code| unsafe { *(status as *mut i32) = code }).is_some()
}

statuses! {
    clGetPlatformIDs(a b c);
    clGetPlatformInfo(a which c value e) => pose::disguise_platform(which as u32, value);
    clGetDeviceIDs(a b c d e);
    clGetDeviceInfo(a which size value e) => pose::disguise_device(which as u32, value);
    // SAFETY: the runtime always gives options.
    clBuildProgram(program b c options e f) => unsafe { record::add_options(program, options) };
    clGetProgramInfo(a b c d e);
    clGetProgramBuildInfo(a b c d e f);
    clGetKernelWorkGroupInfo(a b which d value f) => pose::disguise_kernel(which as u32, value);
    clGetEventInfo(a b c d e);
    clGetEventProfilingInfo(a b c d e);
    clWaitForEvents(a b);
    clFlush(a);
    clFinish(a);
    clEnqueueReadBuffer(a b c d e f g h event) => hold_event(event);
    clEnqueueWriteBuffer(a b c d e f g h event) => hold_event(event);
    clEnqueueCopyBuffer(a b c d e f g h event) => hold_event(event);
    clEnqueueUnmapMemObject(a b c d e event) => hold_event(event);
    clEnqueueMarkerWithWaitList(a b c event) => hold_event(event);
    clEnqueueBarrierWithWaitList(a b c event) => hold_event(event);
}

makers! {
    clCreateContext(a b c d e; status) |made| script().hold(made, 0);
    clCreateCommandQueue(a b c; status) |made| script().hold(made, 0);
    clCreateBuffer(a b size d; status) |made| script().hold(made, size);
    clCreateProgramWithBinary(a b c d e f; status) |made| script().hold(made, 0);
    clEnqueueMapBuffer(a b c d e f g h event; status) |mapped| hold_event(event);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithSource(
    context: usize,
    count: usize,
    strings: usize,
    lengths: usize,
    status: usize,
) -> usize {
    if fails("clCreateProgramWithSource", status) {
        return 0;
    }
    // SAFETY: the runtime passes one string, with its length.
    let replaced = unsafe { record::source_to_replace(strings, lengths) };
    let empty = record::EMPTY_SOURCE.as_ptr();
    let (strings, lengths) = if replaced.is_some() { (&raw const empty as usize, 0) } else { (strings, lengths) };
    let made = real!(clCreateProgramWithSource(context count strings lengths status) -> usize);
    if made != 0 {
        script().hold(made, 0);
        replaced.into_iter().for_each(|source| record::keep(made, source));
    }
    made
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateKernel(program: usize, name: usize, status: usize) -> usize {
    if fails("clCreateKernel", status) {
        return 0;
    }
    // SAFETY: a kernel's name is a C string.
    let name = if unsafe { record::write(program, name) } { record::EMPTY_KERNEL.as_ptr() as usize } else { name };
    let made = real!(clCreateKernel(program name status) -> usize);
    if made != 0 {
        script().hold(made, 0);
    }
    made
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelArg(kernel: usize, b: usize, c: usize, d: usize) -> i32 {
    let failure = script().call("clSetKernelArg");
    failure.unwrap_or_else(|| if is_recorded(kernel) { 0 } else { real!(clSetKernelArg(kernel b c d) -> i32) })
}

/// Whether this is the empty kernel that stands in for a recorded one. No other is without parameters.
fn is_recorded(kernel: usize) -> bool {
    let mut count = u32::MAX;
    let (which, size, value, unused) = (CL_KERNEL_NUM_ARGS, size_of::<u32>(), &raw mut count as usize, 0);
    record::is_on() && real!(clGetKernelInfo(kernel which size value unused) -> i32) == 0 && count == 0
}

/// One that fails takes effect all the same. The books are done first, before another object can get the address.
macro_rules! releases {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(object: usize) -> i32 {
            script().release(object);
            let status = real!($name(object) -> i32);
            script().call(stringify!($name)).unwrap_or(status)
        }
    )*};
}

releases!(clReleaseContext clReleaseCommandQueue clReleaseMemObject clReleaseProgram clReleaseKernel clReleaseEvent);

#[unsafe(no_mangle)]
#[allow(clippy::too_many_arguments)]
pub unsafe extern "C" fn clEnqueueFillBuffer(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
    g: usize,
    h: usize,
    event: usize,
) -> i32 {
    let failure = script().call("clEnqueueFillBuffer");
    if let Some(code) = failure.or_else(|| script().is_full().then_some(CL_MEM_OBJECT_ALLOCATION_FAILURE)) {
        return code;
    }
    let status = match pose::has("bad_fill") {
        true => real!(clEnqueueMarkerWithWaitList(a g h event) -> i32),
        false => real!(clEnqueueFillBuffer(a b c d e f g h event) -> i32),
    };
    hold_event(if status == 0 { event } else { 0 });
    status
}

#[unsafe(no_mangle)]
#[allow(clippy::too_many_arguments)]
pub unsafe extern "C" fn clEnqueueNDRangeKernel(
    a: usize,
    kernel: usize,
    dimensions: usize,
    d: usize,
    e: usize,
    group: usize,
    g: usize,
    h: usize,
    event: usize,
) -> i32 {
    // SAFETY: a group that is given has a side for each dimension, whose number is 32 bits wide.
    let sides =
        (group != 0).then(|| unsafe { std::slice::from_raw_parts(group as *const usize, dimensions as u32 as usize) });
    let mut local_bytes = 0usize;
    let (none, which, size, value) = (0, CL_KERNEL_LOCAL_MEM_SIZE, size_of::<usize>(), &raw mut local_bytes as usize);
    let unused = 0;
    real!(clGetKernelWorkGroupInfo(kernel none which size value unused) -> i32);
    let failure = script().call("clEnqueueNDRangeKernel");
    if let Some(code) = failure.or(pose::refusal(sides.unwrap_or_default().iter().product(), local_bytes)) {
        return code;
    }
    let status = match is_recorded(kernel) {
        true => real!(clEnqueueMarkerWithWaitList(a g h event) -> i32),
        false => real!(clEnqueueNDRangeKernel(a kernel dimensions d e group g h event) -> i32),
    };
    hold_event(if status == 0 { event } else { 0 });
    status
}

fn hold_event(slot: usize) {
    // SAFETY: the slot is null, or the real function has written an event to it.
    if let Some(&event) = unsafe { (slot as *const usize).as_ref() } {
        script().hold(event, 0);
    }
}

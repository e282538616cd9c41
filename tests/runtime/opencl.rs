//! OpenCL C and opencl3's objects beside ours.

use std::fs;
use std::ptr::null_mut;

use cl_runtime::opencl::{self, Call, Program};
use cl_runtime::prelude::*;
use cl_runtime::tuning::Tuner;
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::memory::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;

use crate::common::device;
use crate::{add, refusal};

const SOURCE: &str = "
__kernel void scale(float a, __global const float* x, __global float4* y) {
    y[get_global_id(0)] = a * vload4(get_global_id(0), x) + SHIFT;
}
__kernel __attribute__((reqd_work_group_size(4, 1, 1))) void flip(__global unsigned int* x, __local uint* tile) {
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[3 - get_local_id(0)];
}";

fn launch(call: Call, q: &Queue, grid: usize) -> cl_runtime::Result<()> {
    // SAFETY: each test's buffers are long enough for its grid, and outputs are `&mut`.
    unsafe { call.launch(q, grid) }
}

#[test]
fn kernels_are_launched_by_name_with_checked_arguments() {
    let q = device();
    let program = Program::from_source(&q, SOURCE, "-D SHIFT=1").unwrap();
    let (scale, flip) = (|| program.kernel("scale").unwrap(), || program.kernel("flip").unwrap());
    let (x, mut y) = (q.upload(&[2.0f32; 4]).unwrap(), q.zeros::<f32>(1028).unwrap());
    let mut words = q.upload(&[1u32, 2, 3, 4]).unwrap();
    launch(scale().arg(3.0f32).arg(&x).arg(&mut y.view_mut(1024..).unwrap()), &q, 1).unwrap();
    launch(flip().arg(&mut words).local::<u32>(4), &q.sibling().unwrap(), 4).unwrap();
    assert_eq!(q.read(&y).unwrap()[1023..], [0.0, 7.0, 7.0, 7.0, 7.0]);
    assert_eq!(q.read(&words).unwrap(), [4, 3, 2, 1]);
    let (mut front, back) = y.split_at_mut(1024).unwrap();
    launch(scale().arg(2.0f32).arg(&back).arg(&mut front), &q, 1).unwrap();
    assert_eq!(q.read(&y).unwrap()[..5], [15.0, 15.0, 15.0, 15.0, 0.0]);

    let refused = |call, words: &str| {
        let text = refusal(launch(call, &q, 6));
        assert!(text.contains(words), "{text}");
    };
    refused(scale().arg(3.0f32).arg(&x), "kernel `scale` takes 3 arguments, but got 2");
    refused(scale().arg(3).arg(&x).arg(&x), "takes `float a`, but got a value of `i32`");
    refused(scale().arg([3.0f32; 2]).arg(&x).arg(&x), "takes `float a`, but got a value of `[f32; 2]`");
    refused(scale().arg(&x).arg(&x).arg(&x), "takes `float a`, but got a buffer of `f32`");
    refused(scale().arg(3.0f32).arg(&words).arg(&x), "x`, but got a buffer of `u32`");
    refused(flip().arg(&x).local::<u32>(4), "x`, but got a buffer of `f32`");
    refused(flip().arg(&words).arg(&words), "takes `__local ");
    refused(flip().arg(&words).local::<u32>(1 << 30), "4294967296 bytes of local memory");
    refused(flip().arg(&words).local::<u32>(4), "[4, 1, 1], which does not divide the grid [6, 1, 1]");
    let odd = x.view(1..).unwrap();
    refused(scale().arg(3.0f32).arg(&odd).arg(&x), "a view from byte 4");
    assert!(refusal(program.kernel("scal")).contains(r#"no kernel `scal`; it has ["flip", "scale"]"#));
    assert!(refusal(launch(flip(), &Queue::host(), 4)).contains("the host's"));
}

#[test]
fn a_tuner_tries_no_other_variant_once_opencl_c_has_run() {
    let q = device();
    let program = Program::from_source(&q, "__kernel void count(__global ulong* x) { *x += 1; }", "").unwrap();
    let (tuner, mut x) =
        (Tuner::new("counted once", &[("a", ()), ("b", ())]).default_to("a"), q.zeros::<u64>(1).unwrap());
    let outcome = tuner.launch(&q, &[], &mut x, |(), q, x| {
        launch(program.kernel("count")?.arg(&mut *x), q, 1)?;
        q.write(x, &[])
    });
    assert_eq!((outcome.is_err(), q.read(&x).unwrap()), (true, vec![1]));
}

#[test]
fn a_file_builds_as_editors_save_it() {
    let (q, folder) = (device(), tempfile::tempdir().unwrap());
    let path = folder.path().join("größe.cl");
    fs::write(folder.path().join("shift.h"), "#define SHIFT 5").unwrap();
    let text = format!("// é\n#include \"shift.h\"{SOURCE}");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    fs::write(&path, Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    assert!(refusal(Program::from_file(&q, &path, "")).contains("save it as UTF-8"));
    for contents in [marked.into_bytes(), text.chars().map(|latin| latin as u8).collect()] {
        fs::write(&path, contents).unwrap();
        let (program, mut y) = (Program::from_file(&q, &path, "").unwrap(), q.zeros::<f32>(4).unwrap());
        let x = q.upload(&[1.0f32; 4]).unwrap();
        launch(program.kernel("scale").unwrap().arg(1.0f32).arg(&x).arg(&mut y), &q, 1).unwrap();
        assert_eq!(q.read(&y).unwrap(), [6.0; 4]);
    }
    fs::write(&path, SOURCE).unwrap();
    let text = refusal(Program::from_file(&q, &path, ""));
    assert!(text.contains("größe.cl") && text.contains("SHIFT"), "{text}");
    assert!(refusal(Program::from_file(&q, folder.path().join("absent.cl"), "")).starts_with("cannot read"));

    fs::write(&path, "").unwrap();
    assert!(refusal(Program::from_file(&q, &path, "").unwrap().kernel("scale")).ends_with("it has []"));
    let spaced = folder.path().join("my kernels");
    fs::create_dir(&spaced).and_then(|()| fs::write(spaced.join("a.cl"), "#include \"absent.h\"")).unwrap();
    assert!(refusal(Program::from_file(&q, spaced.join("a.cl"), "")).ends_with("whose path has a space"));
}

#[test]
fn opencl3_objects_go_in_and_out() {
    let own = device();
    let id = opencl::context_of(&own).unwrap().default_device();
    let context = opencl3::context::Context::from_device(&opencl3::device::Device::new(id)).unwrap();
    let commands = CommandQueue::create_default(&context, 0).unwrap();
    let (q, beside) = (opencl::adopt_queue(&commands).unwrap(), opencl::adopt_context(&context).unwrap());
    // SAFETY: no host pointer is kept, transfers block, and both sides use the memory in turn on one command queue.
    unsafe {
        let create = |flags| opencl3::memory::Buffer::<u64>::create(&context, flags, 2, null_mut()).unwrap();
        let (mut theirs, mut read) = (create(CL_MEM_READ_WRITE), [0; 2]);
        commands.enqueue_write_buffer(&mut theirs, CL_BLOCKING, 0, &[1, 2], &[]).unwrap();
        let mut adopted = opencl::adopt_buffer(&q, &theirs).unwrap();
        add.launch(&q, &mut adopted, 10).unwrap();
        commands.enqueue_read_buffer(&theirs, CL_BLOCKING, 0, &mut read, &[]).unwrap();
        assert!(refusal(opencl::adopt_buffer(&own, &theirs)).contains("another context"));
        assert!(refusal(opencl::adopt_buffer(&q, &create(CL_MEM_READ_ONLY))).contains("CL_MEM_READ_WRITE"));
        assert!(refusal(own.read(&adopted)).contains("another queue's context"));
        drop((theirs, commands, context));
        assert_eq!((read, beside.read(&adopted).unwrap()), ([11, 12], vec![11, 12]));

        drop(own.upload(&[9u64, 9]).unwrap());
        let handed = opencl::buffer_of(&own, &own.zeros::<u64>(2).unwrap()).unwrap();
        let _later = own.upload(&[7u64, 7]).unwrap();
        opencl::queue_of(&own).unwrap().enqueue_read_buffer(&handed, CL_BLOCKING, 0, &mut read, &[]).unwrap();
        assert_eq!(read, [0, 0]);
    }
    let unordered =
        CommandQueue::create_default(&opencl::context_of(&own).unwrap(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    assert!(refusal(opencl::adopt_queue(&unordered.unwrap())).contains("out of order"));
}

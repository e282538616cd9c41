//! The runtime over a driver that fails. `driver_double` stands between the two.

#![cfg(target_os = "linux")]

mod common;

use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};
use libloading::Library;

const DEVICE_NOT_AVAILABLE: i32 = -2;
const OUT_OF_RESOURCES: i32 = -5;
const BUILD_PROGRAM_FAILURE: i32 = -11;

/// The double's controls, for one test at a time.
struct Double(MutexGuard<'static, Library>);

impl Double {
    fn take() -> (Self, Queue) {
        static DOUBLE: LazyLock<Mutex<Library>> = LazyLock::new(|| {
            let path = std::env::current_exe().unwrap().with_file_name("libdriver_double.so");
            cl_runtime::cache::set_folder(None);
            // SAFETY: every other test waits here before it does anything, and the library is ours.
            unsafe {
                std::env::set_var("OPENCL_DYLIB_PATH", &path);
                Mutex::new(Library::new(&path).unwrap())
            }
        });
        let double = Self(DOUBLE.lock().unwrap_or_else(PoisonError::into_inner));
        double.behave();
        double.set_memory(usize::MAX);
        let q = common::device();
        // An earlier test may have left a failure in a `Drop`.
        let _ = q.finish();
        (double, q)
    }

    fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: each caller below gives the function's type.
        *unsafe { self.0.get::<F>(name) }.unwrap()
    }

    /// Fails these of the calls whose names start with `prefix`.
    fn fail(&self, prefix: &str, numbers: Range<usize>, code: i32) {
        self.function::<fn(&str, Range<usize>, i32)>("double_fail")(prefix, numbers, code);
    }

    fn behave(&self) {
        self.fail("", 0..0, 0);
    }

    fn calls(&self) -> Vec<&'static str> {
        (0..).map_while(self.function::<fn(usize) -> Option<&'static str>>("double_call")).collect()
    }

    fn alive(&self) -> (usize, usize) {
        self.function::<fn() -> (usize, usize)>("double_alive")()
    }

    fn set_memory(&self, bytes: usize) {
        self.function::<fn(usize)>("double_set_memory")(bytes);
    }
}

#[cl_kernel]
fn add(x: &mut u32, amount: u32) {
    *x += amount;
}

/// Uses all that the runtime does with built kernels. Whatever it reads back must be right.
fn tour(home: &Queue) -> Result<()> {
    let (q, other) = (home.sibling()?, home.profiled()?);
    drop(q.upload(&[9u32; 4])?);
    let (mut x, mut y, mut pinned) = (q.zeros(4)?, q.upload(&[1, 2, 3, 4])?, q.pinned(4)?);
    add.launch(&q, &mut x, 5)?;
    other.copy(&*x.view(..1)?, &mut *y.view_mut(3..)?)?;
    q.fill(&mut *y.view_mut(..1)?, 7)?;
    other.read_async(&y, &mut pinned)?;
    assert_eq!(pinned.as_slice()?, [7, 2, 3, 5]);
    other.write_async(&mut x, &pinned)?.wait()?;
    q.map_mut(&mut x)?[1] = 0;
    add.launch(&other, &mut x, 1)?;
    assert_eq!(q.read(&x)?, [8, 1, 4, 6]);
    other.profile().map(drop)
}

fn code_of(outcome: &Result<()>) -> Option<i32> {
    if let Err(Error::Driver { code, .. }) = outcome { Some(*code) } else { None }
}

#[test]
fn a_failure_of_any_one_call_reaches_the_caller() {
    let (double, q) = Double::take();
    tour(&q).unwrap();
    let (alive, _) = (double.alive(), double.behave());
    tour(&q).unwrap();
    assert_eq!(double.alive(), alive, "the tour leaks");
    for number in 0..double.calls().len() {
        double.fail("", number..number + 1, DEVICE_NOT_AVAILABLE);
        let outcome = tour(&q);
        let failed = double.calls().get(number).copied();
        double.behave();
        let outcome = outcome.and(q.finish());
        // A look at an event is only a chance to retire it early.
        let is_harmless = outcome.is_ok() && matches!(failed, None | Some("clGetEventInfo"));
        assert!(is_harmless || code_of(&outcome) == Some(DEVICE_NOT_AVAILABLE), "{failed:?} gave {outcome:?}");
        tour(&q).unwrap();
    }
}

#[test]
fn a_lost_or_exhausted_device_is_an_error_and_never_a_wrong_result() {
    let (double, q) = Double::take();
    tour(&q).unwrap();
    double.behave();
    tour(&q).unwrap();
    for number in (0..double.calls().len() - 20).step_by(2) {
        double.fail("", number..usize::MAX, DEVICE_NOT_AVAILABLE);
        assert_eq!(code_of(&tour(&q).and(q.finish())), Some(DEVICE_NOT_AVAILABLE));
        // This one may be overcome by trying again.
        double.fail("", number..number + 1, OUT_OF_RESOURCES);
        let _ = (tour(&q), double.behave(), q.finish());
    }
}

#[test]
fn a_failed_wait_or_write_poisons_the_buffer() {
    let (double, q) = Double::take();
    let [mut launched, mut written, bystander] = [1, 2, 3].map(|value| q.upload(&[value]).unwrap());
    add.launch(&q, &mut launched, 1).unwrap();
    double.fail("clFinish", 0..1, DEVICE_NOT_AVAILABLE);
    assert!(q.finish().is_err());
    double.fail("clEnqueueWriteBuffer", 0..1, DEVICE_NOT_AVAILABLE);
    assert!(q.write(&mut written, &[0]).is_err());
    for buffer in [&launched, &launched, &written] {
        assert_eq!(code_of(&q.read(buffer).map(drop)), Some(DEVICE_NOT_AVAILABLE));
    }
    assert_eq!(code_of(&q.clear_poison(&mut written)), Some(DEVICE_NOT_AVAILABLE));
    assert_eq!(q.read(&bystander).unwrap(), [3]);
}

#[test]
fn a_call_whose_later_command_is_refused_poisons_its_output() {
    type Call = fn(&Queue, &mut Buffer<u32>) -> Result<()>;
    let calls: [(&str, Call); 3] = [
        ("clEnqueueNDRangeKernel", |q, out| cl_runtime::kernels::inclusive_sum(q, &q.zeros::<u32>(out.len())?, out)),
        ("clEnqueueCopyBuffer", |q, out| q.copy_ranges(&q.zeros(2)?, out, [(0..1, 0), (1..2, 5)])),
        ("clEnqueueCopyBuffer", |q, out| q.fill(&mut *out.view_as_mut()?, [1u32, 2, 3])),
    ];
    let (double, q) = Double::take();
    for (failing, call) in calls {
        let mut out = q.upload(&[7; 30_000]).unwrap();
        double.fail(failing, 1..2, DEVICE_NOT_AVAILABLE);
        assert_eq!(code_of(&call(&q, &mut out)), Some(DEVICE_NOT_AVAILABLE));
        assert_eq!(code_of(&q.read(&out).map(drop)), Some(DEVICE_NOT_AVAILABLE));
    }

    // A CPU runs the work-items past the last whole group of a large launch by a second command.
    let mut large = q.zeros((1 << 20) + 1).unwrap();
    double.fail("clEnqueueNDRangeKernel", 1..2, DEVICE_NOT_AVAILABLE);
    let launched = add.launch(&q, &mut large, 1);
    let is_cut = q.device().kind() == cl_runtime::DeviceKind::Cpu;
    assert_eq!((launched.is_err(), q.read(&large).is_err()), (is_cut, is_cut));
}

#[test]
fn another_queue_sees_a_fault_although_no_event_tells_its_state() {
    #[cl_kernel(grid = 1)]
    fn past_the_end(x: &mut [u32]) {
        x[x.len()] = 1;
    }
    let (double, q) = Double::take();
    let (other, mut x, mut copied) = (q.sibling().unwrap(), q.zeros(1).unwrap(), q.zeros(1).unwrap());
    past_the_end.launch(&q, &mut x).unwrap();
    double.fail("clGetEventInfo", 0..usize::MAX, OUT_OF_RESOURCES);
    other.copy(&x, &mut copied).unwrap();
    assert!(matches!(q.sibling().unwrap().read(&copied), Err(Error::Fault(_))));
}

#[test]
fn a_full_device_frees_idle_memory_and_then_names_the_sizes() {
    const MIB: usize = 1 << 20;
    let (double, q) = Double::take();
    let other = q.sibling().unwrap();
    double.set_memory(double.alive().1 + 3 * MIB);
    drop(other.zeros::<u8>(2 * MIB).unwrap());
    let _kept = q.zeros::<u8>(MIB + MIB / 2).unwrap();
    assert_eq!(other.pool_statistics().idle_bytes, 0);
    let text = q.zeros::<u32>(MIB / 2).unwrap_err().to_string();
    let memory = q.device().memory().unwrap();
    for part in
        ["524288 elements of 4 bytes", "buffers hold 15", &format!("of its {memory} bytes"), "ALLOCATION_FAILURE"]
    {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(q.read(&q.zeros::<u8>(1).unwrap()).unwrap(), [0]);
}

#[test]
fn a_steady_loop_and_a_cast_allocate_and_release_once() {
    let (double, q) = Double::take();
    let step = || add.launch(&q, &mut q.zeros::<u64>(9).unwrap().cast().unwrap(), 1).and_then(|()| q.finish()).unwrap();
    step();
    double.behave();
    (0..50).for_each(|_| step());
    q.trim().unwrap();
    let count = |name| double.calls().into_iter().filter(|call| *call == name).count();
    assert_eq!(
        ["clCreateBuffer", "clReleaseMemObject", "clEnqueueNDRangeKernel", "clFinish"].map(count),
        [0, 1, 50, 50]
    );
}

#[test]
fn a_failed_build_is_an_error_and_is_tried_again() {
    #[cl_kernel]
    fn set(x: &mut u32) {
        *x = 4;
    }
    let (double, q) = Double::take();
    let mut x = q.zeros(1).unwrap();
    for call in ["clCreateProgramWithSource", "clBuildProgram", "clCreateKernel", "clGetKernelWorkGroupInfo"] {
        let alive = double.alive();
        double.fail(call, 0..1, BUILD_PROGRAM_FAILURE);
        let text = set.launch(&q, &mut x).unwrap_err().to_string();
        assert!(text.contains(call) || text.contains("could not build kernel `set`"), "{text}");
        assert_eq!(double.alive(), alive);
    }
    assert_eq!(set.launch(&q, &mut x).and_then(|()| q.read(&x)).unwrap(), [4]);
}

#[test]
fn a_kernel_that_needs_f64_says_so() {
    #[cl_kernel]
    fn third(x: &mut f32) {
        *x = (f64::from(*x) / 3.0) as f32;
    }

    #[cl_kernel]
    fn double(x: &mut f32) {
        let double = x.abs().sqrt() as u64;
        if double > 9 {
            println!("a double {x}");
        }
        *x = double as f32;
    }
    let (_turn, q) = Double::take();
    let mut x = q.upload(&[4.0]).unwrap();
    let text = third.launch(&q, &mut x).unwrap_err().to_string();
    assert_eq!(
        (q.device().has_f64(), text),
        (false, format!("kernel `third` needs `f64`, which {} lacks", q.device().name()))
    );
    assert_eq!(double.launch(&q, &mut x).and_then(|()| q.read(&x)).unwrap(), [2.0]);
}

#[test]
fn large_transfers_go_through_pinned_chunks() {
    let (double, q) = Double::take();
    let elements = Vec::from_iter((0..5_000_003u32).map(|index| index.wrapping_mul(0x9e37_79b9)));
    let mut buffer = q.zeros(elements.len() + 2).unwrap();
    let write = |buffer: &mut Buffer<u32>| q.write(&mut buffer.view_mut(1..=elements.len()).unwrap(), &elements);
    double.fail("clEnqueueWriteBuffer", 3..4, DEVICE_NOT_AVAILABLE);
    assert!(write(&mut buffer).is_err() && q.read(&buffer).is_err());
    write(&mut buffer).unwrap();
    assert!(q.read(&buffer).unwrap() == [&[0], &elements[..], &[0]].concat());
}

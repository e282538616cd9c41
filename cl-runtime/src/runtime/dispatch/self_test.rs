//! A short test of a driver's compiler, for the mistakes that generated C cannot avoid.

use std::ffi::CStr;

use crate::driver::{CommandQueue, Context, Device, Outcome, Program};
use crate::error::{Error, Result};
use crate::runtime::cache;

const SOURCE: &str = include_str!("self_test.cl");
const OPTIONS: &CStr = c"-cl-std=CL1.2";

/// Refuses a device whose driver fails. A pass is kept in the kernel cache, under the driver's version.
pub fn check(device: &Device, context: &Context, queue: &CommandQueue) -> Result<()> {
    let key = cache::Key::new(device, OPTIONS, SOURCE);
    // The whole test suite passes on these two platforms, so their programs start without the test's build.
    if device.is_pocl() || device.platform() == "NVIDIA CUDA" || key.load().is_some() {
        return Ok(());
    }
    if !passes(context, queue)? {
        let driver = format!("{} {}", device.platform(), device.driver());
        return Err(Error::BadDriver { device: device.name.clone(), driver });
    }
    key.store(|| Some(b"passed".to_vec()));
    Ok(())
}

fn passes(context: &Context, queue: &CommandQueue) -> Outcome<bool> {
    let program = Program::from_source(context, SOURCE)?;
    program.build(OPTIONS)?;
    let (mut kernel, mut number) = (program.kernel(c"self_test")?, 100f32.to_ne_bytes());
    let memory = context.allocate(number.len())?;
    queue.write(&memory, 0, &number)?;
    // SAFETY: the kernel's one parameter is a buffer, of which it uses one number.
    unsafe {
        kernel.set_memory(0, Some(&memory))?;
        queue.launch(&kernel, "self_test", [1; 3], Some([1; 3]))?;
    }
    queue.read(&memory, 0, &mut number)?;
    Ok(f32::from_ne_bytes(number) == 107.0)
}

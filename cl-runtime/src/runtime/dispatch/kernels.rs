//! Having the driver build a kernel, or loading it from the disk cache.

use std::ffi::{CStr, CString};

use super::{DeviceContext, hopper};
use crate::compiler::emit::Program;
use crate::compiler::local_slices::LocalSlices;
use crate::driver::{self, Device, DeviceKind, Kernel};
use crate::error::{Error, Result};
use crate::runtime::cache;

/// A launch that a kernel's usual build cannot serve gets another, so that the usual one stays fast.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant {
    pub starts: Starts,
    /// Whether the grid passes 32 bits, where some drivers' `get_global_id` wraps.
    pub wide: bool,
    /// Whether no work-item lies past the grid. On a CPU, the test for that turns every load into a slower, masked one.
    pub exact: bool,
    /// The dimension that the driver is given as its first. `swapped_axes.cl` says why.
    pub first_axis: usize,
    pub local_slices: LocalSlices,
}

/// Where in their memory the buffers start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Starts {
    AtZero,
    /// At multiples of [`ALIGNED_BYTES`], which keeps wide loads.
    Aligned,
    Anywhere,
}

const ALIGNED_BYTES: usize = 16;

impl Starts {
    pub fn of(byte: usize) -> Self {
        match byte {
            0 => Self::AtZero,
            _ if byte.is_multiple_of(ALIGNED_BYTES) => Self::Aligned,
            _ => Self::Anywhere,
        }
    }

    /// What each start is a multiple of, in bytes. `None` if the kernel is not given the starts.
    pub(super) fn multiple(self) -> Option<usize> {
        match self {
            Self::AtZero => None,
            Self::Aligned => Some(ALIGNED_BYTES),
            Self::Anywhere => Some(1),
        }
    }
}

impl DeviceContext {
    /// `source` is the program's own, or an optimised form of it.
    pub(super) fn kernel(&self, program: &Program, source: &str, variant: Variant) -> Result<Kernel> {
        let _span = tracing::debug_span!("build", kernel = program.name).entered();
        let options = options(self.device, program, variant);
        let entry = CString::new(program.entry_point()).expect("an identifier has no NUL");
        let key = cache::Key::new(self.device, &options, source);
        let stored = key.load().map(|binary| {
            // SAFETY: the cache gives back only whole binaries, stored under this device, driver, options and source.
            let built = unsafe { driver::Program::from_binary(&self.driver, &binary) }?;
            built.build(&options).and_then(|()| built.kernel(&entry))
        });
        // A binary that the driver refuses is replaced.
        if let Some(Ok(kernel)) = stored {
            cache::count_load();
            return Ok(kernel);
        }
        let built = self.compile(program, source, &options)?;
        cache::count_build();
        key.store(|| built.binary().ok());
        Ok(built.kernel(&entry)?)
    }

    fn compile(&self, program: &Program, source: &str, options: &CStr) -> Result<driver::Program> {
        let refusal = |log| Error::Build { kernel: program.name, log };
        let build = |unbuilt: driver::Program| match unbuilt.build(options) {
            Ok(()) => Ok(unbuilt),
            Err(failure) => Err(unbuilt.log().map_or(failure.into(), refusal)),
        };
        let built = build(driver::Program::from_source(&self.driver, source)?)?;
        if !hopper::is_retargeted(self.device, program) {
            return Ok(built);
        }
        let ptx = hopper::retarget(&built.binary()?);
        let ptx = ptx.ok_or_else(|| refusal("the driver's binary is not PTX for sm_90".to_owned()))?;
        // SAFETY: it is the PTX that this driver has just made.
        build(unsafe { driver::Program::from_binary(&self.driver, &ptx) }?)
    }
}

fn options(device: &Device, program: &Program, variant: Variant) -> CString {
    let starts = variant.starts.multiple();
    let options = [
        (true, "-cl-std=CL1.2 -w"),
        (device.rounds_correctly && !program.fast_math, " -cl-fp32-correctly-rounded-divide-sqrt"),
        (program.fast_math, " -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations"),
        (device.kind == DeviceKind::Cpu, " -DCL_CPU"),
        (device.is_rusticl(), " -DCL_RUSTICL"),
        (starts.is_some(), &format!(" -DCL_STARTS={}", starts.unwrap_or(0))),
        (variant.wide, " -DCL_WIDE"),
        (variant.exact, " -DCL_EXACT_GRID"),
        (variant.first_axis > 0, &format!(" -DCL_FIRST_AXIS={}", variant.first_axis)),
        (variant.local_slices.bytes > 0, &variant.local_slices.options()),
        (device.compute_capability > 0, &format!(" -DCL_SM={}", device.compute_capability)),
        (hopper::is_retargeted(device, program), " -DCL_SM_90A"),
        (hopper::takes_maps(device, program), " -DCL_TILE_MAPS"),
    ];
    let options: String = options.into_iter().filter_map(|(wanted, option)| wanted.then_some(option)).collect();
    CString::new(options).expect("the options have no NUL")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::ir::{Function, Needs};

    #[test]
    fn a_build_error_holds_the_drivers_log() {
        static BROKEN: Program = Program {
            source: "__kernel void _kernel(void) { no_such_name; }",
            name: "broken",
            function: Function::NONE,
            fixed_group: None,
            needs: Needs::NOTHING,
            fast_math: false,
            local_bytes: 0,
            private_bytes: 0,
        };
        let queue = crate::Queue::auto().unwrap();
        let context = &queue.stream().expect("an OpenCL device").context;
        let text = context
            .kernel(
                &BROKEN,
                BROKEN.source,
                Variant {
                    starts: Starts::AtZero,
                    wide: false,
                    exact: false,
                    first_axis: 0,
                    local_slices: LocalSlices::default(),
                },
            )
            .err()
            .unwrap()
            .to_string();
        assert!(text.contains("kernel `broken`") && text.contains("no_such_name"), "{text}");
    }
}

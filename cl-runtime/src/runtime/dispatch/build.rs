//! One build of a kernel: its C, and what the numbers in its faults mean.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::kernels::Variant;
use crate::compiler::emit::{FaultTable, Program, Record, support};
use crate::compiler::opt::Optimised;
use crate::driver::Device;
use crate::error::Fault;

/// The OpenCL C that a launch has run, from [`Queue::last_build`](crate::Queue::last_build).
#[derive(Clone)]
pub struct Build(Arc<Inner>);

struct Inner {
    kernel: &'static str,
    source: Cow<'static, str>,
    faults: FaultTable,
    /// `None` if it is not optimised.
    checks: Option<Vec<Check>>,
    private_bytes: usize,
}

/// A check that the optimiser could not prove needless. It prints as `file:line: message`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Check {
    /// The Rust file.
    pub file: &'static str,
    /// The line in it.
    pub line: u32,
    /// What a fault would say, with `_` for each number.
    pub message: String,
}

fn for_driver(source: Cow<'static, str>, variant: Variant, device: &Device) -> Cow<'static, str> {
    // These stand in for functions of the driver's library, which a user's inline C may call too.
    let lacks =
        |calls: &[&str]| device.is_rusticl() && !device.has_fma() && calls.iter().any(|call| source.contains(call));
    let preludes = [
        (variant.first_axis > 0, support::SWAPPED_AXES),
        (lacks(&["fma("]), support::SOFT_FMA),
        (lacks(&["sin(", "cos(", "tan("]), support::SOFT_SINE),
    ];
    preludes.into_iter().filter(|(wanted, _)| *wanted).fold(source, |source, (_, text)| [text, &source].concat().into())
}

impl Build {
    pub(super) fn unoptimised(program: &Program, variant: Variant, device: &Device) -> Self {
        Self(Arc::new(Inner {
            kernel: program.name,
            source: for_driver(program.source.into(), variant, device),
            faults: program.fault_table(),
            checks: None,
            private_bytes: program.private_bytes,
        }))
    }

    pub(super) fn optimised(program: &Program, variant: Variant, device: &Device, optimised: Optimised) -> Self {
        let Optimised { source, faults, checks, private_bytes, .. } = optimised;
        let checks = checks.into_iter().map(|(file, line, message)| Check { file, line, message: message.join("_") });
        Self(Arc::new(Inner {
            kernel: program.name,
            source: for_driver(source.into(), variant, device),
            faults,
            checks: Some(checks.collect()),
            private_bytes,
        }))
    }

    /// The kernel's name.
    pub fn kernel(&self) -> &'static str {
        self.0.kernel
    }

    /// The whole program, as the driver got it.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The checks that have stayed, by file and line. `None` if the build is the kernel's `SOURCE`, which has them all.
    pub fn checks(&self) -> Option<&[Check]> {
        self.0.checks.as_deref()
    }

    /// The size of a work-item's variables in memory.
    pub(crate) fn private_bytes(&self) -> usize {
        self.0.private_bytes
    }

    pub(super) fn fault(&self, record: Record) -> Fault {
        let (file, line, message) = self.0.faults.describe(record);
        Fault { kernel: self.0.kernel, file: file.to_owned(), line, message }
    }
}

impl fmt::Debug for Build {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Build of `{}` in {} lines", self.kernel(), self.source().lines().count())
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Queue, opencl};

    #[test]
    fn the_multiply_add_in_integers_has_rusts_bits() {
        const KERNEL: &str = "__kernel void fuse(__global const float* x, __global float* out) {
            out[get_global_id(0)] = fma(x[3 * get_global_id(0)], x[3 * get_global_id(0) + 1], x[3 * get_global_id(0) + 2]);
        }";
        let edges =
            [0.0, 1e-45, 3e-39, f32::MIN_POSITIVE, 1e-23, 0.5, 1.0, 3.0, 2e19, f32::MAX, f32::INFINITY, f32::NAN];
        let edges = edges.iter().flat_map(|edge| [*edge, -edge]);
        let pairs = edges.clone().flat_map(|a| edges.clone().map(move |b| (a, b)));
        let mut inputs = Vec::from_iter(pairs.flat_map(|(a, b)| edges.clone().map(move |c| [a, b, c])));
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            // Short digits give ties.
            let mask = u32::MAX << rng.u32(..23);
            let [a, b, c] = [(); 3].map(|()| f32::from_bits(rng.u32(..) & mask));
            inputs.extend([
                [a, b, c],
                [a, b, -(a * b)],
                [a, b, a * b * (rng.f32() - 0.5) * 2f32.powi(rng.i32(-40..40))],
            ]);
        }
        let q = Queue::auto().unwrap();
        let program = opencl::Program::from_source(&q, &[support::SOFT_FMA, KERNEL].concat(), "").unwrap();
        let (x, mut out) = (q.upload(inputs.as_flattened()).unwrap(), q.zeros::<f32>(inputs.len()).unwrap());
        // SAFETY: the buffers have three numbers and one for each work-item.
        unsafe { program.kernel("fuse").unwrap().arg(&x).arg(&mut out).launch(&q, inputs.len()) }.unwrap();
        for ([a, b, c], found) in inputs.into_iter().zip(q.read(&out).unwrap()) {
            assert_eq!(format!("{found:e}"), format!("{:e}", a.mul_add(b, c)), "{a:e} * {b:e} + {c:e}");
        }
    }

    #[test]
    fn the_sines_without_fma_are_as_close_as_opencl_asks() {
        const KERNEL: &str = "__kernel void turn(__global const float* x, __global float* out) {
            float angle = x[get_global_id(0)];
            vstore3((float3)(sin(angle), cos(angle), tan(angle)), get_global_id(0), out);
        }";
        let mut rng = fastrand::Rng::with_seed(1);
        // Of all floats, the last lies nearest to a multiple of a quarter turn.
        let mut inputs = vec![0.0, -0.0, f32::MAX, f32::INFINITY, f32::NAN, 16_367_173.0 * 2f32.powi(72)];
        inputs.extend((-500..500).map(|quarters| quarters as f32 * std::f32::consts::FRAC_PI_2));
        inputs.extend((0..20_000).map(|_| f32::from_bits(rng.u32(..))).filter(|x| x.is_normal()));
        let q = Queue::auto().unwrap();
        let program = opencl::Program::from_source(&q, &[support::SOFT_SINE, KERNEL].concat(), "").unwrap();
        let (x, mut out) = (q.upload(&inputs).unwrap(), q.zeros::<[f32; 3]>(inputs.len()).unwrap());
        let mut floats = out.view_as_mut::<f32>().unwrap();
        // SAFETY: the buffers have one number and three for each work-item.
        unsafe { program.kernel("turn").unwrap().arg(&x).arg(&mut *floats).launch(&q, inputs.len()) }.unwrap();
        drop(floats);
        for (x, found) in inputs.into_iter().map(f64::from).zip(q.read(&out).unwrap()) {
            for (found, exact) in found.map(f64::from).into_iter().zip([x.sin(), x.cos(), x.tan()]) {
                let is_close = (found - exact).abs() <= 4.0 * f64::from(f32::EPSILON) * exact.abs();
                let is_right = is_close && found.is_sign_negative() == exact.is_sign_negative();
                assert!(is_right || found.is_nan() && exact.is_nan(), "{found:e} for {exact:e}, at {x:e}");
            }
        }
    }
}

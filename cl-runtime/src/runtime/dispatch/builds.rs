//! The builds of each kernel on a context, and which of them a launch takes.
//!
//! An optimised build is right only where its guard holds. A launch that no guard lets through gets a new build, until
//! the kernel has [`MAX_SPECIALISED`]. After that it gets the general build, which keeps its checks, unless it is repeated
//! often enough to repay one more.

use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::FxHashMap;

use super::DeviceContext;
use super::build::Build;
use super::kernels::Variant;
use super::needs;
use crate::compiler::emit::Program;
use crate::compiler::ir::Needs;
use crate::compiler::opt::{self, Driver, Guard, Input, Inputs, Target, Unsupported, Verdict};
use crate::driver::{DeviceKind, Kernel};
use crate::error::Result;
use crate::sync::lock;

/// The most builds that the driver makes of one variant of a kernel, beside the general one.
const MAX_SPECIALISED: usize = 4;
/// The same for a launch that has taken the general build [`REPEATS`] times.
const MAX_FOR_REPEATED: usize = 8;
const REPEATS: usize = 16;
/// The most runs of the optimiser for them. Two guards can lead to the same C, which is built once.
const MAX_GUARDS: usize = 16;
/// The most launches whose choice is remembered.
const MAX_REMEMBERED: usize = 256;

/// What `CL_OPTIMISE` asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    On,
    Off,
    Trace,
}

static MODE: LazyLock<std::result::Result<Mode, String>> =
    LazyLock::new(|| match &*std::env::var_os("CL_OPTIMISE").unwrap_or_default().to_string_lossy() {
        "" | "on" => Ok(Mode::On),
        "off" => Ok(Mode::Off),
        "trace" => Ok(Mode::Trace),
        other => Err(format!("`CL_OPTIMISE` is `{other}`, but must be `on`, `off` or `trace`")),
    });

#[derive(Clone)]
pub struct Built {
    pub build: Build,
    /// A kernel holds its arguments, so one thread at a time sets them and enqueues it.
    pub kernel: Arc<Mutex<Kernel>>,
    pub max_group_size: usize,
}

/// All that a program's text depends on, the variant, and the arguments that the kernel is specialised on.
type Key = (u64, bool, Option<[usize; 3]>, Variant, Vec<(usize, Vec<u8>)>);

/// Each family has a lock of its own, so that one build does not hold up another.
#[derive(Default)]
pub struct Builds(Mutex<FxHashMap<Key, Arc<Mutex<Family>>>>);

#[derive(Default)]
struct Family {
    specialised: Vec<(Guard, Built)>,
    /// How many different builds those are.
    sources: usize,
    general: Option<Built>,
    is_unoptimised: bool,
    /// All that the guards read, with the size of each, and for each list of their values the choice and its launches.
    inputs: Vec<(Input, usize)>,
    chosen: FxHashMap<Vec<u64>, (Built, usize)>,
    values: Vec<u64>,
}

impl DeviceContext {
    /// A build that is right for the launch.
    pub fn build_for(&self, program: &'static Program, variant: Variant, launch: &dyn Inputs) -> Result<Built> {
        let key = (program.function.id, program.fast_math, program.fixed_group, variant, launch.constants());
        let family = lock(&self.builds.0).entry(key).or_default().clone();
        let family = &mut *lock(&family);
        family.values.clear();
        family.values.extend(family.inputs.iter().map(|(input, size)| launch.bits(*input, *size)));
        let mut max_builds = MAX_SPECIALISED;
        if let Some((built, launches)) = family.chosen.get_mut(&family.values) {
            let is_general = |general: &Built| Arc::ptr_eq(&general.kernel, &built.kernel);
            *launches += 1;
            if *launches <= REPEATS || !family.general.as_ref().is_some_and(is_general) {
                return Ok(built.clone());
            }
            max_builds = MAX_FOR_REPEATED;
        }
        let guards = family.specialised.len();
        let built = self.choose(family, program, variant, launch, max_builds)?;
        if family.specialised.len() > guards || family.chosen.len() == MAX_REMEMBERED {
            family.chosen.clear();
        } else {
            family.chosen.insert(family.values.clone(), (built.clone(), 1));
        }
        Ok(built)
    }

    fn choose(
        &self,
        family: &mut Family,
        program: &'static Program,
        variant: Variant,
        launch: &dyn Inputs,
        max_builds: usize,
    ) -> Result<Built> {
        let mode = MODE.clone().map_err(|reason| crate::Error::invalid_argument(program.name, reason))?;
        family.is_unoptimised |= mode == Mode::Off;
        let may_specialise =
            !family.is_unoptimised && family.sources < max_builds && family.specialised.len() < MAX_GUARDS;
        let verdicts = family.specialised.iter().map(|(guard, built)| (guard.verdict(launch), built));
        // Of equals the first, since a later build was made for a launch that this one could not serve.
        match verdicts.rev().max_by_key(|(verdict, _)| *verdict) {
            Some((Verdict::Suited, built)) => return Ok(built.clone()),
            Some((Verdict::Improvable, built)) if !may_specialise => return Ok(built.clone()),
            _ => {}
        }
        if let Some(general) = family.general.as_ref().filter(|_| !may_specialise) {
            return Ok(general.clone());
        }
        let outcome = if family.is_unoptimised {
            Ok((Guard::default(), None))
        } else {
            let _span = tracing::debug_span!("optimise", kernel = program.name).entered();
            opt::optimise(program, &self.target(variant, mode), launch, may_specialise)
        };
        let (guard, build) = match outcome {
            Ok((guard, Some(optimised))) => {
                // A `double` can be in the C without a word of the library's.
                let of_source = if program.needs.any_of(Needs::F64) { Needs::F64 } else { Needs::NOTHING };
                needs::check(program, variant, optimised.needs.and(of_source), self.device)?;
                (guard, Build::optimised(program, variant, self.device, optimised))
            }
            Ok((guard, None)) => {
                needs::check(program, variant, program.needs, self.device)?;
                (guard, Build::unoptimised(program, variant, self.device))
            }
            Err(Unsupported(reason)) if program.shares_memory() => {
                let reason = format!(
                    "the optimiser, which protects shared memory from races, cannot take it: {reason}. Write that part \
                     another way, or set `CL_OPTIMISE=off` to run it unprotected"
                );
                return Err(crate::Error::invalid_argument(program.name, reason));
            }
            Err(Unsupported(reason)) => {
                tracing::warn!(kernel = program.name, reason, "a kernel runs without the optimiser");
                if mode == Mode::Trace {
                    eprintln!("-- `{}` is not optimised: {reason}", program.name);
                }
                family.is_unoptimised = true;
                return self.choose(family, program, variant, launch, max_builds);
            }
        };
        let same =
            family.specialised.iter().map(|(_, built)| built).find(|built| built.build.source() == build.source());
        let (is_new, built) = (same.is_none(), same.cloned().map_or_else(|| self.built(program, variant, build), Ok)?);
        if !may_specialise {
            return Ok(family.general.insert(built).clone());
        }
        for input in guard.inputs() {
            if !family.inputs.contains(&input) {
                family.inputs.push(input);
            }
        }
        family.sources += usize::from(is_new);
        family.specialised.push((guard, built.clone()));
        Ok(built)
    }

    fn built(&self, program: &Program, variant: Variant, build: Build) -> Result<Built> {
        let kernel = self.kernel(program, build.source(), variant)?;
        Ok(Built { build, max_group_size: kernel.max_group_size, kernel: Arc::new(Mutex::new(kernel)) })
    }

    fn target(&self, variant: Variant, mode: Mode) -> Target {
        Target {
            is_cpu: self.device.kind == DeviceKind::Cpu,
            barriers_skip_the_ended: self.device.compute_capability > 0,
            driver: match self.device.is_pocl() {
                true if self.device.driver().starts_with("3.") => Driver::Pocl3,
                true if self.device.driver().starts_with("5.") => Driver::Pocl5,
                true => Driver::NewerPocl,
                false if self.device.compute_capability > 0 => Driver::Nvidia,
                false if self.device.has_extension("cl_intel_vec_len_hint") => Driver::IntelCpu,
                false if self.device.is_rusticl() && self.device.kind == DeviceKind::Cpu => Driver::Llvmpipe,
                false => Driver::Other,
            },
            max_group: self.device.max_group_size(),
            starts: variant.starts.multiple(),
            local_slices: variant.local_slices,
            is_wide: variant.wide,
            is_exact: variant.exact,
            traces: mode == Mode::Trace,
        }
    }
}

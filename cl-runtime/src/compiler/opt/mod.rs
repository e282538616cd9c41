//! The optimiser. At a kernel's first launch it makes faster C from the IR that `SOURCE` was printed from.
//!
//! ```text
//! IR --translate--> SSA form --passes, with the help of bounds--> SSA form --print--> OpenCL C
//! ```
//!
//! The C takes the same parameters as `SOURCE`, and reports faults in the same way. It is right only for launches that
//! its [`Guard`] lets through. docs/architecture.md follows a kernel through all of this.

mod bounds;
mod passes;
mod print;
mod races;
#[cfg(test)]
mod snapshots;
mod ssa;
mod translate;
mod updates;

use std::fmt::Display;
use std::time::Instant;

pub use bounds::{Guard, Inputs, Verdict};
pub use races::{RaceFinder, overwrites};
pub use ssa::Input;

use bounds::{Prover, Question};
use rustc_hash::FxHashSet;
use ssa::{Instruction, Kernel, Kind, any, count, visit};

use super::emit::{FaultTable, Program};
use super::ir::{Message, Needs};
use super::local_slices::LocalSlices;

/// The most rounds of `to_values`. One gets a reference deeper into what closures have captured, or an iterator deeper.
const ROUNDS: usize = 40;
/// The most times that helpers are inlined after all, and the most statements of a kernel for which that is done.
const INLINING_ROUNDS: usize = 3;
const INLINING_STATEMENTS: usize = 20_000;
/// The stack of the optimiser's thread. Its walks are as deep as helpers and blocks are nested.
const STACK_BYTES: usize = 256 << 20;

/// The drivers whose faults are worked around.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    /// It needs [`passes::isolate_barrier_branches`], and some variables that are `volatile`.
    Pocl3,
    /// It crashes on one in a hundred random kernels with branches around barriers, and gets a few wrong. It is right on
    /// their `SOURCE`.
    Pocl5,
    /// PoCL 7 may also move a load past a barrier to where its value is used, and gets a conditional barrier wrong even
    /// if no other branch is near.
    NewerPocl,
    /// It gets some loops wrong unless their comparisons are hidden from it.
    Nvidia,
    /// Intel's CPU runtime, which needs some counters that are `volatile`, and some kernels not vectorised.
    IntelCpu,
    /// Mesa on a CPU. It loads from an address that is the same for all work-items even where none of them gets to the
    /// load, as after a failed check. So no address may look the same for all. It also confuses the many exits that
    /// checks give a loop, so a work-item goes on after a fault.
    Llvmpipe,
    Other,
}

impl Driver {
    fn is_pocl(self) -> bool {
        matches!(self, Self::Pocl3 | Self::Pocl5 | Self::NewerPocl)
    }
}

/// What a build is for, apart from the kernel.
#[derive(Clone, Copy)]
pub struct Target {
    pub is_cpu: bool,
    /// Whether a barrier does not wait for work-items that have ended, as on NVIDIA's GPUs.
    pub barriers_skip_the_ended: bool,
    pub driver: Driver,
    /// The most work-items in a group.
    pub max_group: usize,
    /// What the start of each buffer is a multiple of, in bytes. `None` if all start at 0.
    pub starts: Option<usize>,
    pub local_slices: LocalSlices,
    /// Whether an id may pass 31 bits.
    pub is_wide: bool,
    /// Whether no work-item lies past the grid.
    pub is_exact: bool,
    /// Whether to print the kernel after each step, on stderr.
    pub traces: bool,
}

pub struct Optimised {
    pub source: String,
    pub faults: FaultTable,
    /// The checks that have stayed: the file, the line and the message of each.
    pub checks: Vec<(&'static str, u32, Message)>,
    /// The size of the variables that are in memory.
    pub private_bytes: usize,
    pub needs: Needs,
}

/// Why a kernel cannot be optimised. It runs as `SOURCE` then, unless its work-items share memory.
#[derive(Clone, Copy, Debug)]
pub struct Unsupported(pub &'static str);

type Result<T> = std::result::Result<T, Unsupported>;

/// Makes a build that suits `launch`. Unless it `specialises`, the build suits every launch, and so keeps most checks.
/// `None` stands for `SOURCE`, where the driver needs that and the guard rules out the races that it would not survive.
pub fn optimise(
    program: &Program,
    target: &Target,
    launch: &dyn Inputs,
    specialises: bool,
) -> Result<(Guard, Option<Optimised>)> {
    on_large_stack(|| run(program, target, &launch.constants(), Prover::new(launch, specialises, target, program)))
}

fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("cl-optimiser".into()).stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, work).map_err(|_| Unsupported("no thread could be started"))?;
        thread.join().unwrap_or(Err(Unsupported("the optimiser has panicked")))
    })
}

/// Prints the kernel after each step, if that is asked for. The times leave out the printing.
struct Trace {
    kernel: Option<&'static str>,
    started: Instant,
}

impl Trace {
    fn of(program: &Program, target: &Target) -> Self {
        Self { kernel: target.traces.then_some(program.name), started: Instant::now() }
    }

    fn after<T: Display>(&mut self, step: &str, result: T) -> T {
        if let Some(kernel) = self.kernel {
            let time = self.started.elapsed();
            let text = format!("-- `{kernel}` {step}, after {time:.1?}\n{result}");
            eprintln!("{text}");
            self.started = Instant::now() - time;
        }
        result
    }
}

fn run(
    program: &Program,
    target: &Target,
    constants: &[(usize, Vec<u8>)],
    mut prover: Prover,
) -> Result<(Guard, Option<Optimised>)> {
    let trace = &mut Trace::of(program, target);
    let (mut kernel, outlined) = inlined(program, target, constants, trace)?;
    kernel = without_needless_checks(kernel, &mut prover, target, trace);
    let (protected, has_atomic_updates) = passes::protect_updates(kernel, &mut prover);
    kernel = if has_atomic_updates {
        trace.after("with atomic updates", ssa::rewrite(protected, &mut ()))
    } else {
        protected
    };
    let (versioned, has_changed) = passes::version_loops(kernel);
    kernel = if has_changed { without_needless_checks(versioned, &mut prover, target, trace) } else { versioned };
    let (speculated, has_changed) =
        if target.is_cpu { (kernel, false) } else { passes::speculate(kernel, &mut prover) };
    kernel = if has_changed { to_values(speculated, target, trace) } else { speculated };
    kernel = with_faults_handled(kernel, &mut prover, program, target);
    kernel = trace.after("with faults handled", passes::trim_zeroing(kernel, program.fixed_group));

    let findings = prover.analyse(&kernel, Question::Widths);
    kernel = trace.after("narrowed", passes::widen_accesses(passes::narrow(kernel, &findings), target));
    let needs_protection = || has_atomic_updates || print::has_racing_indices(&kernel);
    if target.driver == Driver::Pocl5 && passes::has_barrier_branches(&kernel) && !needs_protection() {
        return Ok((prover.into_guard(), None));
    }
    if target.driver.is_pocl() {
        kernel = passes::isolate_barrier_branches(passes::unroll_small_sums(kernel), target.driver != Driver::Pocl3);
    }

    let overhangs = [0, 1, 2].map(|dimension| !target.is_exact && (dimension == 0 || !prover.is_flat_along(dimension)));
    let optimised = print::print(&kernel, program, target, &Vec::from_iter(outlined), overhangs)?;
    trace.after("as C", &optimised.source);
    Ok((prover.into_guard(), Some(optimised)))
}

/// The kernel in plain values and accesses, and the ids of the helpers that have stayed functions.
fn inlined(
    program: &Program,
    target: &Target,
    constants: &[(usize, Vec<u8>)],
    trace: &mut Trace,
) -> Result<(Kernel, FxHashSet<u64>)> {
    let mut outlined = translate::outlined_helpers(program.function);
    // A function in C would look for the buffers of readers where only `SOURCE` keeps them.
    outlined.retain(|_| program.function.readers() == 0);
    for round in 0.. {
        let mut kernel =
            trace.after("inlined", translate::translate(program, &target.local_slices, &outlined, constants)?);
        kernel = passes::dispatch(to_values(kernel, target, trace))?;
        // What keeps races in check cannot see into a function, so one that is given shared memory is inlined after all.
        let before = outlined.len();
        if round < INLINING_ROUNDS && count(&kernel.code.body) < INLINING_STATEMENTS {
            visit(&kernel.code.body, &mut |inner| match &inner.kind {
                Kind::Call(call) if kernel.shared_base(inner).is_some() => drop(outlined.remove(&call.function.id)),
                _ => {}
            });
        }
        if outlined.len() == before {
            let kernel = trace.after("with arrays lowered", passes::lower_arrays(kernel));
            return Ok((to_values(kernel, target, trace), outlined));
        }
    }
    unreachable!("the last round inlines nothing")
}

/// Promotes variables, threads jumps and unrolls loops, for as long as one lets another do more.
fn to_values(mut kernel: Kernel, target: &Target, trace: &mut Trace) -> Kernel {
    type Step<'a> = (&'a str, &'a dyn Fn(Kernel) -> (Kernel, bool));
    let steps: [Step; 3] = [
        ("promoted", &passes::promote),
        ("threaded", &passes::thread_jumps),
        ("unrolled", &|kernel| passes::unroll(kernel, target)),
    ];
    'rounds: for _ in 0..ROUNDS {
        for (name, pass) in steps {
            let has_changed;
            (kernel, has_changed) = pass(kernel);
            if has_changed {
                kernel = trace.after(name, kernel);
                continue 'rounds;
            }
        }
        break;
    }
    kernel
}

fn without_needless_checks(kernel: Kernel, prover: &mut Prover, target: &Target, trace: &mut Trace) -> Kernel {
    if !any(&kernel.code.body, &|inner| inner.may_fault() || matches!(inner.kind, Kind::If)) {
        return kernel;
    }
    let findings = prover.analyse(&kernel, Question::Checks);
    to_values(trace.after("without proved checks", passes::remove_checks(kernel, &findings)), target, trace)
}

/// Decides what a failed check does, and which votes are still needed.
fn with_faults_handled(kernel: Kernel, prover: &mut Prover, program: &Program, target: &Target) -> Kernel {
    let may_fault = |kernel: &Kernel| any(&kernel.code.body, &Instruction::may_fault);
    // Tensor cores need every work-item of a warp.
    let uses_tensor_cores = target.barriers_skip_the_ended && program.needs.any_of(Needs::MATRICES);
    let has_collectives = any(&kernel.code.body, &Instruction::is_collective);
    let can_end_alone =
        target.barriers_skip_the_ended && !uses_tensor_cores || !has_collectives && target.driver != Driver::Llvmpipe;
    let mut with_limits = |kernel: Kernel| {
        let is_limited = |inner: &Instruction| kernel.defers_faults || any(&inner.body, &Instruction::is_collective);
        if !may_fault(&kernel)
            || !any(&kernel.code.body, &|inner| matches!(inner.kind, Kind::Loop(..)) && is_limited(inner))
        {
            return kernel;
        }
        let findings = prover.analyse(&kernel, Question::Passes);
        passes::limit_loops(kernel, &findings, !uses_tensor_cores)
    };
    if can_end_alone || !passes::may_fault_without_needless_votes(&kernel) {
        return with_limits(passes::remove_votes(kernel));
    }
    passes::remove_votes(with_limits(passes::defer_faults(kernel)))
}

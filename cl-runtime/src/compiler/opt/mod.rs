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
#[cfg(test)]
mod snapshots;
mod ssa;
mod translate;

use std::cell::Cell;
use std::fmt::Display;
use std::time::Instant;

pub use bounds::{Guard, Inputs, Verdict};
pub use ssa::Input;

use bounds::{Prover, Question};
use ssa::{Instruction, Kernel, any, rewrite};

use super::emit::{FaultTable, Program};
use super::ir::{Message, Needs};

/// The most rounds of promoting and unrolling. Each gets one reference deeper into what closures have captured.
const ROUNDS: usize = 24;
/// The stack of the optimiser's thread. Its walks are as deep as helpers and blocks are nested.
const STACK_BYTES: usize = 256 << 20;

/// What a build is for, apart from the kernel.
#[derive(Clone, Copy)]
pub struct Target {
    pub is_cpu: bool,
    /// Whether a barrier does not wait for work-items that have ended, as on NVIDIA's GPUs.
    pub barriers_skip_the_ended: bool,
    /// The most work-items in a group.
    pub max_group: usize,
    /// What the start of each buffer is a multiple of, in bytes. `None` if all start at 0.
    pub starts: Option<usize>,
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
}

/// Why a kernel cannot be optimised. It runs as `SOURCE` then.
#[derive(Clone, Copy, Debug)]
pub struct Unsupported(pub &'static str);

type Result<T> = std::result::Result<T, Unsupported>;

/// Makes a build that suits `launch`. Unless it `specialises`, the build suits every launch, and so keeps most checks.
pub fn optimise(
    program: &Program,
    target: &Target,
    launch: &dyn Inputs,
    specialises: bool,
) -> Result<(Guard, Optimised)> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("cl-optimiser".into()).stack_size(STACK_BYTES);
        let thread =
            thread.spawn_scoped(scope, || run(program, target, Prover::new(launch, specialises, target, program)));
        thread
            .map_err(|_| Unsupported("no thread could be started"))?
            .join()
            .unwrap_or(Err(Unsupported("the optimiser has panicked")))
    })
}

fn run(program: &Program, target: &Target, mut prover: Prover) -> Result<(Guard, Optimised)> {
    // The time that printing takes is left out.
    let started = Cell::new(Instant::now());
    let trace = |step: &str, text: &dyn Display| {
        if target.traces {
            let time = started.get().elapsed();
            let text = format!("-- `{}` {step}, after {time:.1?}\n{text}", program.name);
            eprintln!("{text}");
            started.set(Instant::now() - time);
        }
    };
    let traced = |step: &str, kernel: Kernel| {
        trace(step, &kernel);
        kernel
    };
    let outlined = translate::outlined_helpers(program.function);
    let mut kernel = traced("inlined", translate::translate(program, &outlined)?);
    kernel = passes::dispatch(to_values(kernel, target))?;
    kernel = traced("as values", to_values(passes::lower_arrays(kernel), target));

    let findings = prover.analyse(&kernel, Question::Checks);
    kernel = passes::remove_checks(kernel, &findings);
    kernel = traced("without proved checks", to_values(rewrite(kernel, &mut ()), target));

    kernel = with_faults_handled(kernel, program, target);
    kernel = passes::trim_zeroing(kernel, program.fixed_group);
    let findings = prover.analyse(&kernel, Question::Widths);
    kernel = traced("narrowed", passes::widen_accesses(passes::narrow(kernel, &findings), target));

    let overhangs = [0, 1, 2].map(|dimension| !target.is_exact && (dimension == 0 || !prover.is_flat_along(dimension)));
    let optimised = print::print(&kernel, program, target, &Vec::from_iter(outlined), overhangs)?;
    trace("as C", &optimised.source);
    Ok((prover.into_guard(), optimised))
}

/// Promotes variables and unrolls loops, for as long as one lets the other do more.
fn to_values(mut kernel: Kernel, target: &Target) -> Kernel {
    for _ in 0..ROUNDS {
        let mut has_changed;
        (kernel, has_changed) = passes::promote(kernel);
        if !has_changed {
            (kernel, has_changed) = passes::unroll(kernel, target);
        }
        if !has_changed {
            break;
        }
    }
    kernel
}

/// Decides what a failed check does, and which votes are still needed.
fn with_faults_handled(kernel: Kernel, program: &Program, target: &Target) -> Kernel {
    let may_fault = |kernel: &Kernel| any(&kernel.code.body, &Instruction::may_fault);
    // Tensor cores need every work-item of a warp.
    let can_end_alone = target.barriers_skip_the_ended && !program.needs.any_of(Needs::MATRICES)
        || !any(&kernel.code.body, &Instruction::is_collective);
    if can_end_alone || !passes::may_fault_without_needless_votes(&kernel) {
        let kernel = passes::remove_votes(kernel);
        return if may_fault(&kernel) { passes::limit_loops(kernel) } else { kernel };
    }
    passes::remove_votes(passes::limit_loops(passes::defer_faults(kernel)))
}

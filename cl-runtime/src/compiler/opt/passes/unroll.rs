//! Unrolls loops whose number of passes is a constant.
//!
//! A driver unrolls too, but later. Done here, it lets a private array become values, a table's entries become
//! constants, and the bounds see each pass for itself. On a CPU it also lets the driver vectorise across work-items,
//! which it does only for a kernel without loops.
//!
//! A loop with an `#[unroll]` hint is left to the driver, with a pragma. The driver then simplifies the loop before it
//! unrolls it, which is what GEMM and GEMV are tuned to. The exception is a loop over a few *stages*, with barriers between
//! them and their settings in an array: only once it is unrolled do those become constants.

use rustc_hash::FxHashMap;

use super::counted::Counted;
use super::simulation::passes;
use crate::compiler::ir::Unroll;
use crate::compiler::opt::ssa::{
    Code, Copier, Instruction, Kernel, Kind, Op, Pass, Space, Statement, Value, any, count, rewrite, visit,
};
use crate::compiler::opt::{Driver, Target};

/// The most passes that are unrolled: of any loop, and of one over stages.
const PASSES: usize = 128;
const STAGES: usize = 8;
/// The most statements that a loop may become: any loop, one that indexes a private array, and one on a CPU.
const SMALL: usize = 160;
/// A driver cannot count a window's passes, and so would not unroll it as it would the same loop from 0.
const WINDOW: usize = 768;
const INDEXING: usize = 4096;
const ON_CPU: usize = 2048;
/// A kernel with more statements grows no further.
const KERNEL: usize = 16_000;
/// The guess at a loop's passes, where they are unknown.
const UNKNOWN_PASSES: usize = 2;

struct Unrolling<'t> {
    target: &'t Target,
    statements: usize,
    /// Whether a loop that stays holds what is being copied.
    is_in_loop: bool,
    has_changed: bool,
    /// The test of a window's loop, and whether it leaves the loop in the pass that is about to be copied.
    decided: Vec<(usize, bool)>,
}

/// Also says whether any loop was unrolled, or the copy has come out shorter.
pub fn unroll(kernel: Kernel, target: &Target) -> (Kernel, bool) {
    let statements = count(&kernel.code.body);
    let mut pass = Unrolling { target, statements, is_in_loop: false, has_changed: false, decided: Vec::new() };
    let kernel = rewrite(kernel, &mut pass);
    let has_loops = any(&kernel.code.body, &|inner| matches!(inner.kind, Kind::Loop(..)));
    let has_changed = pass.has_changed || has_loops && count(&kernel.code.body) < statements;
    (kernel, has_changed)
}

/// The statements of a region once its loops are unrolled, and whether all of them can be.
fn unrolled_size(code: &Code, region: &[Statement], outer: &dyn Fn(Value) -> Option<u64>) -> (usize, bool) {
    let (mut size, mut is_flat) = (region.len(), true);
    for inner in region.iter().filter_map(Statement::instruction) {
        let (inner_size, is_inner_flat) = unrolled_size(code, &inner.body, outer);
        let passes = if let Kind::Loop(..) = inner.kind { passes(code, inner, PASSES, outer) } else { Some(1) };
        size = size.saturating_add(inner_size.saturating_mul(passes.unwrap_or(UNKNOWN_PASSES)));
        is_flat &= is_inner_flat && passes.is_some() && !matches!(inner.kind, Kind::Loop(_, Some(_)));
    }
    (size, is_flat)
}

/// Whether an index into a private array or a table is made of the loop's parameters and of constants.
fn indexes_by_counter(copier: &Copier, repeat: &Instruction) -> bool {
    let code = copier.old;
    let mut counters = repeat.results.clone();
    let mut offsets = Vec::new();
    visit(&repeat.body, &mut |inner| {
        if let Kind::Loop(..) = inner.kind {
            counters.extend(&inner.results);
        } else if code.accessed(inner).is_some() {
            let space = code.base(inner.operands[0]).map(|base| copier.new.kernel.objects[base.object()].space());
            offsets.extend(matches!(space, Some(Space::Private | Space::Constant) | None).then_some(inner.operands[1]));
        }
    });
    let mut seen = FxHashMap::default();
    offsets.into_iter().any(|offset| depends_on(code, offset, repeat, &counters, &mut seen) == Some(true))
}

/// Whether a value depends on the loop's own parameters. `None` if it depends on more than counters and constants.
fn depends_on(
    code: &Code,
    value: Value,
    repeat: &Instruction,
    counters: &[Value],
    seen: &mut FxHashMap<Value, Option<bool>>,
) -> Option<bool> {
    if let Some(answer) = seen.get(&value) {
        return *answer;
    }
    let answer = match code[value].op {
        Op::Constant(_) => Some(false),
        _ if counters.contains(&value) => Some(repeat.results.contains(&value)),
        // The counter of a loop around this one.
        Op::Result if value < repeat.results[0] => Some(false),
        _ if code[value].operands().is_empty() => None,
        _ => code[value]
            .operands()
            .iter()
            .try_fold(false, |any, operand| Some(any | depends_on(code, *operand, repeat, counters, seen)?)),
    };
    seen.insert(value, answer);
    answer
}

/// For a loop such as `for j in i - 1..=i + 1`: the key of its test, and its passes if it makes any.
fn window(code: &Code, repeat: &Instruction) -> Option<(usize, usize)> {
    let Counted { start, end, is_inclusive, test, .. } = Counted::of(code, repeat)?;
    let ((from, first), (to, last)) = (code.with_addend(start), code.with_addend(end));
    let passes = usize::try_from(last - first + i128::from(is_inclusive)).ok()?;
    (from == to && (1..=PASSES).contains(&passes) && code[start].ty.bytes > 1).then_some((test, passes))
}

/// The passes of a loop over stages.
fn stages(copier: &Copier, repeat: &Instruction) -> Option<usize> {
    let is_staged = matches!(repeat.kind, Kind::Loop(_, Some(Unroll::Fully)))
        && any(&repeat.body, &|inner| matches!(inner.kind, Kind::Barrier))
        && indexes_by_counter(copier, repeat);
    is_staged.then(|| passes(copier.old, repeat, STAGES, &|_| None)).flatten()
}

impl Unrolling<'_> {
    fn wanted_passes(&mut self, copier: &Copier, repeat: &Instruction) -> Option<usize> {
        let first_inside = *repeat.results.first()?;
        let outer = |value| copier.new.kernel.code.bits(copier.copied(value).filter(|_| value < first_inside)?);
        let passes = passes(copier.old, repeat, PASSES, &outer).or_else(|| Some(window(copier.old, repeat)?.1))?;
        let (size, is_flat) = unrolled_size(copier.old, &repeat.body, &outer);
        let size = size.saturating_mul(passes);
        let frees_cpu = self.target.is_cpu && !self.is_in_loop && !any(&repeat.body, &Instruction::is_collective);
        let is_window = window(copier.old, repeat).is_some();
        let is_small = is_flat
            && size
                <= if frees_cpu {
                    ON_CPU
                } else if is_window {
                    WINDOW
                } else {
                    SMALL
                };
        let pays = || is_small || size <= INDEXING && indexes_by_counter(copier, repeat);
        let is_wanted = passes <= 1 || self.statements <= KERNEL && pays();
        self.statements += if is_wanted { passes * count(&repeat.body) } else { 0 };
        is_wanted.then_some(passes)
    }
}

impl Pass for Unrolling<'_> {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        if let Some((_, leaves)) = self.decided.pop_if(|(test, _)| *test == old.key()) {
            return copier.copy_region(self, if leaves { &old.body } else { &[] });
        }
        let Kind::Loop(label, hint) = old.kind else { return copier.copy_instruction(self, old) };
        let mut values = copier.enter_loop(old, label);
        // Mesa unrolls only short loops. An array that is left in memory can then take llvmpipe minutes to compile.
        let is_ours = hint.is_none() || hint == Some(Unroll::Fully) && self.target.driver == Driver::Llvmpipe;
        if let Some(passes) = if is_ours { self.wanted_passes(copier, old) } else { stages(copier, old) } {
            // The last copy holds only the test that ends the loop.
            let window = window(copier.old, old).filter(|(_, width)| *width == passes);
            for pass in 0..=passes {
                self.decided.extend(window.filter(|_| pass > 0).map(|(test, _)| (test, pass == passes)));
                match copier.copy_pass(self, old, values) {
                    Some(next) => values = next,
                    None => return self.has_changed = true,
                }
            }
        }
        let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
        copier.copy_loop(self, old, values, hint);
        self.is_in_loop = was_in_loop;
    }
}

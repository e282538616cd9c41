//! Unrolls loops whose number of passes is a constant.
//!
//! A driver unrolls too, but later. Done here, it lets a private array become values, a table's entries become
//! constants, and the bounds see each pass for itself. On a CPU it also lets the driver vectorise across work-items,
//! which it does only for a kernel without loops.

use rustc_hash::FxHashMap;

use super::simulation::passes;
use crate::compiler::ir::Unroll;
use crate::compiler::opt::Target;
use crate::compiler::opt::ssa::{
    Code, Copier, Instruction, Kernel, Kind, Op, Pass, Space, Statement, Value, any, count, rewrite, visit,
};

/// The most passes under `#[unroll]`, and without it.
const HINTED_PASSES: usize = 4096;
const PASSES: usize = 128;
/// The most statements that a loop may become: any loop, one that indexes a private array, and one on a CPU.
const SMALL: usize = 160;
const INDEXING: usize = 4096;
const ON_CPU: usize = 2048;
/// A kernel with more statements grows only where it asks to.
const KERNEL: usize = 16_000;
/// The guess at a loop's passes, where they are unknown.
const UNKNOWN_PASSES: usize = 2;

struct Unrolling<'t> {
    target: &'t Target,
    statements: usize,
    /// Whether a loop that stays holds what is being copied.
    is_in_loop: bool,
    has_changed: bool,
}

/// Also says whether any loop was unrolled, or the copy has come out shorter.
pub fn unroll(kernel: Kernel, target: &Target) -> (Kernel, bool) {
    let statements = count(&kernel.code.body);
    let mut pass = Unrolling { target, statements, is_in_loop: false, has_changed: false };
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
        is_flat &= is_inner_flat && passes.is_some();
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

impl Unrolling<'_> {
    fn wanted_passes(&mut self, copier: &Copier, repeat: &Instruction, hint: Option<Unroll>) -> Option<usize> {
        let hint = if crate::compiler::opt::knob('u') && hint == Some(Unroll::Fully) { return None } else { hint }; // TEMP
        let first_inside = *repeat.results.first()?;
        let outer = |value| copier.new.kernel.code.bits(copier.copied(value).filter(|_| value < first_inside)?);
        let passes =
            passes(copier.old, repeat, if hint == Some(Unroll::Fully) { HINTED_PASSES } else { PASSES }, &outer)?;
        let (size, is_flat) = unrolled_size(copier.old, &repeat.body, &outer);
        let size = size.saturating_mul(passes);
        let frees_cpu = self.target.is_cpu && !self.is_in_loop && !any(&repeat.body, &Instruction::is_collective);
        let is_wanted = match hint {
            _ if passes <= 1 => true,
            Some(Unroll::Fully) => true,
            Some(Unroll::By(by)) => by as usize >= passes,
            None if self.statements > KERNEL => false,
            None if is_flat && size <= if frees_cpu { ON_CPU } else { SMALL } => true,
            None => size <= INDEXING && indexes_by_counter(copier, repeat),
        };
        if hint == Some(Unroll::Fully) && passes > 1 && std::env::var_os("CL_HINTS").is_some() {
            let needless = passes <= PASSES
                && self.statements <= KERNEL
                && (is_flat && size <= SMALL || size <= INDEXING && indexes_by_counter(copier, repeat));
            eprintln!("HINT {} {}:{}", needless, repeat.line.function.template().file, repeat.line.line);
        } // TEMP
        self.statements += if is_wanted { passes * count(&repeat.body) } else { 0 };
        is_wanted.then_some(passes)
    }
}

impl Pass for Unrolling<'_> {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        let Kind::Loop(label, hint) = old.kind else { return copier.copy_instruction(self, old) };
        let mut values = copier.enter_loop(old, label);
        if let Some(passes) = self.wanted_passes(copier, old, hint) {
            // The last copy holds only the test that ends the loop.
            for _ in 0..=passes {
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

//! Runs a slice for one work-item.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::slice::{Skip, Slice, Step};
use crate::compiler::ir::Id;
use crate::compiler::opt::Inputs;
use crate::compiler::opt::ssa::{Input, Op, evaluate};

/// A work-item's global ids.
pub type Item = [u64; 3];

/// An access that is certain to happen, unless the launch faults.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    /// A position in [`Slice::accesses`].
    pub access: usize,
    pub byte: u64,
    /// In one group, no barrier lies between two events that agree on this.
    pub phase: u64,
}

/// Past either of these, a work-item skips the rest of a loop.
#[derive(Clone, Copy)]
pub struct Limits {
    pub passes: usize,
    pub steps: usize,
}

pub struct Machine<'s> {
    slice: &'s Slice,
    limits: Limits,
    registers: Vec<Option<u64>>,
    /// By a loop's label.
    passes: Vec<usize>,
    /// The values of a jump, which are all read before any is written.
    moved: Vec<Option<u64>>,
    /// The work-items that run, along each dimension.
    pub sides: Item,
    pub group: Item,
    /// Of all runs so far.
    pub steps: usize,
    pub has_faulted: bool,
}

impl<'s> Machine<'s> {
    pub fn new(slice: &'s Slice, launch: &dyn Inputs, limits: Limits) -> Self {
        let mut registers = slice.registers.clone();
        slice.inputs.iter().for_each(|(to, input, ty)| registers[*to] = Some(launch.bits(*input, ty.size())));
        let [grid, group] = [Input::Grid, Input::GroupSize]
            .map(|side| [0, 1, 2].map(|along| launch.bits(side(along), size_of::<u64>())));
        let sides =
            if slice.takes_group { [0, 1, 2].map(|along| grid[along].next_multiple_of(group[along])) } else { grid };
        let passes = vec![0; slice.targets.len()];
        Self { slice, limits, registers, passes, moved: Vec::new(), sides, group, steps: 0, has_faulted: false }
    }

    pub fn all_items(&self) -> impl Iterator<Item = Item> + use<> {
        let [width, height, depth] = self.sides;
        (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
    }

    pub fn run(&mut self, item: Item, mut each: impl FnMut(Event)) {
        for &(to, id, along) in &self.slice.ids {
            let (global, size) = (item[usize::from(along)], self.group[usize::from(along)]);
            self.registers[to] = Some(match id {
                Id::Local => global % size,
                Id::Group => global / size,
                _ => global,
            });
        }
        let (mut next, mut phase, first_step) = (0, 0, self.steps);
        while let Some(step) = self.slice.steps.get(next) {
            (next, self.steps) = (next + 1, self.steps + 1);
            match step {
                Step::Compute { to, op, ty, from, operands } => {
                    let [a, b, c] = operands.map(|operand| self.registers[operand]);
                    let is_unary = matches!(op, Op::Neg | Op::Not | Op::Cast | Op::Transmute | Op::CountBits(_));
                    self.registers[*to] = a.and_then(|a| match op {
                        Op::Select if a == 1 => b,
                        Op::Select => c,
                        Op::Voted => Some(a),
                        _ => evaluate(*op, *ty, *from, [a, b.or(is_unary.then_some(0))?, 0]),
                    });
                }
                Step::Access(at, offset) => {
                    let access = &self.slice.accesses[*at];
                    if let Some(offset) = self.registers[*offset] {
                        each(Event {
                            access: *at,
                            byte: offset.wrapping_mul(access.unit).wrapping_add(access.field),
                            phase,
                        });
                    }
                }
                Step::Check(condition) if self.registers[*condition] != Some(0) => {}
                Step::Check(_) | Step::Fail => return self.has_faulted = true,
                Step::Barrier => phase = phase.wrapping_add(1),
                Step::Branch { condition, otherwise, if_unknown } => match self.registers[*condition] {
                    Some(0) => next = *otherwise,
                    Some(_) => {}
                    None => next = self.skip(if_unknown, &mut phase).unwrap_or(*otherwise),
                },
                Step::Jump(label, moves) => {
                    self.moved.extend(moves.iter().map(|(_, from)| self.registers[*from]));
                    moves.iter().zip(self.moved.drain(..)).for_each(|((to, _), value)| self.registers[*to] = value);
                    next = self.slice.targets[label.0];
                }
                Step::EnterLoop(label) => self.passes[label.0] = 0,
                Step::NextPass { of, if_long } => {
                    self.passes[of.0] += 1;
                    if self.passes[of.0] > self.limits.passes || self.steps - first_step > self.limits.steps {
                        next = self.skip(if_long, &mut phase).unwrap_or(usize::MAX);
                    }
                }
            }
        }
    }

    /// The step to go on with. `None` if nothing is skipped.
    fn skip(&mut self, skip: &Skip, phase: &mut u64) -> Option<usize> {
        match skip {
            Skip::Nothing => None,
            Skip::Everything => Some(usize::MAX),
            Skip::Block { label, results, has_barrier, loops_around } => {
                results.iter().for_each(|result| self.registers[*result] = None);
                // Whatever barriers it has passed, a work-item has passed the same as any other that skips to here.
                if *has_barrier {
                    let passes = loops_around.iter().map(|around| self.passes[around.0]).chain([label.0]);
                    *phase = passes.fold(*phase, |phase, number| FxBuildHasher.hash_one((phase, number, label.0 + 1)));
                }
                Some(self.slice.targets[label.0])
            }
        }
    }
}

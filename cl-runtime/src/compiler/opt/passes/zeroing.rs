//! Local memory starts as zeros. This drops the zeroing where no work-item can see it, and the barriers that it needed.
//!
//! The usual kernel fills a tile by its local ids, meets at a barrier, and only then reads. With a group of a fixed size,
//! such indices and conditions are simply worked out for every work-item. A read is safe if all that it can reach has
//! been written before the last barrier.

use rustc_hash::{FxHashMap, FxHashSet};

use super::simulation::Simulation;
use crate::compiler::ir::Id;
use crate::compiler::opt::ssa::{
    Code, Copier, Instruction, Kernel, Kind, Label, Op, Pass, Statement, Value, any, rewrite, size, visit,
};

/// The most indices and conditions that are worked out, for one object.
const MAX_VALUES: usize = 48;

/// By rank, whether a work-item is there.
type Items = Vec<bool>;

#[derive(Clone)]
struct Bytes {
    /// By byte, whether it is written before the last barrier, and whether at all.
    settled: Vec<bool>,
    written: Vec<bool>,
}

struct Coverage<'k> {
    code: &'k Code,
    group: [usize; 3],
    object: usize,
    bytes: Bytes,
    values: usize,
    /// By block, the work-items that may have jumped to it.
    arrivals: FxHashMap<Label, Items>,
    /// The blocks that a work-item may or may not have jumped to, by a condition that cannot be worked out.
    uncertain: FxHashSet<Label>,
    /// A work-item that has faulted writes nothing more, and the others would read what an earlier kernel left there.
    may_have_faulted: bool,
}

impl Coverage<'_> {
    /// The value in each work-item, if only its local ids go into that.
    fn in_each_item(&mut self, value: Value) -> Option<Vec<u64>> {
        let [width, height, depth] = self.group;
        let in_item = |rank: usize| {
            let ids = [rank % width, rank / width % height, rank / width / height];
            let id = |value| {
                if let Op::Id(Id::Local, along) = self.code[value].op {
                    Some(ids[usize::from(along)] as u64)
                } else {
                    None
                }
            };
            Simulation::new(self.code, &id).bits(value)
        };
        let values = (0..width * height * depth)
            .map(|rank| in_item(rank).filter(|_| self.values < MAX_VALUES))
            .collect::<Option<_>>()?;
        self.values += 1;
        Some(values)
    }

    /// The bytes that these work-items access by this instruction.
    fn accessed(&mut self, access: &Instruction, items: &Items) -> Option<Vec<usize>> {
        let (ty, start) = (self.code.accessed(access)?, self.code.base(access.operands[0])?.byte());
        let mut bytes = Vec::new();
        for (offset, _) in
            self.in_each_item(access.operands[1])?.into_iter().zip(items).filter(|(_, is_there)| **is_there)
        {
            let first = usize::try_from(offset).ok()?.checked_mul(ty.bytes.into())?.checked_add(start)?;
            bytes.extend(first..first.checked_add(ty.size()).filter(|end| *end <= self.bytes.written.len())?);
        }
        Some(bytes)
    }

    fn accesses_object(&self, instruction: &Instruction) -> bool {
        let mut bases = instruction.addresses().iter().filter_map(|at| self.code.base(instruction.operands[*at]));
        bases.any(|base| base.object() == self.object)
    }

    /// Whether no read in the region can see a zero.
    ///
    /// After an unknown condition, `items` are those that may be there. Their stores count until the ways join again:
    /// if a barrier comes before that, then the whole group has come this way.
    fn hides_zeros(&mut self, region: &[Statement], mut items: Items) -> bool {
        for instruction in region.iter().filter_map(Statement::instruction) {
            self.may_have_faulted |= instruction.may_fault();
            let is_hidden = match instruction.kind {
                _ if self.bytes.settled.iter().all(|is_settled| *is_settled) && self.arrivals.is_empty() => break,
                Kind::Barrier => {
                    self.bytes.settled.clone_from(&self.bytes.written);
                    true
                }
                Kind::Store(_) if self.accesses_object(instruction) && !self.may_have_faulted => {
                    self.accessed(instruction, &items)
                        .into_iter()
                        .flatten()
                        .for_each(|byte| self.bytes.written[byte] = true);
                    true
                }
                Kind::Store(_) | Kind::ClearLocal | Kind::Pin => true,
                Kind::If => self.branch(instruction, &mut items),
                Kind::Block(label) => {
                    let before = self.bytes.clone();
                    self.arrivals.insert(label, vec![false; items.len()]);
                    let is_hidden = self.hides_zeros(&instruction.body, items);
                    items = self.arrivals.remove(&label).unwrap_or_default();
                    if self.uncertain.contains(&label) {
                        self.bytes = before;
                    }
                    is_hidden
                }
                // Later passes only write more. But nothing is certain of which pass leaves the loop.
                Kind::Loop(..) => {
                    self.note_uncertain(&instruction.body);
                    self.hides_zeros(&instruction.body, items.clone())
                }
                Kind::Jump(label) => {
                    self.arrivals
                        .get_mut(&label)
                        .into_iter()
                        .flatten()
                        .zip(&items)
                        .for_each(|(any, is_there)| *any |= is_there);
                    true
                }
                _ if !self.accesses_object(instruction) || self.bytes.settled.iter().all(|is_settled| *is_settled) => {
                    true
                }
                _ => self
                    .accessed(instruction, &items)
                    .is_some_and(|bytes| bytes.iter().all(|byte| self.bytes.settled[*byte])),
            };
            if !is_hidden {
                return false;
            }
        }
        true
    }

    /// Every open block from the outermost one that the region jumps to, inwards.
    fn note_uncertain(&mut self, region: &[Statement]) {
        let mut outermost = usize::MAX;
        visit(region, &mut |inner| match inner.kind {
            Kind::Jump(label) if self.arrivals.contains_key(&label) => outermost = outermost.min(label.0),
            _ => {}
        });
        self.uncertain.extend(self.arrivals.keys().filter(|label| label.0 >= outermost));
    }

    fn branch(&mut self, branch: &Instruction, items: &mut Items) -> bool {
        let Some(holds) = self.in_each_item(branch.operands[0]) else {
            self.note_uncertain(&branch.body);
            let before = self.bytes.clone();
            let is_hidden = self.hides_zeros(&branch.body, items.clone());
            self.bytes = before;
            return is_hidden;
        };
        let taken = items.iter().zip(&holds).map(|(is_there, holds)| *is_there && *holds == 1).collect();
        items.iter_mut().zip(&holds).for_each(|(is_there, holds)| *is_there &= *holds == 0);
        self.hides_zeros(&branch.body, taken)
    }
}

/// The instructions to drop.
struct Trimming(FxHashSet<usize>);

/// `group` is the group's size, where that is a constant.
pub fn trim_zeroing(kernel: Kernel, group: Option<[usize; 3]>) -> Kernel {
    let code = &kernel.code;
    let mut clears = FxHashMap::<usize, usize>::default();
    let object_of = |clear: &Instruction| code.base(clear.operands[0]).map_or(0, |base| base.object());
    visit(&code.body, &mut |inner| {
        if let Kind::ClearLocal = inner.kind {
            *clears.entry(object_of(inner)).or_default() += 1;
        }
    });
    if clears.is_empty() {
        return kernel;
    }
    let is_hidden = |object: usize, (before, rest): (&[Statement], &[Statement])| {
        let (unwritten, Some(group)) = (vec![false; size(kernel.objects[object].ty)], group) else { return false };
        let (bytes, may_have_faulted) =
            (Bytes { settled: unwritten.clone(), written: unwritten }, any(before, &Instruction::may_fault));
        let (arrivals, uncertain) = Default::default();
        let mut coverage = Coverage { code, group, object, bytes, values: 0, arrivals, uncertain, may_have_faulted };
        clears[&object] == 1 && coverage.hides_zeros(rest, vec![true; group.iter().product()])
    };
    let sees_others = |inner: &Instruction| match inner.kind {
        Kind::Check(_) | Kind::Pin => false,
        Kind::Load(_) => code.base(inner.operands[0]).is_none_or(|base| !kernel.objects[base.object()].is_read_only()),
        _ => true,
    };
    let mut dropped = FxHashSet::default();
    // Until a work-item does something that others can see, the last zeroing's barrier serves for all before it.
    let (mut is_opening, mut needed_barrier) = (true, None);
    let mut instructions =
        code.body.iter().enumerate().filter_map(|(at, statement)| Some((at, statement.instruction()?)));
    while let Some((_, instruction)) = instructions.next() {
        if let Kind::ClearLocal = instruction.kind
            && let Some((at, barrier)) = instructions.next()
        {
            let is_hidden = is_hidden(object_of(instruction), code.body.split_at(at + 1));
            dropped.extend(is_hidden.then_some(instruction.key()));
            if is_opening {
                dropped.extend(if is_hidden { Some(barrier.key()) } else { needed_barrier.replace(barrier.key()) });
            }
        } else {
            is_opening &= !sees_others(instruction);
        }
    }
    rewrite(kernel, &mut Trimming(dropped))
}

impl Pass for Trimming {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        if !self.0.contains(&old.key()) {
            copier.copy_instruction(self, old);
        }
    }
}

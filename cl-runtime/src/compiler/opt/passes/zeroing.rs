//! Local memory starts as zeros. This drops the zeroing where no work-item can see it, and the barriers that it needed.
//!
//! The usual kernel fills a tile by its local ids, meets at a barrier, and only then reads. With a group of a fixed size,
//! such an index is simply worked out for every work-item. A read is safe if all that it can reach has been written.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compiler::ir::Id;
use crate::compiler::opt::ssa::{
    Code, Copier, Instruction, Kernel, Kind, Op, Pass, Statement, Value, any, evaluate, rewrite, size, visit,
};

/// The most accesses whose index is worked out, for one object.
const MAX_ACCESSES: usize = 64;

struct Coverage<'k> {
    code: &'k Code,
    group: [usize; 3],
    object: usize,
    /// By byte, whether it is written before the last barrier, and whether at all.
    settled: Vec<bool>,
    written: Vec<bool>,
    accesses: usize,
}

impl Coverage<'_> {
    /// The value in the work-item at `ids`, if nothing else goes into it.
    fn bits(&self, value: Value, ids: [usize; 3], known: &mut FxHashMap<Value, u64>) -> Option<u64> {
        let def = &self.code[value];
        match (def.op, known.get(&value)) {
            (_, Some(bits)) => return Some(*bits),
            (Op::Constant(bits), _) => return Some(bits),
            (Op::Id(Id::Local, along), _) => return Some(ids[usize::from(along)] as u64),
            _ => {}
        }
        let mut operands = [0; 3];
        for (bits, operand) in operands.iter_mut().zip(def.operands()) {
            *bits = self.bits(*operand, ids, known)?;
        }
        let bits = evaluate(def.op, def.ty, self.code[*def.operands().first()?].ty, operands)?;
        known.insert(value, bits);
        Some(bits)
    }

    /// The bytes that the whole group accesses by this instruction.
    fn bytes(&mut self, access: &Instruction) -> Option<Vec<usize>> {
        self.accesses += 1;
        let ty = self.code.accessed(access).filter(|_| self.accesses <= MAX_ACCESSES)?;
        let (start, [width, height, depth]) = (self.code.base(access.operands[0])?.byte(), self.group);
        let (mut bytes, mut known) = (Vec::new(), FxHashMap::default());
        for rank in 0..width * height * depth {
            known.clear();
            let offset = self.bits(
                access.operands[1],
                [rank % width, rank / width % height, rank / width / height],
                &mut known,
            )?;
            let first = usize::try_from(offset).ok()?.checked_mul(ty.bytes.into())?.checked_add(start)?;
            bytes.extend(first..first.checked_add(ty.size()).filter(|end| *end <= self.written.len())?);
        }
        Some(bytes)
    }

    fn accesses_object(&self, instruction: &Instruction) -> bool {
        let mut bases = instruction.addresses().iter().filter_map(|at| self.code.base(instruction.operands[*at]));
        bases.any(|base| base.object() == self.object)
    }

    /// Whether no read in the region can see a zero.
    fn hides_zeros(&mut self, region: &[Statement]) -> bool {
        let before = (self.settled.clone(), self.written.clone());
        for instruction in region.iter().filter_map(Statement::instruction) {
            if self.settled.iter().all(|is_settled| *is_settled) {
                break;
            }
            let is_accessed = self.accesses_object(instruction);
            match instruction.kind {
                // All of the group reaches a barrier, so all of it has run what comes before in the same region.
                Kind::Barrier => self.settled.clone_from(&self.written),
                Kind::Store(_) if is_accessed => {
                    self.bytes(instruction).into_iter().flatten().for_each(|byte| self.written[byte] = true);
                }
                Kind::Store(_) | Kind::ClearLocal | Kind::Pin => {}
                _ if is_accessed => {
                    if !self.bytes(instruction).is_some_and(|bytes| bytes.iter().all(|byte| self.settled[*byte])) {
                        return false;
                    }
                }
                _ if !any(&instruction.body, &|inner| self.accesses_object(inner)) => {}
                _ if !self.hides_zeros(&instruction.body) => return false,
                _ => {}
            }
        }
        (self.settled, self.written) = before;
        true
    }
}

struct Trimming {
    /// The instructions to drop.
    dropped: FxHashSet<usize>,
}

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
    // A work-item that faults writes nothing more, and the others would read what an earlier kernel left there.
    let group = group.filter(|_| !any(&code.body, &Instruction::may_fault));
    let is_hidden = |object: usize, rest: &[Statement]| {
        let unwritten = vec![false; size(kernel.objects[object].ty)];
        let coverage = group.map(|group| Coverage {
            code,
            group,
            object,
            settled: unwritten.clone(),
            written: unwritten,
            accesses: 0,
        });
        clears[&object] == 1 && coverage.is_some_and(|mut coverage| coverage.hides_zeros(rest))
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
            && let Some((after, barrier)) = instructions.next()
        {
            let is_hidden = is_hidden(object_of(instruction), &code.body[after + 1..]);
            dropped.extend(is_hidden.then_some(instruction.key()));
            if is_opening {
                dropped.extend(if is_hidden { Some(barrier.key()) } else { needed_barrier.replace(barrier.key()) });
            }
        } else {
            is_opening &= !sees_others(instruction);
        }
    }
    rewrite(kernel, &mut Trimming { dropped })
}

impl Pass for Trimming {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        if !self.dropped.contains(&old.key()) {
            copier.copy_instruction(self, old);
        }
    }
}

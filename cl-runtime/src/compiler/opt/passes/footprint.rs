//! How a kernel uses each of its variables, as far as that keeps them in memory.

use std::ops::Range;

use crate::compiler::opt::ssa::{Instruction, Kernel, Kind, Liveness, Statement, Ty, Value, size};

#[derive(Clone, Default)]
pub struct Usage {
    /// Whether a reference to it is stored, chosen or passed on, so that an unknown base may be this one.
    pub escapes: bool,
    /// Whether it must stay in one piece, in memory.
    pub is_opaque: bool,
    /// The bytes that an unknown index can reach, or that are copied as a whole.
    pub pinned: Vec<Range<usize>>,
}

pub struct Footprint {
    /// By object.
    pub usages: Vec<Usage>,
    pub has_unknown_bases: bool,
}

/// The byte that a load or a store starts at, if its offset is a constant.
pub fn constant_byte(kernel: &Kernel, access: &Instruction) -> Option<usize> {
    let code = &kernel.code;
    let (base, offset) = (code.base(access.operands[0])?, code.number(access.operands[1])?);
    usize::try_from(base.byte() as i128 + offset * i128::from(code.accessed(access)?.bytes)).ok()
}

impl Footprint {
    pub fn of(kernel: &Kernel, liveness: &Liveness) -> Self {
        let mut this = Self { usages: vec![Usage::default(); kernel.objects.len()], has_unknown_bases: false };
        this.note_region(kernel, liveness, &kernel.code.body);
        this
    }

    fn note_region(&mut self, kernel: &Kernel, liveness: &Liveness, region: &[Statement]) {
        for statement in region {
            match statement {
                Statement::Let(value) if liveness.is_live(*value) => {
                    kernel.code[*value].operands().iter().for_each(|operand| self.note_escape(kernel, *operand));
                }
                Statement::Let(_) => {}
                Statement::Do(load) if matches!(load.kind, Kind::Load(_)) && !liveness.is_live(load.results[0]) => {}
                Statement::Do(instruction) => {
                    for (at, operand) in instruction.operands.iter().enumerate() {
                        match instruction.addresses().contains(&at) {
                            true => self.note_access(kernel, instruction, at),
                            false => self.note_escape(kernel, *operand),
                        }
                    }
                    self.note_region(kernel, liveness, &instruction.body);
                }
            }
        }
    }

    fn note_escape(&mut self, kernel: &Kernel, value: Value) {
        if let Some(base) = kernel.code.base(value) {
            self.usages[base.object()].escapes = true;
        }
    }

    fn note_access(&mut self, kernel: &Kernel, instruction: &Instruction, at: usize) {
        let Some(base) = kernel.code.base(instruction.operands[at]) else {
            self.has_unknown_bases = true;
            return;
        };
        let (object, usage) = (&kernel.objects[base.object()], &mut self.usages[base.object()]);
        if !object.is_variable() {
            return;
        }
        let exact = constant_byte(kernel, instruction);
        let part = kernel.shapes.part_at(object.ty, exact.unwrap_or(base.byte()));
        let accessed = kernel.code.accessed(instruction);
        let is_as_declared = |leaf: Ty| accessed.is_none_or(|ty| ty == leaf || ty == leaf.lane());
        match (&instruction.kind, part.filter(|part| is_as_declared(part.leaf))) {
            (Kind::Load(_) | Kind::Store(_), Some(_)) if exact.is_some() => {}
            (Kind::Load(_) | Kind::Store(_) | Kind::Copy(_) | Kind::Zero(_), Some(part)) => {
                let bytes = part.array.0..part.array.0 + size(part.array.1);
                if !usage.pinned.contains(&bytes) {
                    usage.pinned.push(bytes);
                }
            }
            _ => usage.is_opaque = true,
        }
    }
}

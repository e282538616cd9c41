//! Which values are spelled out where they are used, and which get a variable.
//!
//! A value is spelled out if it is used once, the user has not named it, and that moves it into no loop. A load must
//! also move past nothing but other loads.

use rustc_hash::FxHashMap;

use crate::compiler::ir::AtomicOp;
use crate::compiler::opt::ssa::{Arithmetic, Instruction, Kernel, Kind, Op, Origin, Statement, Value, size};

/// The most operations that one expression nests.
const MAX_DEPTH: u32 = 8;

pub struct Inlining<'a> {
    kernel: &'a Kernel,
    /// By value.
    uses: Vec<u32>,
    is_inline: Vec<bool>,
    /// The loads that are spelled out.
    pub loads: FxHashMap<Value, &'a Instruction>,
    /// By value, where its last use is printed.
    spots: Vec<Spot>,
    epoch: usize,
}

#[derive(Clone, Copy, Default)]
struct Spot {
    /// The key of the innermost loop.
    repeat: usize,
    /// Changes at each instruction but a load. 0 where the expression may not be evaluated.
    epoch: usize,
    depth: u32,
    /// Whether it is the whole right side of a jump's assignment.
    is_assigned: bool,
}

/// For an access of a field of a buffer's element: the element's index, and the field's path.
pub fn element_access(kernel: &Kernel, access: &Instruction) -> Option<(Value, String)> {
    let (code, ty) = (&kernel.code, kernel.code.accessed(access)?);
    let (base, offset) = (code.base(access.operands[0])?, access.operands[1]);
    let object = kernel.objects[base.object()];
    let is_aligned = !matches!(access.kind, Kind::Load(how) | Kind::Store(how) if !how.is_aligned);
    let part = kernel
        .shapes
        .part_at(object.ty, base.byte())
        .filter(|part| is_aligned && part.leaf == ty && part.leaf_start == base.byte());
    let path = part.filter(|_| matches!(object.origin, Origin::Buffer { .. }))?.path.clone();
    let [index, factor, _] = code[offset].operands;
    match (size(object.ty) / usize::from(ty.bytes), code[offset].op) {
        (1, _) => Some((offset, path)),
        (stride, Op::Mul | Op::Exact(Arithmetic::Mul)) if code.bits(factor) == Some(stride as u64) => {
            // A product that has wrapped is another element's offset.
            (code[offset].op != Op::Mul || code[offset].ty.bytes == 8).then_some((index, path))
        }
        _ => None,
    }
}

impl<'a> Inlining<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        let values = kernel.code.defs.len();
        let (uses, is_inline, spots) = (vec![0; values], vec![false; values], vec![Spot::default(); values]);
        let mut this = Self { kernel, uses, is_inline, loads: FxHashMap::default(), spots, epoch: 1 };
        this.region(&kernel.code.body, 0);
        this
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.uses[value.index()] > 0
    }

    pub fn is_inline(&self, value: Value) -> bool {
        self.is_inline[value.index()]
    }

    /// Whether nothing is printed for the statement.
    pub fn is_silent(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Let(value) => self.is_inline(*value) || !self.is_used(*value),
            Statement::Do(load) if matches!(load.kind, Kind::Load(_)) => {
                self.is_inline(load.results[0]) || !self.is_used(load.results[0])
            }
            Statement::Do(instruction) => matches!(instruction.kind, Kind::Pin),
        }
    }

    /// `repeats` if the C has the operand's text more than once.
    fn note(&mut self, operand: Value, spot: Spot, repeats: bool) {
        self.uses[operand.index()] += 1 + u32::from(repeats);
        self.spots[operand.index()] = Spot { depth: spot.depth + 1, ..spot };
    }

    /// Decides about a value, and returns where its own operands are printed.
    fn place(&mut self, value: Value, here: Spot, is_load: bool) -> Spot {
        let (def, spot) = (&self.kernel.code[value], self.spots[value.index()]);
        let is_trivial = def.op == Op::Cast && def.ty.is_integer() && self.kernel.code[def.operands[0]].ty.is_integer();
        let is_single = self.uses[value.index()] == 1 && (def.name.is_empty() || spot.is_assigned);
        let can_move = spot.repeat == here.repeat && (!is_load || spot.epoch == here.epoch);
        let is_chain = matches!(def.op, Op::WithLane(_));
        self.is_inline[value.index()] = is_trivial || is_single && can_move && (spot.depth < MAX_DEPTH || is_chain);
        if self.is_inline(value) { Spot { is_assigned: false, ..spot } } else { here }
    }

    /// Backwards, so that all uses of a value are known when it is met.
    fn region(&mut self, region: &'a [Statement], repeat: usize) {
        for statement in region.iter().rev() {
            let here = Spot { repeat, epoch: self.epoch, depth: 0, is_assigned: false };
            match statement {
                Statement::Let(value) if self.is_used(*value) => self.value(*value, here),
                Statement::Let(_) => {}
                Statement::Do(load) if matches!(load.kind, Kind::Load(_)) => {
                    if self.is_used(load.results[0]) {
                        let spot = self.place(load.results[0], here, true);
                        self.loads.extend(self.is_inline(load.results[0]).then_some((load.results[0], &**load)));
                        self.operands(load, spot);
                    }
                }
                Statement::Do(instruction) => {
                    self.epoch += 1;
                    self.region(
                        &instruction.body,
                        if let Kind::Loop(..) = instruction.kind { instruction.key() } else { repeat },
                    );
                    self.epoch += 1;
                    self.operands(
                        instruction,
                        Spot { epoch: self.epoch, is_assigned: matches!(instruction.kind, Kind::Jump(_)), ..here },
                    );
                }
            }
        }
    }

    fn value(&mut self, value: Value, here: Spot) {
        let (def, spot) = (self.kernel.code[value], self.place(value, here, false));
        for (at, operand) in def.operands().iter().enumerate() {
            let inner = self.kernel.code[*operand].op;
            match (def.op, at) {
                (Op::Select, 1..) => self.note(*operand, Spot { epoch: 0, ..spot }, false),
                // All lanes that a chain sets are one literal.
                (Op::WithLane(_), 0) => {
                    let is_chain = matches!(inner, Op::WithLane(_));
                    self.note(
                        *operand,
                        Spot { depth: spot.depth.saturating_sub(1), ..spot },
                        !is_chain && inner != Op::Splat,
                    );
                }
                (Op::Cast, _) => self.note(*operand, spot, self.is_inline(value) && self.uses[value.index()] > 1),
                _ => self.note(*operand, spot, matches!(def.op, Op::Overflows(_))),
            }
        }
    }

    fn operands(&mut self, instruction: &Instruction, spot: Spot) {
        let index = element_access(self.kernel, instruction).map(|(index, _)| index);
        for (at, operand) in instruction.operands.iter().enumerate() {
            let repeats = match instruction.kind {
                Kind::Load(access) | Kind::Store(access) => !access.is_aligned,
                Kind::Print(_) => true,
                Kind::Atomic(AtomicOp::CompareExchange) => at == 2 && self.kernel.defers_faults,
                _ => false,
            };
            if !matches!(instruction.kind, Kind::Pin) {
                self.note(index.filter(|_| at == 1).unwrap_or(*operand), spot, repeats);
            }
        }
    }
}

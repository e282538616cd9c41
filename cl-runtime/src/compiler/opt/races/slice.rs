//! Cuts a kernel down to the steps that decide where it accesses some objects. This is known as a program slice.

use rustc_hash::FxHashMap;

use crate::compiler::ir::{self, Id};
use crate::compiler::opt::ssa::{
    Code, Input, Instruction, Kernel, Kind, Label, Liveness, Op, Origin, Site, Space, Statement, Ty, Value, size, visit,
};
use crate::compiler::opt::updates::{UpdateKind, find_updates};

/// An index into a machine's registers.
pub type Register = usize;
/// Stands for every value that depends on loaded data.
const UNKNOWN: Register = 0;

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
    /// An update of an integer by this operation, which gives the same result in any order.
    Accumulate(Op),
    Atomic,
    /// By a function in C, at places that are not known.
    Hidden,
}

impl Use {
    /// Two writes are let through, since many work-items may raise one flag. So is a look at an atomic counter.
    pub fn races_with(self, write: Self) -> bool {
        match (self, write) {
            (Self::Accumulate(own), Self::Accumulate(other)) => own != other,
            (Self::Read, Self::Write | Self::Accumulate(_)) | (Self::Accumulate(_) | Self::Atomic, Self::Write) => true,
            _ => false,
        }
    }
}

pub struct Access {
    pub object: usize,
    pub usage: Use,
    pub site: Site,
    /// Its first byte is `field + unit * offset`.
    pub field: u64,
    pub unit: u64,
    pub bytes: u64,
}

pub struct Object {
    pub name: &'static str,
    pub is_local: bool,
    /// For each index that names an element, the bytes that it counts in.
    pub strides: Vec<u64>,
}

pub enum Step {
    Compute {
        to: Register,
        op: Op,
        ty: Ty,
        from: Ty,
        operands: [Register; 3],
    },
    /// A position in [`Slice::accesses`], and the offset.
    Access(usize, Register),
    Check(Register),
    Fail,
    Barrier,
    /// Goes to the step `otherwise` if the condition is false.
    Branch {
        condition: Register,
        otherwise: usize,
        if_unknown: Skip,
    },
    /// Each move is a target and a source.
    Jump(Label, Vec<(Register, Register)>),
    EnterLoop(Label),
    NextPass {
        of: Label,
        if_long: Skip,
    },
}

/// How to go on where the way through the kernel cannot be followed.
#[derive(Clone)]
pub enum Skip {
    /// The other way is a fault.
    Nothing,
    /// To the end of a block that all ways lead to.
    Block {
        label: Label,
        results: Vec<Register>,
        has_barrier: bool,
        loops_around: Vec<Label>,
    },
    Everything,
}

pub struct Slice {
    pub steps: Vec<Step>,
    /// By label, the step that a jump goes to.
    pub targets: Vec<usize>,
    /// With the constants filled in.
    pub registers: Vec<Option<u64>>,
    pub inputs: Vec<(Register, Input, Ty)>,
    pub ids: Vec<(Register, Id, u8)>,
    pub accesses: Vec<Access>,
    /// By the kernel's numbers for them.
    pub objects: FxHashMap<usize, Object>,
    /// Whether groups that overhang the grid run whole.
    pub takes_group: bool,
}

/// What an instruction and all inside it do.
#[derive(Clone, Copy)]
struct Summary {
    /// The depth of the outermost block or loop that it jumps to.
    reach: usize,
    has_access: bool,
    has_barrier: bool,
    has_atomic: bool,
    /// Whether it has a loop with an atomic operation, which may wait for another work-item.
    may_wait: bool,
}

const NOTHING: Summary =
    Summary { reach: usize::MAX, has_access: false, has_barrier: false, has_atomic: false, may_wait: false };

struct Slicer<'k> {
    kernel: &'k Kernel,
    /// By key, the accesses to the chosen objects.
    uses: FxHashMap<usize, Use>,
    summaries: FxHashMap<usize, Summary>,
    /// By label.
    depths: Vec<usize>,
    /// By value, whether the host may know it.
    is_knowable: Vec<bool>,
    /// By value.
    registers: Vec<Register>,
    open: Vec<&'k Instruction>,
    slice: Slice,
}

impl Slice {
    /// `choose` gets each object's kinds of use, and says which objects to keep. `None` if it keeps none.
    pub fn of(
        kernel: &Kernel,
        takes_group: bool,
        choose: impl FnOnce(&Kernel, &[Vec<Use>]) -> Vec<bool>,
    ) -> Option<Self> {
        let (code, accesses) = (&kernel.code, shared_accesses(kernel));
        let mut by_object = vec![Vec::new(); kernel.objects.len()];
        for (_, object, usage) in &accesses {
            if !by_object[*object].contains(usage) {
                by_object[*object].push(*usage);
            }
        }
        let is_chosen = choose(kernel, &by_object);
        let accesses = accesses.into_iter().filter(|(_, object, usage)| is_chosen[*object] && *usage != Use::Hidden);
        let uses = FxHashMap::from_iter(accesses.map(|(key, _, usage)| (key, usage)));
        if uses.is_empty() {
            return None;
        }
        let (steps, inputs, ids, accesses, objects, summaries, open) = Default::default();
        let (targets, liveness) = (vec![0; code.labels], Liveness::of(code));
        let slice = Self { steps, targets, registers: vec![None], inputs, ids, accesses, objects, takes_group };
        let (depths, registers) = (vec![0; code.labels], vec![UNKNOWN; code.defs.len()]);
        let is_knowable = knowable(code, &liveness);
        let mut slicer = Slicer { kernel, uses, summaries, depths, is_knowable, registers, open, slice };
        slicer.summarise(&code.body, 0);
        slicer.assign_registers(&liveness);
        slicer.region(&code.body);
        Some(slicer.slice)
    }
}

/// The key, the object and the use of each access to memory that work-items share.
fn shared_accesses(kernel: &Kernel) -> Vec<(usize, usize, Use)> {
    let mut accumulations = FxHashMap::default();
    for update in find_updates(kernel).iter().filter(|update| !kernel.code[update.load.results[0]].ty.is_float()) {
        if let UpdateKind::Accumulation { op, .. } = update.kind {
            let usage = Use::Accumulate(if op == Op::Sub { Op::Add } else { op });
            accumulations.extend([(update.load.key(), None), (update.store.key(), Some(usage))]);
        }
    }
    let mut accesses = Vec::new();
    visit(&kernel.code.body, &mut |instruction| {
        let usage = accumulations.get(&instruction.key()).copied().unwrap_or(match instruction.kind {
            Kind::Load(_) => Some(Use::Read),
            Kind::Store(_) => Some(Use::Write),
            Kind::Atomic(_) => Some(Use::Atomic),
            Kind::Pin | Kind::ClearLocal => None,
            _ => Some(Use::Hidden),
        });
        let bases = instruction.addresses().iter().filter_map(|at| kernel.code.base(instruction.operands[*at]));
        let objects = bases.map(|base| base.object()).filter(|object| kernel.objects[*object].is_shared());
        accesses.extend(objects.filter_map(|object| Some((instruction.key(), object, usage?))));
    });
    accesses
}

/// By value, whether ids and integer arguments can decide it. Floats are left out, so that a new one needs no new search.
fn knowable(code: &Code, liveness: &Liveness) -> Vec<bool> {
    let mut is_knowable = Vec::<bool>::with_capacity(code.defs.len());
    for (value, def) in (0..).map(Value).zip(&code.defs) {
        let knows = |other: &Value| is_knowable.get(other.index()) == Some(&true);
        let is_decided = match def.op {
            Op::Undefined | Op::Apply(_) | Op::Math(_) => false,
            Op::Result => liveness.is_merged(value) && liveness.sources[value.index()].iter().any(knows),
            Op::Select => knows(&def.operands[0]),
            _ => def.operands().iter().all(knows),
        };
        is_knowable.push(is_decided && (def.ty.is_integer() || def.ty == Ty::BOOL));
    }
    // A vote on a loop's count succeeds unless the launch faults.
    visit(&code.body, &mut |vote| {
        if let Kind::VoteOnCount(_) = vote.kind {
            is_knowable[vote.results[0].index()] = true;
        }
    });
    is_knowable
}

impl<'k> Slicer<'k> {
    fn summarise(&mut self, region: &[Statement], depth: usize) -> Summary {
        region.iter().filter_map(Statement::instruction).fold(NOTHING, |all, instruction| {
            let mut own = match instruction.kind {
                Kind::Block(label) | Kind::Loop(label, _) => {
                    self.depths[label.0] = depth;
                    self.summarise(&instruction.body, depth + 1)
                }
                Kind::Jump(label) => Summary { reach: self.depths[label.0], ..NOTHING },
                Kind::Atomic(_) => Summary { has_atomic: true, ..NOTHING },
                _ => self.summarise(&instruction.body, depth),
            };
            own.has_access |= self.uses.contains_key(&instruction.key());
            own.has_barrier |= is_barrier(instruction);
            own.may_wait |= own.has_atomic && matches!(instruction.kind, Kind::Loop(..));
            if !instruction.body.is_empty() {
                self.summaries.insert(instruction.key(), own);
            }
            Summary {
                reach: all.reach.min(own.reach),
                has_access: all.has_access | own.has_access,
                has_barrier: all.has_barrier | own.has_barrier,
                has_atomic: all.has_atomic | own.has_atomic,
                may_wait: all.may_wait | own.may_wait,
            }
        })
    }

    /// Whether it is a block that nothing in the slice depends on.
    fn is_left_out(&self, instruction: &Instruction) -> bool {
        let Kind::Block(label) = instruction.kind else { return false };
        let Summary { reach, has_access, has_barrier, may_wait, .. } = self.summaries[&instruction.key()];
        let has_results = instruction.results.iter().any(|result| self.is_knowable[result.index()]);
        !(has_access || has_barrier || may_wait || has_results || reach < self.depths[label.0])
    }

    fn add_roots(&self, region: &[Statement], roots: &mut Vec<Value>) {
        for instruction in region.iter().filter_map(Statement::instruction).filter(|inner| !self.is_left_out(inner)) {
            match instruction.kind {
                Kind::If | Kind::Check(_) => roots.push(instruction.operands[0]),
                _ if self.uses.contains_key(&instruction.key()) => roots.push(instruction.operands[1]),
                _ => {}
            }
            self.add_roots(&instruction.body, roots);
        }
    }

    fn assign_registers(&mut self, liveness: &Liveness) {
        let (code, mut roots) = (&self.kernel.code, Vec::new());
        self.add_roots(&code.body, &mut roots);
        let is_needed = liveness.reached_from(code, roots, |value| self.is_knowable[value.index()]);
        for (at, def) in code.defs.iter().enumerate().filter(|(at, _)| is_needed[*at] && self.is_knowable[*at]) {
            let register = self.slice.registers.len();
            self.registers[at] = register;
            self.slice.registers.push(match def.op {
                Op::Constant(bits) => Some(bits),
                Op::Result if !liveness.is_merged(Value(at as u32)) => Some(1),
                _ => None,
            });
            match def.op {
                Op::Input(input) => self.slice.inputs.push((register, input, def.ty)),
                Op::Id(id, along) => self.slice.ids.push((register, id, along)),
                _ => {}
            }
        }
    }

    fn register(&self, value: Value) -> Register {
        self.registers.get(value.index()).copied().unwrap_or(UNKNOWN)
    }

    fn region(&mut self, region: &'k [Statement]) {
        for statement in region {
            match statement {
                Statement::Let(value) => self.compute(*value),
                Statement::Do(instruction) if self.is_left_out(instruction) => {}
                Statement::Do(instruction) => self.instruction(instruction),
            }
        }
    }

    fn compute(&mut self, value: Value) {
        let (code, to) = (&self.kernel.code, self.register(value));
        if to != UNKNOWN {
            let (def, operands) = (code[value], code[value].operands.map(|operand| self.register(operand)));
            self.slice.steps.push(Step::Compute {
                to,
                op: def.op,
                ty: def.ty,
                from: code[def.operands[0]].ty,
                operands,
            });
        }
    }

    fn instruction(&mut self, instruction: &'k Instruction) {
        let first = instruction.operands.first().map_or(UNKNOWN, |operand| self.register(*operand));
        let step = match instruction.kind {
            Kind::If => return self.branch(instruction, first),
            Kind::Block(label) | Kind::Loop(label, _) => return self.construct(instruction, label),
            Kind::Jump(label) => self.jump(label, &instruction.operands),
            Kind::Vote(_) => return self.compute(instruction.results[0]),
            Kind::Check(_) if first != UNKNOWN => Step::Check(first),
            Kind::Fail(_) => Step::Fail,
            _ if is_barrier(instruction) => Step::Barrier,
            _ => return self.access(instruction).unwrap_or_default(),
        };
        self.slice.steps.push(step);
    }

    fn branch(&mut self, branch: &'k Instruction, condition: Register) {
        let (at, if_unknown) = (self.slice.steps.len(), self.skip(self.summaries[&branch.key()].reach));
        self.slice.steps.push(Step::Fail);
        if condition != UNKNOWN {
            self.region(&branch.body);
        }
        self.slice.steps[at] = Step::Branch { condition, otherwise: self.slice.steps.len(), if_unknown };
    }

    fn construct(&mut self, construct: &'k Instruction, label: Label) {
        self.open.push(construct);
        let is_loop = matches!(construct.kind, Kind::Loop(..));
        if is_loop {
            self.slice.steps.extend([Step::EnterLoop(label), self.jump(label, &construct.operands)]);
            self.slice.targets[label.0] = self.slice.steps.len();
            self.slice.steps.push(Step::NextPass { of: label, if_long: self.skip(self.depths[label.0]) });
        }
        self.region(&construct.body);
        if !is_loop {
            self.slice.targets[label.0] = self.slice.steps.len();
        }
        self.open.pop();
    }

    fn jump(&self, label: Label, values: &[Value]) -> Step {
        let moves = self.open[self.depths[label.0]].results.iter().zip(values);
        let moves = moves.map(|(result, value)| (self.register(*result), self.register(*value)));
        Step::Jump(label, moves.filter(|(to, _)| *to != UNKNOWN).collect())
    }

    /// For a point from which some way leads to the open block or loop at this depth.
    fn skip(&self, mut depth: usize) -> Skip {
        let Some(mut construct) = self.open.get(depth) else { return Skip::Nothing };
        while self.summaries[&construct.key()].reach < depth {
            depth = self.summaries[&construct.key()].reach;
            construct = &self.open[depth];
        }
        let Summary { has_barrier, may_wait, .. } = self.summaries[&construct.key()];
        let (Kind::Block(label), false) = (&construct.kind, may_wait) else { return Skip::Everything };
        let results = construct.results.iter().map(|result| self.register(*result)).collect();
        let as_loop = |outer: &&Instruction| if let Kind::Loop(label, _) = outer.kind { Some(label) } else { None };
        let loops_around = self.open[..depth].iter().filter_map(as_loop).collect();
        Skip::Block { label: *label, results, has_barrier, loops_around }
    }

    fn access(&mut self, access: &Instruction) -> Option<()> {
        let (usage, code) = (*self.uses.get(&access.key())?, &self.kernel.code);
        let (base, ty) = (code.base(access.operands[0])?, code.accessed(access)?);
        let object = self.kernel.objects[base.object()];
        self.slice.objects.entry(base.object()).or_insert_with(|| {
            let element = |ty: &&ir::Type| if let ir::Kind::Array(element, _) = ty.kind { Some(element) } else { None };
            let indexed =
                std::iter::successors(Some(object.ty), element).skip(matches!(object.origin, Origin::Local(_)).into());
            let strides = indexed.map(|ty| size(ty) as u64).collect();
            Object { name: object.name, is_local: object.space() == Space::Local, strides }
        });
        self.slice.steps.push(Step::Access(self.slice.accesses.len(), self.register(access.operands[1])));
        let (field, unit, bytes) = (base.byte() as u64, ty.bytes.into(), ty.size() as u64);
        self.slice.accesses.push(Access { object: base.object(), usage, site: access.line, field, unit, bytes });
        Some(())
    }
}

/// A subgroup or matrix operation counts too, since on some devices it has one inside.
fn is_barrier(instruction: &Instruction) -> bool {
    instruction.is_collective() && matches!(instruction.kind, Kind::Barrier | Kind::Call(_))
}

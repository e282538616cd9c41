//! A pass never changes a kernel in place. It copies the kernel through a [`Builder`], and steps in where it has
//! something to change. The copy leaves out all that is dead.

use super::liveness::is_removable;
use super::{Address, Builder, Code, Instruction, Kernel, Kind, Label, Liveness, Site, Statement, Value};
use crate::compiler::ir::{Function, Unroll};

/// Each method's default makes a plain copy.
pub trait Pass: Sized {
    /// The new value for an old one that a `Let` defines.
    fn value(&mut self, copier: &mut Copier, old: Value) -> Value {
        copier.copy_value(old)
    }

    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        copier.copy_instruction(self, old);
    }

    /// May change the values that are passed to the block or loop `target`.
    fn depart(&mut self, _: &mut Copier, _target: Label, _values: &mut Vec<Value>) {}

    /// Undoes that change in a block's new results, or in a loop's new parameters.
    fn arrive(&mut self, _: &mut Copier, _target: Label, _values: &mut Vec<Value>) {}
}

/// The pass that only copies, and so simplifies.
impl Pass for () {}

pub struct Copier<'a> {
    pub old: &'a Code,
    pub liveness: &'a Liveness,
    pub new: Builder,
    /// By old value.
    values: Vec<Value>,
    /// By old label.
    targets: Vec<Target>,
}

#[derive(Clone)]
struct Target {
    label: Label,
    is_loop: bool,
    /// The old results or parameters that the copy has too, with their positions.
    kept: Vec<(usize, Value)>,
}

/// The kernel, with `fill` to copy its body.
pub fn rewrite_with(
    kernel: Kernel,
    code: &Code,
    liveness: &Liveness,
    fill: impl for<'a> FnOnce(&mut Copier<'a>),
) -> Kernel {
    let mut copier = Copier {
        old: code,
        liveness,
        new: Builder::new(kernel, Site { function: Function::NONE, line: 0 }),
        values: vec![Value::NONE; code.defs.len()],
        targets: vec![Target { label: Label(0), is_loop: false, kept: Vec::new() }; code.labels],
    };
    fill(&mut copier);
    copier.new.finish()
}

pub fn rewrite(mut kernel: Kernel, pass: &mut impl Pass) -> Kernel {
    let code = std::mem::take(&mut kernel.code);
    rewrite_with(kernel, &code, &Liveness::of(&code), |copier| copier.copy_region(pass, &copier.old.body))
}

impl<'a> Copier<'a> {
    /// The new value for an old one.
    pub fn get(&mut self, old: Value) -> Value {
        if self.values[old.index()] == Value::NONE {
            debug_assert!(self.old[old].op.is_everywhere(), "{old:?} is used before it is defined");
            let new = self.copy_value(old);
            self.set(old, new);
        }
        self.values[old.index()]
    }

    pub fn get_all(&mut self, old: &[Value]) -> Vec<Value> {
        old.iter().map(|old| self.get(*old)).collect()
    }

    /// The new value, if the old one has been copied.
    pub fn copied(&self, old: Value) -> Option<Value> {
        Some(self.values[old.index()]).filter(|new| *new != Value::NONE)
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.values[old.index()] = new;
        self.new.name(new, self.old[old].name);
    }

    pub fn copy_value(&mut self, old: Value) -> Value {
        let def = &self.old[old];
        let operands = def.operands.map(|operand| if operand == Value::NONE { operand } else { self.get(operand) });
        self.new.pure(def.op, def.ty, &operands[..def.operands().len()])
    }

    pub fn copy_region(&mut self, pass: &mut impl Pass, region: &'a [Statement]) {
        for statement in region {
            match statement {
                _ if self.new.has_ended() => return,
                Statement::Let(old) if self.liveness.is_live(*old) => {
                    self.new.line = self.old[*old].line;
                    let new = pass.value(self, *old);
                    self.set(*old, new);
                }
                Statement::Do(old) if !is_removable(old) || old.results.iter().any(|r| self.liveness.is_live(*r)) => {
                    self.new.line = old.line;
                    pass.instruction(self, old);
                }
                _ => {}
            }
        }
    }

    pub fn copy_instruction(&mut self, pass: &mut impl Pass, old: &'a Instruction) {
        match old.kind {
            Kind::If => {
                let condition = self.get(old.operands[0]);
                if self.new.open_if(condition) {
                    self.copy_region(pass, &old.body);
                    self.new.line = old.line;
                    self.new.close_if();
                }
            }
            Kind::Block(label) => {
                self.open_block(old, label);
                self.copy_region(pass, &old.body);
                self.new.line = old.line;
                if let Some(results) = self.new.close_block() {
                    self.receive(pass, label, results);
                }
            }
            Kind::Loop(label, unroll) => {
                let first = self.enter_loop(old, label);
                self.copy_loop(pass, old, first, unroll);
            }
            Kind::Jump(label) => self.jump(pass, label, &old.operands),
            _ => {
                let operands = self.get_all(&old.operands);
                let results = self.emit_like(old, old.kind.clone(), &operands);
                self.set_results(old, &results);
            }
        }
    }

    /// Adds a jump to an old target, with these old values.
    pub fn jump(&mut self, pass: &mut impl Pass, target: Label, values: &[Value]) {
        let mut values = self.passed(target, values);
        pass.depart(self, target, &mut values);
        self.new.jump(self.label(target), &values);
    }

    pub fn set_results(&mut self, old: &Instruction, new: &[Value]) {
        old.results.iter().zip(new).for_each(|(old, new)| self.set(*old, *new));
    }

    /// Adds an instruction that holds no region and has the result types of `old`. Returns its results.
    pub fn emit_like(&mut self, old: &Instruction, kind: Kind, operands: &[Value]) -> Vec<Value> {
        let address = || Address { base: operands[0], offset: operands[1] };
        match kind {
            Kind::Load(access) => return vec![self.new.load(self.old[old.results[0]].ty, address(), access)],
            Kind::Store(access) => self.new.store(address(), operands[2], access),
            Kind::Check(fault) => self.new.check(fault, operands[0], [operands[1], operands[2]]),
            Kind::Fail(fault) => self.new.fail(fault, [operands[0], operands[1]]),
            Kind::Vote(_) | Kind::VoteOnCount(_) => return vec![self.new.vote(kind, operands[0])],
            _ => {
                let types = Vec::from_iter(old.results.iter().map(|result| self.old[*result].ty));
                return self.new.emit(kind, operands, &types);
            }
        }
        Vec::new()
    }

    fn open_block(&mut self, old: &Instruction, label: Label) {
        let kept = old.results.iter().copied().enumerate().filter(|(_, result)| self.liveness.is_live(*result));
        self.targets[label.0] = Target { kept: kept.collect(), is_loop: false, label: self.new.open_block() };
    }

    /// Returns the first values of the parameters that the loop needs.
    pub fn enter_loop(&mut self, old: &Instruction, label: Label) -> Vec<Value> {
        let mut kept = Vec::new();
        for (at, parameter) in
            old.results.iter().enumerate().filter(|(_, parameter)| self.liveness.is_live(**parameter))
        {
            if self.liveness.is_invariant(self.old, *parameter) {
                let first = self.get(old.operands[at]);
                self.set(*parameter, first);
            } else {
                kept.push((at, *parameter));
            }
        }
        self.targets[label.0] = Target { label: Label(usize::MAX), is_loop: true, kept };
        self.passed(label, &old.operands)
    }

    /// Follows [`Self::enter_loop`].
    pub fn copy_loop(
        &mut self,
        pass: &mut impl Pass,
        old: &'a Instruction,
        mut first: Vec<Value>,
        unroll: Option<Unroll>,
    ) {
        let Kind::Loop(label, _) = old.kind else { unreachable!("a loop") };
        if self.liveness.jumps[label.0] == 0 {
            return self.copy_region(pass, &old.body);
        }
        pass.depart(self, label, &mut first);
        let parameters;
        (self.targets[label.0].label, parameters) = self.new.open_loop(&first, unroll);
        self.receive(pass, label, parameters);
        self.copy_region(pass, &old.body);
        self.new.line = old.line;
        self.new.close_loop();
    }

    /// Copies one pass of a loop, with these values for its parameters. Returns those for the next, if there is one.
    pub fn copy_pass(&mut self, pass: &mut impl Pass, old: &'a Instruction, values: Vec<Value>) -> Option<Vec<Value>> {
        let Kind::Loop(label, _) = old.kind else { unreachable!("a loop") };
        self.receive(pass, label, values);
        self.targets[label.0].label = self.new.open_block();
        self.copy_region(pass, &old.body);
        self.new.close_block()
    }

    /// The old results or parameters of a block or a loop that its copy has too.
    pub fn kept(&self, old: Label) -> Vec<Value> {
        self.targets[old.0].kept.iter().map(|(_, value)| *value).collect()
    }

    pub fn label(&self, old: Label) -> Label {
        self.targets[old.0].label
    }

    pub fn is_loop(&self, old: Label) -> bool {
        self.targets[old.0].is_loop
    }

    /// False while a loop's first values are being passed.
    pub fn is_open(&self, old: Label) -> bool {
        self.label(old) != Label(usize::MAX)
    }

    fn passed(&mut self, label: Label, operands: &[Value]) -> Vec<Value> {
        (0..self.targets[label.0].kept.len()).map(|at| self.get(operands[self.targets[label.0].kept[at].0])).collect()
    }

    fn receive(&mut self, pass: &mut impl Pass, label: Label, mut values: Vec<Value>) {
        pass.arrive(self, label, &mut values);
        self.kept(label).into_iter().zip(values).for_each(|(old, new)| self.set(old, new));
    }
}

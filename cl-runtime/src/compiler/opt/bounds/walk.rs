//! Goes through a kernel in order, and answers a [`Question`] at each statement that it concerns.

use rustc_hash::{FxHashMap, FxHashSet};

use super::digits::Footprint;
use super::loops::Guesses;
use super::owners::owned;
use super::polynomial::Polynomial;
use super::search::{Case, Context, Form, Interval, Knowledge};
use super::terms::Term;
use super::{Findings, Fit, Prover, Question};
use crate::compiler::ir::{self, Type, Unroll};
use crate::compiler::opt::ssa::{
    Code, Instruction, Kernel, Kind, Label, Liveness, Op, Origin, Space, Statement, Ty, Value, alignment, any, last,
    size, visit,
};

/// The steps of the search, for a check and for a width.
const CHECK_STEPS: u32 = 96;
const WIDTH_STEPS: u32 = 8;
/// How many of the conditions before a jump are kept with its values.
const CASE_CONDITIONS: usize = 8;
/// A loop of so many passes may run to its end after a fault. It takes no longer than it would have without.
const SHORT_LOOP: i128 = 1 << 18;
/// The greatest constant that a loop's end is taken to be.
const MAX_FIXED_LEN: i128 = 128;
/// The rounds in which guesses about loops may fail.
const ROUNDS: usize = 8;

struct Walk<'w, 'p> {
    context: Context<'w, 'p>,
    question: Question<'w>,
    /// Whether a check gives a fact, as it does unless the work-item goes on after it.
    trusts_checks: bool,
    /// By value, whether it goes into an address, a check or a branch. The others are data, and nothing is asked of them.
    matters: &'w [bool],
    guesses: &'w mut Guesses,
    /// The values that some loop's parameter is compared with.
    loop_ends: &'w FxHashSet<Value>,
    findings: Findings,
    footprints: Vec<Footprint>,
    /// The open blocks and loops.
    targets: FxHashMap<Label, (&'w Instruction, usize)>,
    /// What the branches and checks so far say. With each target is how many there were before it.
    conditions: Vec<(Value, bool)>,
    /// By block, the last of those conditions at each jump to it.
    arrivals: FxHashMap<Label, Vec<Vec<(Value, bool)>>>,
    /// By a block's result or a loop's parameter, the values that it has been given, and what holds of each.
    merged: FxHashMap<Value, Vec<(Value, Merged)>>,
    /// The intervals of the parameters of loops that have ended, over all their passes.
    concluded: FxHashMap<Value, Interval>,
}

#[derive(Clone, Copy)]
struct Merged {
    interval: Interval,
    fit: Fit,
    given: Term,
}

pub fn analyse(prover: &mut Prover, kernel: &Kernel, question: Question) -> Findings {
    let (code, matters) = (&kernel.code, what_matters(kernel, question, prover.target.is_cpu));
    let (mut guesses, required, missed) = (Guesses::default(), prover.required.len(), prover.missed.len());
    let mut parameters = FxHashSet::<&Value>::default();
    visit(&code.body, &mut |inner| {
        parameters.extend(inner.results.iter().filter(|_| matches!(inner.kind, Kind::Loop(..))))
    });
    let tests = code.defs.iter().filter(|def| def.op == Op::Lt && parameters.contains(&&def.operands[0]));
    let loop_ends = FxHashSet::from_iter(tests.map(|def| def.operands[1]));
    for round in 0.. {
        guesses.is_last_round = round == ROUNDS;
        prover.required.truncate(required);
        prover.missed.truncate(missed);
        let known = vec![Knowledge::default(); code.defs.len()];
        let ids = (0..).map(Value).zip(&code.defs).filter(|(_, def)| matches!(def.op, Op::Id(..)));
        let ids = ids.map(|(value, _)| value).collect();
        let context =
            Context { prover, kernel, code, known, ids, log: Vec::new(), path: Term::TRUE, assumptions: 0, steps: 0 };
        let (targets, conditions, arrivals, merged, concluded, findings, footprints) = Default::default();
        let mut walk = Walk {
            trusts_checks: !kernel.defers_faults,
            context,
            question,
            matters: &matters,
            guesses: &mut guesses,
            loop_ends: &loop_ends,
            findings,
            footprints,
            targets,
            conditions,
            arrivals,
            merged,
            concluded,
        };
        (0..)
            .map(Value)
            .zip(&code.defs)
            .filter(|(_, def)| def.op.is_everywhere())
            .for_each(|(value, _)| walk.value(value));
        walk.context.relate_ids();
        walk.region(&code.body);
        let Walk { mut findings, footprints, .. } = walk;
        if !guesses.revise() {
            findings.needless.extend(owned(prover, kernel, footprints));
            return findings;
        }
    }
    unreachable!("the last round guesses nothing")
}

/// The values that a sum of multiples is made of.
fn add_summands(code: &Code, value: Value, summands: &mut Vec<Value>) {
    match (code[value].op, code[value].operands) {
        (Op::Add, [a, b, _]) => [a, b].into_iter().for_each(|operand| add_summands(code, operand, summands)),
        (Op::Mul, [a, b, _]) if code.bits(b).is_some() => add_summands(code, a, summands),
        _ => summands.push(value),
    }
}

fn what_matters(kernel: &Kernel, question: Question, is_cpu: bool) -> Vec<bool> {
    let code = &kernel.code;
    let has_hints = any(&code.body, &|inner| matches!(inner.kind, Kind::Loop(_, Some(Unroll::Fully))));
    let keeps_local_sums = has_hints && !is_cpu && !kernel.defers_faults;
    let is_local = |access: &Instruction| {
        code.base(access.operands[0]).is_some_and(|base| kernel.objects[base.object()].space() == Space::Local)
    };
    let mut roots = Vec::new();
    visit(&code.body, &mut |instruction| match instruction.kind {
        Kind::Check(_) | Kind::If => roots.push(instruction.operands[0]),
        // A GPU's local addresses are 32 bits wide whatever the C says. NVIDIA's compiler folds a loop's constants into
        // the accesses only if their sum is left in 64 bits.
        Kind::Load(_) | Kind::Store(_) if question == Question::Widths && keeps_local_sums && is_local(instruction) => {
            add_summands(code, instruction.operands[1], &mut roots)
        }
        Kind::Store(_) if matches!(question, Question::Owners(_)) => roots.push(instruction.operands[1]),
        _ if matches!(question, Question::Widths | Question::Speculation(_)) => {
            roots.extend(instruction.addresses().iter().map(|at| instruction.operands[at + 1]))
        }
        _ => {}
    });
    // A select is a branch, and a 64-bit integer is slow to turn into a float.
    let selects = code.defs.iter().filter(|def| def.op == Op::Select || def.op == Op::Cast && def.ty.is_float());
    roots.extend(selects.map(|def| def.operands[0]));
    Liveness::of(code).reached_from(code, roots, |value| code[value].ty.is_integer() || code[value].ty == Ty::BOOL)
}

impl<'w> Walk<'w, '_> {
    fn region(&mut self, region: &'w [Statement]) {
        let (before, conditions) = (self.context.log.len(), self.conditions.len());
        for statement in region {
            match statement {
                Statement::Let(value) => self.value(*value),
                Statement::Do(instruction) => self.instruction(instruction),
            }
        }
        self.context.forget_since(before);
        self.conditions.truncate(conditions);
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        self.context.assume_condition(condition, holds);
        self.conditions.push((condition, holds));
    }

    /// Puts the condition into the guard if the sample meets it, and else notes it as missed.
    fn accept(&mut self, condition: Term) -> bool {
        let (holds, path) = (self.context.holds(condition), self.context.path);
        if holds {
            let condition = self.context.where_reached(condition);
            self.context.prover.required.push(condition);
        } else if self.context.prover.terms.range(condition).1 >= 0 {
            let condition = self.context.both(condition, path);
            self.context.prover.missed.push(condition);
        }
        holds
    }

    fn value(&mut self, value: Value) {
        let def = self.context.code[value];
        let is_to_float = def.op == Op::Cast && def.ty.is_float();
        if !(self.matters[value.index()] || is_to_float || def.op.is_everywhere()) {
            return;
        }
        self.context.steps = WIDTH_STEPS;
        self.context.define(value);
        match (self.question, def.op) {
            (Question::Checks, Op::Overflows(_)) => {
                self.context.steps = CHECK_STEPS;
                let proof = self.context.prove_condition(value, false);
                if self.accept(proof) {
                    self.decide(value, false);
                }
            }
            // The user's own branches go only if no launch takes them, or each would double the builds.
            (Question::Checks, Op::Lt | Op::Eq) if self.context.code[def.operands[0]].ty.is_integer() => {
                for holds in [false, true] {
                    self.context.steps = 0;
                    let proof = self.context.prove_condition(value, holds);
                    if self.context.prover.terms.always_holds(proof) {
                        self.decide(value, holds);
                    }
                }
            }
            // As where a fixed number of items is zipped with more. The loop over them can then be unrolled.
            (Question::Checks, Op::Min)
                if let Some(limit @ ..=MAX_FIXED_LEN) = self.context.code.number(def.operands[1]) =>
            {
                let other = self.context.exact(def.operands[0]);
                let proof = self.context.prove(&Form { polynomial: other.polynomial.plus(-limit), ..other });
                if self.context.holds(proof) && self.loop_ends.contains(&value) && self.accept(proof) {
                    self.findings.at_limit.insert(value);
                }
            }
            (Question::Widths, Op::Id(..)) => self.measure_result(value),
            (Question::Widths, op) if !op.is_everywhere() => self.measure(value),
            _ => {}
        }
    }

    fn decide(&mut self, condition: Value, holds: bool) {
        self.findings.decided.insert(condition, holds);
        self.context.known[condition.index()].term = Some(Term::constant(holds.into()));
    }

    /// Notes how an operation's result and operands fit 32 bits.
    fn measure(&mut self, value: Value) {
        let (code, def) = (self.context.code, self.context.code[value]);
        let operands = &def.operands()[usize::from(def.op == Op::Select)..];
        let is_wide_enough =
            |operand: &Value| code[*operand].ty.is_integer() && (code[*operand].ty.bytes >= 4 || def.op == Op::Cast);
        if !operands.iter().all(is_wide_enough) {
            return;
        }
        if def.ty.is_integer() {
            self.measure_result(value);
        }
        let is_sum = matches!(def.op, Op::Add | Op::Sub | Op::Mul | Op::Shl);
        if is_sum && !self.findings.fit(value).in_i32 {
            return;
        }
        // A 32-bit result could also fit by wrapping, unless its form is the sum of the operands' forms.
        let is_their_sum =
            self.context.known[value.index()].form.is_some() && self.context.known[value.index()].term.is_none();
        let mut fits = [Fit::default(); 3];
        for (fit, operand) in fits.iter_mut().zip(def.operands()).filter(|(_, operand)| code[**operand].ty.is_integer())
        {
            let (found, given) = self.fit(*operand);
            *fit = found;
            self.require(given);
        }
        if is_sum && def.ty.bytes == 4 && !is_their_sum && !self.is_unwrapped(value) {
            fits = [Fit::default(); 3];
        }
        self.findings.operand_fits.insert(value, fits);
        if matches!(def.op, Op::Shl | Op::Shr) {
            let amount = self.context.exact(def.operands[1]);
            let is_small = self.context.prove_within(&amount, 0, 31);
            if self.context.holds(is_small) && self.accept(is_small) {
                self.findings.small_shifts.insert(value);
            }
        }
    }

    /// Whether an operation on inputs gives a number that fits `i32`, before it wraps.
    fn is_unwrapped(&mut self, value: Value) -> bool {
        let def = self.context.code[value];
        let (left, right) = (self.context.operand(def.operands[0]), self.context.operand(def.operands[1]));
        let result = self.context.arithmetic(def.op, &left, &right).filter(|_| def.op != Op::Shl);
        let proof =
            result.map_or(Term::FALSE, |result| self.context.prove_within(&result, i32::MIN.into(), i32::MAX.into()));
        self.context.holds(proof) && self.accept(proof)
    }

    fn measure_result(&mut self, value: Value) {
        let (fit, given) = self.fit(value);
        self.require(given);
        self.findings.fits.insert(value, fit);
    }

    fn require(&mut self, condition: Term) {
        if !self.context.prover.terms.always_holds(condition) {
            self.accept(condition);
        }
    }

    /// How the value's form fits at this point, and the condition for that.
    fn fit(&mut self, value: Value) -> (Fit, Term) {
        let (ty, context) = (self.context.code[value].ty, &mut self.context);
        if let Some(bits) = context.code.bits(value).filter(|_| ty.bytes >= 4) {
            let (number, signed) = (ty.number(bits), ty.signed().number(bits));
            let in_i32 = i32::try_from(signed).is_ok();
            return (
                Fit { in_i32, in_u32: u32::try_from(number).is_ok() && (number == signed || !in_i32) },
                Term::TRUE,
            );
        }
        let form = if ty.bytes < 4 { context.exact(value) } else { context.form(value) };
        let most_unsigned = ty.max().min(u32::MAX.into());
        let ranges = [(0, i32::MAX.into()), (i32::MIN.into(), i32::MAX.into()), (0, most_unsigned)];
        let fits = [Fit::BOTH, Fit { in_i32: true, in_u32: false }, Fit { in_i32: false, in_u32: true }];
        for (fit, (least, most)) in fits.into_iter().zip(ranges) {
            context.steps = if fit == Fit::BOTH { WIDTH_STEPS } else { 0 };
            let proof = context.prove_within(&form, least, most);
            if context.holds(proof) {
                return (fit, proof);
            }
        }
        (Fit::default(), Term::TRUE)
    }

    fn instruction(&mut self, instruction: &'w Instruction) {
        let Instruction { operands, results, body, .. } = instruction;
        match instruction.kind {
            Kind::Check(_) => {
                self.ask_whether_needless(instruction, true);
                if self.trusts_checks {
                    self.assume(operands[0], true);
                }
            }
            Kind::If => {
                if last(body).is_some_and(|end| matches!(end.kind, Kind::Fail(_))) {
                    self.ask_whether_needless(instruction, false);
                }
                let before = self.context.log.len();
                self.assume(operands[0], true);
                self.region(body);
                self.context.forget_since(before);
                self.conditions.pop();
                self.assume(operands[0], false);
            }
            Kind::Block(label) => {
                self.targets.insert(label, (instruction, self.conditions.len()));
                self.region(body);
                results.iter().for_each(|result| self.conclude(*result, true));
                // What held at a block's only jump holds after it.
                if let Some([only]) = self.arrivals.remove(&label).as_deref() {
                    only.iter().for_each(|(condition, holds)| self.assume(*condition, *holds));
                }
            }
            Kind::Loop(label, _) => {
                self.targets.insert(label, (instruction, self.conditions.len()));
                results.iter().zip(operands).for_each(|(parameter, first)| self.merge(*parameter, *first));
                let counter =
                    self.context.enter_loop(instruction, self.guesses, |parameter| self.matters[parameter.index()]);
                let is_speculated =
                    matches!(self.question, Question::Speculation(loops) if loops.contains(&instruction.key()));
                let trusts_checks = self.trusts_checks;
                self.trusts_checks &= !is_speculated;
                self.region(body);
                self.trusts_checks = trusts_checks;
                results.iter().for_each(|parameter| self.conclude(*parameter, false));
                if self.question == Question::Passes
                    && counter.is_some_and(|(counter, step)| self.is_short(counter, step))
                {
                    self.findings.needless.insert(instruction.key());
                }
            }
            Kind::Jump(label) => {
                let (target, earlier) = self.targets[&label];
                let recent = earlier.max(self.conditions.len().saturating_sub(CASE_CONDITIONS));
                let conditions = self.conditions[recent..].to_vec();
                self.arrivals.entry(label).or_default().push(conditions.clone());
                for (at, (result, value)) in target.results.iter().zip(operands).enumerate() {
                    self.merge(*result, *value);
                    if let Some(first) = target.operands.get(at) {
                        let required =
                            self.context.check_invariants(self.guesses, *result, *first, *value, CHECK_STEPS);
                        self.context.prover.required.push(required);
                    } else if self.matters[result.index()] {
                        let case = Case { value: *value, conditions: conditions.clone() };
                        self.context.known[result.index()].cases.push(case);
                    }
                }
            }
            Kind::Call(ref call) if self.question == Question::Widths && self.context.kernel.defers_faults => {
                // A reference to a number may stand for those after it too.
                for (&at, target) in call.references.iter().zip(&call.targets).filter(|(_, ty)| is_aggregate(ty)) {
                    if self.is_inside(operands[at], operands[at + 1], alignment(target), size(target)) {
                        self.findings.valid_references.insert((instruction.key(), at));
                    }
                }
            }
            Kind::Vote(_) => self.context.define(results[0]),
            Kind::Load(_) | Kind::Store(_) | Kind::Atomic(_) => {
                if self.question == Question::Widths {
                    self.access(instruction);
                } else if matches!(self.question, Question::Speculation(_)) && !self.trusts_checks {
                    self.ask_whether_inside(instruction);
                } else if let Question::Owners(suspects) = self.question
                    && let Some(phase) = suspects.phases.get(&instruction.key())
                {
                    self.footprints.extend(self.context.footprint(instruction, *phase, &suspects.varies));
                }
                if matches!(instruction.kind, Kind::Load(_)) && self.matters[results[0].index()] {
                    self.context.define_load(instruction);
                }
            }
            _ => {}
        }
    }

    fn ask_whether_needless(&mut self, instruction: &Instruction, holds: bool) {
        if self.question == Question::Checks {
            self.context.steps = CHECK_STEPS;
            let proof = self.context.prove_condition(instruction.operands[0], holds);
            if self.accept(proof) {
                self.findings.needless.insert(instruction.key());
            }
        }
    }

    fn merge(&mut self, result: Value, value: Value) {
        let code = self.context.code;
        if !self.matters[result.index()] || !code[result].ty.is_integer() {
            return;
        }
        // Nothing looks at an undefined value, and the C has a zero in its place.
        let mut new = Merged { interval: (Term::ZERO, Term::ZERO), fit: Fit::BOTH, given: Term::TRUE };
        if code[value].op != Op::Undefined {
            new.interval = self.context.range(value);
            if self.question == Question::Widths {
                let (fit, given) = self.fit(value);
                (new.fit, new.given) = (fit, self.context.where_reached(given));
            }
        }
        self.merged.entry(result).or_default().push((value, new));
    }

    fn conclude(&mut self, result: Value, is_of_block: bool) {
        let (terms, ty) = (&mut self.context.prover.terms, self.context.code[result].ty);
        let mut all: Option<Merged> = None;
        for (value, mut one) in self.merged.remove(&result).unwrap_or_default() {
            // Once a loop has ended, more is known of its parameter than at the jump that took it out.
            if let Some((low, high)) = self.concluded.get(&value) {
                one.interval = (terms.max(one.interval.0, *low), terms.min(one.interval.1, *high));
                if self.findings.fit(value) == Fit::BOTH {
                    (one.fit, one.given) = (Fit::BOTH, Term::TRUE);
                }
            }
            all = Some(all.map_or(one, |all| Merged {
                interval: (terms.min(all.interval.0, one.interval.0), terms.max(all.interval.1, one.interval.1)),
                fit: all.fit.and(one.fit),
                given: terms.both(all.given, one.given),
            }));
        }
        let Some(Merged { interval, fit, given }) = all else { return };
        if is_of_block {
            self.context.narrow(result, Term::TRUE, Some(interval.0), Some(interval.1));
        } else {
            self.concluded.insert(result, interval);
        }
        // As an atom, an unsigned value is never a negative one that has wrapped.
        if self.question == Question::Widths && ty.bytes >= 4 && fit.in_i32 && (fit.in_u32 || ty.is_signed()) {
            self.context.prover.required.push(given);
            self.findings.fits.insert(result, fit);
        }
    }

    fn access(&mut self, access: &Instruction) {
        let context = &mut self.context;
        let (Some(base), Some(ty)) = (context.code.base(access.operands[0]), context.code.accessed(access)) else {
            return;
        };
        context.steps = CHECK_STEPS / 4;
        let offset = context.exact(access.operands[1]);
        let fits =
            context.prove_within(&offset, 0, i128::from(i32::MAX) - (base.byte() / usize::from(ty.bytes)) as i128);
        if self.accept(fits) {
            self.findings.narrow_offsets.insert(access.key());
        }
        if self.context.kernel.defers_faults {
            self.ask_whether_inside(access);
        }
    }

    fn ask_whether_inside(&mut self, access: &Instruction) {
        let (Some(ty), [base, offset, ..]) = (self.context.code.accessed(access), &access.operands[..]) else { return };
        if self.is_inside(*base, *offset, ty.bytes.into(), ty.size()) {
            self.findings.needless.insert(access.key());
        }
    }

    /// Whether a loop makes few passes, each of which moves `counter` by `step`.
    fn is_short(&mut self, counter: Value, step: Term) -> bool {
        let (Some(&(low, high)), terms) = (self.concluded.get(&counter), &mut self.context.prover.terms) else {
            return false;
        };
        let (distance, most) = (terms.sub(high, low), terms.mul(step, Term::constant(SHORT_LOOP)));
        let room = terms.sub(most, distance);
        let condition = terms.both(room, step.plus(-1));
        self.context.holds(condition) && self.accept(condition)
    }

    /// Whether so many bytes at an address lie inside its object. The offset counts in `unit`.
    fn is_inside(&mut self, base: Value, offset: Value, unit: usize, bytes: usize) -> bool {
        let context = &mut self.context;
        let Some(base) = context.code.base(base) else { return false };
        let object = context.kernel.objects[base.object()];
        let room = match object.origin {
            Origin::Buffer { len, .. } => {
                let len = context.prover.input(len, Ty::U64);
                context.prover.terms.mul(len, Term::constant(size(object.ty) as i128))
            }
            _ => Term::constant(object.bytes().unwrap_or(0) as i128),
        };
        let (room, offset) = (Form::from(Polynomial::constant(room)), context.exact(offset));
        let goal = context.combine(&room, Term::constant(-(unit as i128)), &offset, -((base.byte() + bytes) as i128));
        context.steps = CHECK_STEPS;
        let proof = context.prove(&goal);
        self.accept(proof)
    }
}

fn is_aggregate(ty: &Type) -> bool {
    !matches!(ty.kind, ir::Kind::Slice(_)) && size(ty) > alignment(ty)
}

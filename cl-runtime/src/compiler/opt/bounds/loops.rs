//! What holds of a loop's parameters in every pass.
//!
//! Invariants are guessed from the way that a parameter changes, assumed at the loop's start, and checked at each jump
//! back. If one fails it is dropped, and the whole analysis starts again. This is known as the Houdini algorithm.
//!
//! A parameter that grows by the same amount in each pass needs no guess. It is a multiple of the loop's counter.

use rustc_hash::FxHashMap;

use super::polynomial::Polynomial;
use super::search::{Context, Form};
use super::terms::Term;
use crate::compiler::opt::ssa::{Code, Def, Instruction, Kind, Op, Statement, Value};

#[derive(Clone, Copy, PartialEq)]
pub struct Invariants {
    never_falls: bool,
    never_grows: bool,
    ceiling: Ceiling,
}

/// For a parameter that the loop's first test does not bound, as in `while i + 4 <= n`.
#[derive(Clone, Copy, PartialEq)]
enum Ceiling {
    None,
    /// Far enough from overflow to see how high the next value goes. That is the guess for the next round.
    Probe,
    At(Term),
}

#[derive(Default)]
pub struct Guesses {
    by_parameter: FxHashMap<Value, Invariants>,
    /// What the next round is to assume in their place.
    revised: FxHashMap<Value, Invariants>,
    /// In the last round, no guess that can fail is left.
    pub is_last_round: bool,
}

const NOTHING: Invariants = Invariants { never_falls: false, never_grows: false, ceiling: Ceiling::None };

impl Guesses {
    /// Whether the round has rested on a guess that did not hold.
    pub fn revise(&mut self) -> bool {
        let has_changed = !self.revised.is_empty();
        let directions = |invariants: &Invariants| (invariants.never_falls, invariants.never_grows);
        let was_wrong =
            self.revised.iter().any(|(parameter, kept)| directions(kept) != directions(&self.by_parameter[parameter]));
        for (parameter, mut kept) in self.revised.drain() {
            // A ceiling that was found under a wrong guess means nothing.
            if was_wrong && kept.never_falls && self.by_parameter[&parameter].ceiling == Ceiling::Probe {
                kept.ceiling = Ceiling::Probe;
            }
            self.by_parameter.insert(parameter, kept);
        }
        has_changed
    }
}

/// The condition of the loop's first branch.
fn first_test(repeat: &Instruction) -> Option<Value> {
    let mut instructions = repeat.body.iter().filter_map(Statement::instruction);
    instructions.find(|inner| matches!(inner.kind, Kind::If)).map(|branch| branch.operands[0])
}

fn mentions(code: &Code, value: Value, wanted: Value, depth: u32) -> bool {
    value == wanted
        || depth > 0 && code[value].operands().iter().any(|operand| mentions(code, *operand, wanted, depth - 1))
}

/// How far into a test a parameter is looked for.
const TEST_DEPTH: u32 = 5;

fn guess(code: &Code, repeat: &Instruction, parameter: Value, next: Option<Value>) -> Invariants {
    let (mut never_falls, mut never_grows) = (true, true);
    match next.map(|next| (code[next].op, code.with_addend(next))) {
        Some((_, (start, step))) if start == parameter => (never_falls, never_grows) = (step >= 0, step <= 0),
        Some((Op::Mul | Op::Shl, _)) => never_grows = false,
        Some((Op::Div | Op::Shr, _)) => never_falls = false,
        _ => {}
    }
    let mut test = first_test(repeat);
    while let Some(Def { op: Op::Not | Op::Voted, operands, .. }) = test.map(|test| code[test]) {
        test = Some(operands[0]);
    }
    let is_bounded = test.is_some_and(|test| code[test].op == Op::Lt && code[test].operands.contains(&parameter));
    let ceiling = if is_bounded || !never_falls { Ceiling::None } else { Ceiling::Probe };
    Invariants { never_falls, never_grows, ceiling }
}

impl Context<'_, '_> {
    /// Assumes the invariants of the parameters for which `matters` holds.
    ///
    /// Returns a parameter that moves one way, and the least that each pass moves it by.
    pub fn enter_loop(
        &mut self,
        repeat: &Instruction,
        guesses: &mut Guesses,
        matters: impl Fn(Value) -> bool,
    ) -> Option<(Value, Term)> {
        let (code, latch) = (self.code, repeat.only_latch());
        let is_tested = |parameter| first_test(repeat).is_some_and(|test| mentions(code, test, parameter, TEST_DEPTH));
        let parameters = repeat.results.iter().copied().enumerate();
        let (tested, others): (Vec<_>, Vec<_>) = parameters
            .filter(|(_, parameter)| code[*parameter].ty.is_integer() && matters(*parameter))
            .partition(|(_, parameter)| is_tested(*parameter));
        let (mut passes, mut counter) = (None, None);
        for (at, parameter) in tested.into_iter().chain(others) {
            let (first, next) = (repeat.operands[at], latch.map(|latch| latch.operands[at]));
            let stride = next.and_then(|next| self.stride(repeat, parameter, next));
            if let (Some(passes), Some(stride), false) = (&passes, &stride, is_tested(parameter)) {
                let distance = self.arithmetic(Op::Mul, passes, stride);
                self.known[parameter.index()].form =
                    distance.map(|distance| self.combine(&self.form(first), Term::ONE, &distance, 0));
                continue;
            }
            let invariants =
                *guesses.by_parameter.entry(parameter).or_insert_with(|| guess(code, repeat, parameter, next));
            let invariants = if guesses.is_last_round { NOTHING } else { invariants };
            guesses.by_parameter.insert(parameter, invariants);
            let (start, (low, high), own) =
                (self.exact(first), self.range(first), Form::from(Polynomial::atom(parameter)));
            let (grown, fallen) = (self.difference(&own, &start), self.difference(&start, &own));
            if let Some(stride) = stride.as_ref().filter(|stride| stride.given == Term::TRUE && counter.is_none()) {
                let (least, most) = self.interval(&stride.polynomial);
                let step = if invariants.never_falls { least } else { self.prover.terms.neg(most) };
                let is_bounded = least == most && invariants.never_falls != invariants.never_grows;
                counter = is_bounded.then_some((parameter, step));
            }
            if let Some((stride, given)) =
                stride.as_ref().and_then(|form| Some((form.polynomial.as_term()?, form.given)))
                && invariants.never_falls != invariants.never_grows
            {
                let size = if invariants.never_falls { stride } else { self.prover.terms.neg(stride) };
                let given = [given, size.plus(-1)].into_iter().fold(start.given, |all, one| self.both(all, one));
                self.known[parameter.index()].progression = Some((Form { given, ..start.clone() }, stride));
            }
            match stride.and_then(|stride| stride.polynomial.as_term()?.as_constant()) {
                Some(1) if invariants.never_falls && passes.is_none() => passes = Some(grown.clone()),
                Some(-1) if invariants.never_grows && passes.is_none() => passes = Some(fallen.clone()),
                _ => {}
            }
            self.narrow(
                parameter,
                Term::TRUE,
                invariants.never_falls.then_some(low),
                invariants.never_grows.then_some(high),
            );
            [(invariants.never_falls, grown), (invariants.never_grows, fallen)]
                .into_iter()
                .filter(|(holds, _)| *holds)
                .for_each(|(_, fact)| self.note(fact));
            let ceiling = match invariants.ceiling {
                Ceiling::None => continue,
                Ceiling::Probe => Term::constant(self.probe_limit(parameter)),
                Ceiling::At(ceiling) => ceiling,
            };
            let ceiling = self.prover.terms.max(ceiling, high);
            self.narrow(parameter, Term::TRUE, None, Some(ceiling));
        }
        counter
    }

    fn probe_limit(&self, parameter: Value) -> i128 {
        (self.code[parameter].ty.max() / 2).min(1 << 40)
    }

    /// What each pass adds to the parameter, if that is always the same.
    fn stride(&mut self, repeat: &Instruction, parameter: Value, next: Value) -> Option<Form> {
        let (sum, addend) = self.code.with_addend(next);
        let constant = Form::from(Polynomial::constant(Term::constant(addend)));
        let Def { op, operands: [a, b, _], .. } = self.code[sum];
        let (step, sign) = match op {
            _ if sum == parameter => return Some(constant),
            Op::Add if a == parameter || b == parameter => (if a == parameter { b } else { a }, 1),
            Op::Sub if a == parameter => (b, -1),
            _ => return None,
        };
        let is_fixed = step < repeat.results[0] || self.code[step].op.is_everywhere();
        is_fixed.then(|| self.combine(&constant, Term::constant(sign), &self.form(step), 0))
    }

    /// Checks the invariants of a parameter against its value for the next pass. Returns the conditions that they need.
    pub fn check_invariants(
        &mut self,
        guesses: &mut Guesses,
        parameter: Value,
        first: Value,
        next: Value,
        steps: u32,
    ) -> Term {
        let Some(&assumed) = guesses.by_parameter.get(&parameter) else { return Term::TRUE };
        let mut kept = guesses.revised.get(&parameter).copied().unwrap_or(assumed);
        let (own, value, mut required) = (Form::from(Polynomial::atom(parameter)), self.exact(next), Term::TRUE);
        let mut confirm = |this: &mut Self, low: &Form, high: &Form| {
            this.steps = steps;
            let goal = this.difference(high, low);
            let proof = this.prove(&goal);
            let proof = this.where_reached(proof);
            required = if this.holds(proof) { this.both(required, proof) } else { required };
            this.holds(proof)
        };
        kept.never_falls &= assumed.never_falls && confirm(self, &own, &value);
        kept.never_grows &= assumed.never_grows && confirm(self, &value, &own);
        kept.ceiling = match (assumed.ceiling, kept.ceiling) {
            (Ceiling::At(ceiling), Ceiling::At(_)) if confirm(self, &value, &Polynomial::constant(ceiling).into()) => {
                kept.ceiling
            }
            (Ceiling::Probe, Ceiling::Probe | Ceiling::At(_)) => {
                let (high, start) = (self.range(next).1, self.range(first).1);
                let earlier = if let Ceiling::At(earlier) = kept.ceiling { earlier } else { start };
                let ceiling = self.prover.terms.max(high, earlier);
                let is_below =
                    self.prover.terms.sample(ceiling).is_some_and(|ceiling| ceiling < self.probe_limit(parameter));
                if is_below { Ceiling::At(ceiling) } else { Ceiling::None }
            }
            _ => Ceiling::None,
        };
        if kept != assumed {
            guesses.revised.insert(parameter, kept);
        }
        required
    }

    /// The condition, in launches that reach this point.
    pub fn where_reached(&mut self, condition: Term) -> Term {
        let unreached = self.prover.terms.not(self.path);
        self.prover.terms.either(unreached, condition)
    }
}

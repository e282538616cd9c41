//! The comparisons that NVIDIA's compiler must not see through.
//!
//! A *wrap test* is an unsigned `x < y` that is false in a loop's first pass, and whose sides then move apart, as `i < start`
//! in a loop from `start` up. It turns true only if a side wraps around. If it leaves the loop, NVIDIA's compiler (CUDA 12.8
//! and driver 580) ends the loop after one pass. An overflow check of `start + i` is such a test, if written `sum < start`.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compiler::opt::ssa::{Arithmetic, Code, Kind, Op, Value, visit};

/// The most values that are looked at for one comparison. One with more counts as no wrap test.
const MOST_STEPS: usize = 200;

/// By a loop's parameter: its first value, and what each pass adds, if that is a constant.
type Counters = FxHashMap<Value, (Value, Option<i64>)>;

/// `x - y` in the first pass of the loops around it, and how it changes.
#[derive(Default)]
struct Difference {
    constant: i64,
    terms: BTreeMap<Value, i64>,
    /// The factor of each counter.
    counters: BTreeMap<Value, i64>,
    steps: usize,
}

impl Difference {
    fn add(&mut self, code: &Code, counters: &Counters, value: Value, factor: i64) {
        self.steps += 1;
        let (def, [a, b, _]) = (&code[value], code[value].operands);
        let constant = |value: Value| code.bits(value).map(|bits| code[value].ty.signed().number(bits) as i64);
        let parts: &[(Value, i64)] = match (def.op, def.operands().get(1).and_then(|b| constant(*b))) {
            _ if self.steps > MOST_STEPS => &[],
            (Op::Constant(_), _) => {
                self.constant = self.constant.wrapping_add(factor.wrapping_mul(constant(value).unwrap_or(0)));
                &[]
            }
            (Op::Add | Op::Exact(Arithmetic::Add), _) => &[(a, 1), (b, 1)],
            (Op::Sub | Op::Exact(Arithmetic::Sub), _) => &[(a, 1), (b, -1)],
            (Op::Mul | Op::Exact(Arithmetic::Mul), Some(times)) => &[(a, times)],
            (Op::Shl, Some(bits)) => &[(a, 1i64.wrapping_shl(bits as u32))],
            (Op::Cast, _) if code[a].ty.is_integer() => &[(a, 1)],
            _ => {
                let first = counters.get(&value).map(|(first, _)| *first);
                let sum = if first.is_some() { &mut self.counters } else { &mut self.terms }.entry(value).or_default();
                *sum = sum.wrapping_add(factor);
                return first.into_iter().for_each(|first| self.add(code, counters, first, factor));
            }
        };
        parts.iter().for_each(|&(part, times)| self.add(code, counters, part, factor.wrapping_mul(times)));
    }

    fn is_wrap_test(&self, counters: &Counters) -> bool {
        let may_grow = |(counter, &factor): (&Value, &i64)| {
            counters[counter].1.map_or(factor != 0, |step| step.signum() * factor.signum() > 0)
        };
        self.steps <= MOST_STEPS
            && self.constant >= 0
            && self.terms.values().all(|factor| *factor == 0)
            && self.counters.iter().any(may_grow)
    }
}

pub fn wrap_tests(code: &Code) -> FxHashSet<Value> {
    let mut counters = Counters::default();
    visit(&code.body, &mut |repeat| {
        if let Kind::Loop(..) = repeat.kind {
            for (at, (&parameter, &first)) in repeat.results.iter().zip(&repeat.operands).enumerate() {
                let next = repeat.only_latch().map(|latch| code.with_addend(latch.operands[at]));
                let step = next.filter(|(from, _)| *from == parameter).map(|(_, step)| step as i64);
                counters.insert(parameter, (first, step));
            }
        }
    });
    let is_wrap_test = |value: &Value| {
        let (op, [x, y, _]) = (code[*value].op, code[*value].operands);
        let is_unsigned = || code[x].ty.is_integer() && !code[x].ty.is_signed();
        if !matches!(op, Op::Lt | Op::Overflows(Arithmetic::Sub)) || !is_unsigned() {
            return false;
        }
        let mut difference = Difference::default();
        difference.add(code, &counters, x, 1);
        difference.add(code, &counters, y, -1);
        // Against a constant, the compiler is right.
        code.bits(x).or(code.bits(y)).is_none() && difference.is_wrap_test(&counters)
    };
    (0..).map(Value).take(code.defs.len()).filter(is_wrap_test).collect()
}

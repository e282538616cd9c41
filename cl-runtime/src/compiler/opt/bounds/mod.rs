//! Bounds each integer of a kernel by the numbers that the host knows at a launch: its *inputs*.
//!
//! Take `x[row * n + col]` with the grid `[n, n]`. The index is the polynomial `n row + col`, and each of its *atoms*
//! `row` and `col` lies between 0 and a side of the grid less 1. So the check cannot fail if
//! `n (height - 1) + width - 1 < x.len()`. That condition has only inputs in it. It goes into the build's [`Guard`], the
//! check goes, and each launch evaluates the guard before it takes this build.
//!
//! The launch that asks for the build is the *sample*. It picks between the many ways to prove something: a condition
//! is taken only if the sample meets it. The sample never makes a proof right, so another launch can at worst miss.
//!
//! - `terms` are expressions over the inputs, and `guard` evaluates them at a launch.
//! - `polynomial` and `search` prove that something is not negative, from intervals and from facts.
//! - `values` says what each operation tells about its result, and `conditions` what each branch does.
//! - `loops` finds what holds in every pass of a loop.
//! - `digits` and `owners` prove that only one work-item updates each place.
//! - `walk` goes through the kernel, and asks about each check, or about each width.

mod conditions;
mod digits;
mod guard;
mod loops;
mod owners;
mod polynomial;
mod search;
mod terms;
mod values;
mod walk;

use rustc_hash::{FxHashMap, FxHashSet};

pub use guard::{Guard, Inputs, Verdict};
use terms::{Term, Terms};

use super::Target;
use super::ssa::{Input, Kernel, Ty, Value};
use super::updates::Phase;

/// What the analyses of one kernel share.
pub struct Prover<'a> {
    terms: Terms<'a>,
    target: &'a Target,
    fixed_group: Option<[usize; 3]>,
    /// Whether groups that overhang the grid run whole.
    takes_group: bool,
    /// None of these may be negative.
    required: Vec<Term>,
    /// Conditions that the sample does not meet, and that would each have made a better build.
    missed: Vec<Term>,
}

/// The 32-bit types whose range holds a value. For `in_i32`, an unsigned value may also be a negative one that has wrapped.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fit {
    pub in_i32: bool,
    pub in_u32: bool,
}

impl Fit {
    pub const BOTH: Self = Self { in_i32: true, in_u32: true };

    pub fn and(self, other: Self) -> Self {
        Self { in_i32: self.in_i32 && other.in_i32, in_u32: self.in_u32 && other.in_u32 }
    }

    pub fn or(self, other: Self) -> Self {
        Self { in_i32: self.in_i32 || other.in_i32, in_u32: self.in_u32 || other.in_u32 }
    }
}

/// What holds of a kernel whenever the guard does. Instructions are named by their keys.
#[derive(Default)]
pub struct Findings {
    /// Conditions that always have one value.
    pub decided: FxHashMap<Value, bool>,
    /// Checks that cannot fail and branches that are never taken; accesses that stay inside their object; short loops; or
    /// the stores of updates whose places have one owner.
    pub needless: FxHashSet<usize>,
    /// The references in calls that stay inside their object, by their positions among the operands.
    pub valid_references: FxHashSet<(usize, usize)>,
    /// Results of `min` that are always its constant.
    pub at_limit: FxHashSet<Value>,
    fits: FxHashMap<Value, Fit>,
    /// By an operation's result, how its operands fit at that point.
    pub operand_fits: FxHashMap<Value, [Fit; 3]>,
    /// Shifts by less than 32.
    pub small_shifts: FxHashSet<Value>,
    /// Accesses whose index into their object fits `i32`.
    pub narrow_offsets: FxHashSet<usize>,
}

impl Findings {
    pub fn fit(&self, value: Value) -> Fit {
        self.fits.get(&value).copied().unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question<'q> {
    /// Which checks cannot fail.
    Checks,
    /// Which loads in the loops with these keys stay inside their objects, whatever the checks in those loops say.
    Speculation(&'q FxHashSet<usize>),
    /// Which updates no other work-item can come between.
    Owners(&'q Suspects),
    /// Which loops are short.
    Passes,
    /// Which integers fit 32 bits, and after `defer` which accesses are safe whatever has failed.
    Widths,
}

/// A kernel's updates.
#[derive(PartialEq, Eq)]
pub struct Suspects {
    /// By the store's key.
    pub phases: FxHashMap<usize, Phase>,
    /// By value, whether it differs within a group.
    pub varies: Vec<bool>,
}

impl<'a> Prover<'a> {
    /// Unless it `specialises`, it proves only what holds for every launch.
    pub fn new(sample: &'a dyn Inputs, specialises: bool, target: &'a Target, program: &super::Program) -> Self {
        Self {
            terms: Terms::new(sample, specialises),
            target,
            fixed_group: program.fixed_group,
            takes_group: program.function.template().takes_group(),
            required: Vec::new(),
            missed: Vec::new(),
        }
    }

    pub fn analyse(&mut self, kernel: &Kernel, question: Question) -> Findings {
        walk::analyse(self, kernel, question)
    }

    /// Whether the grid's side and the group's are both 1, which the guard then requires.
    pub fn is_flat_along(&mut self, dimension: u8) -> bool {
        let [grid, group] = [Input::Grid(dimension), Input::GroupSize(dimension)].map(|side| self.input(side, Ty::U64));
        let longer = self.terms.max(grid, group);
        let is_flat = self.terms.sub(Term::ONE, longer);
        self.required.extend(self.terms.holds(is_flat).then_some(is_flat));
        self.terms.holds(is_flat)
    }

    /// Whether a length is so much or more, which the guard then requires.
    pub fn is_at_least(&mut self, len: Input, least: usize) -> bool {
        let condition = self.input(len, Ty::U64).plus(-(least as i128));
        self.required.extend(self.terms.holds(condition).then_some(condition));
        self.terms.holds(condition)
    }

    pub fn into_guard(self) -> Guard {
        Guard::new(&self.terms, &self.required, &self.missed)
    }

    fn input(&mut self, input: Input, ty: Ty) -> Term {
        let narrow = i128::from(i32::MAX);
        let range = match input {
            Input::Argument { .. } => (ty.min(), ty.max()),
            Input::Len(_) => (0, isize::MAX as i128),
            Input::Grid(_) if self.target.is_wide => (1, isize::MAX as i128),
            Input::Grid(_) | Input::GroupCount(_) => (1, narrow),
            Input::GroupSize(along) => match self.fixed_group {
                Some(group) => return Term::constant(group[usize::from(along)] as i128),
                None => (1, self.target.max_group as i128),
            },
        };
        self.terms.input(input, ty, range)
    }
}

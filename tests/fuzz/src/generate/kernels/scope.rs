//! What a statement can see, and where it can jump to.

use super::number::{Int, Interval};
use super::sequence::Sequence;

/// How often statements may nest.
const DEPTH: u32 = 2;

/// The widest set of work-items that a value is the same for.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    /// It is also the same in each pass of a loop.
    Launch,
    Group,
    Item,
}

#[derive(Clone)]
pub struct Variable {
    /// For an assignable one, the interval holds all that it is ever given.
    pub int: Int,
    pub level: Level,
    pub is_assignable: bool,
}

/// A closure or a helper that computes an integer.
#[derive(Clone)]
pub struct Function {
    /// The call up to its integer arguments.
    pub start: String,
    /// Their intervals are what the function was written for.
    pub parameters: Vec<Int>,
    pub result: Int,
    pub level: Level,
}

#[derive(Clone)]
pub struct Loop {
    pub label: String,
    /// Not if that would skip the step of its counter.
    pub can_continue: bool,
}

/// That a condition confines a variable, by name, to an interval.
pub type Fact = (String, Interval);

#[derive(Clone)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub sequences: Vec<Sequence>,
    pub functions: Vec<Function>,
    pub loops: Vec<Loop>,
    /// The statement that leaves the function, if that is allowed here.
    pub exit: Option<&'static str>,
    /// Whether the kernel's parameters are in reach, which they are not in a helper.
    pub is_in_kernel: bool,
    /// Whether the whole group gets here, so that there can be a barrier.
    pub is_together: bool,
    /// How often this runs for a work-item of the usual launch, at most.
    pub passes: i128,
    /// How many more statements may nest.
    pub depth: u32,
}

impl Scope {
    pub fn of_kernel(variables: Vec<Variable>, is_together: bool) -> Self {
        Self {
            variables,
            sequences: Vec::new(),
            functions: Vec::new(),
            loops: Vec::new(),
            exit: Some("return"),
            is_in_kernel: true,
            is_together,
            passes: 1,
            depth: DEPTH,
        }
    }

    /// For the body of a helper that is called from here.
    pub fn of_helper(&self) -> Self {
        let empty = Self::of_kernel(Vec::new(), false);
        Self { exit: Some("return acc"), is_in_kernel: false, passes: self.passes, depth: self.nested().depth, ..empty }
    }

    pub fn bind(&mut self, int: Int, level: Level) {
        self.variables.push(Variable { int, level, is_assignable: false });
    }

    /// With only the values that are the same at this level, so that all which is made of them is too.
    pub fn up_to(&self, level: Level) -> Self {
        let mut scope = self.clone();
        scope.variables.retain(|variable| variable.level <= level);
        scope.sequences.retain(|sequence| sequence.level <= level);
        scope.functions.retain(|function| function.level <= level);
        scope
    }

    /// For a block that the whole group enters, or none of it.
    pub fn nested_together(&self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self.clone() }
    }

    /// For any other block. A jump from there must not skip a barrier.
    pub fn nested(&self) -> Self {
        let scope = self.nested_together();
        if self.is_together { Self { loops: Vec::new(), exit: None, is_together: false, ..scope } } else { scope }
    }

    pub fn knowing(mut self, facts: &[Fact]) -> Self {
        for variable in self.variables.iter_mut().filter(|variable| !variable.is_assignable) {
            for (_, limits) in facts.iter().filter(|(name, _)| *name == variable.int.text) {
                // Where the two do not meet, the usual launch does not get here and any interval will do.
                variable.int.usual = limits.clamped(variable.int.usual);
            }
        }
        self
    }

    /// For where the sequence is borrowed.
    pub fn sharing(mut self, borrowed: &Sequence) -> Self {
        for sequence in self.sequences.iter_mut().filter(|sequence| sequence.name == borrowed.name) {
            sequence.is_writable = false;
        }
        self
    }

    /// For where it is borrowed mutably.
    pub fn without(mut self, borrowed: &Sequence) -> Self {
        self.sequences.retain(|sequence| sequence.name != borrowed.name);
        self
    }

    pub fn with(mut self, sequence: &Sequence) -> Self {
        self.sequences.push(sequence.clone());
        self
    }

    /// For a closure that outlives its statement, and so must borrow nothing that changes.
    pub fn unchanging(&self) -> Self {
        let mut scope = self.clone();
        scope.variables.retain(|variable| !variable.is_assignable);
        scope.sequences.retain(|sequence| !sequence.is_writable);
        scope
    }

    pub fn writable(&self) -> Vec<Sequence> {
        self.sequences.iter().filter(|sequence| sequence.is_writable).cloned().collect()
    }
}

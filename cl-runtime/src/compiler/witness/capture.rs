//! How a closure holds a place that it captures, from what it does with it. It must not lean on more than Rust's
//! closure does, since anything else may change or end before the call.

use super::{Callee, TypeVar};
use crate::compiler::ir::ClType;
use crate::compiler::ir::Type;

/// One use of the place, or a pair of them.
pub trait Use {
    /// How many references must lead to the value behind them all.
    const DEPTH: usize;
    const MOVES: bool = false;
    /// Whether Rust's closure may move a part of the place and borrow the rest, which ours cannot.
    const SPLITS: bool = false;
    const IS_ONLY_READ: bool = false;
}

/// The place's value if that is moved, and else the innermost reference that serves all uses.
pub struct Captured<T, Uses>(pub TypeVar<T>, pub Uses);

// SAFETY: it exists only on a device, so no host memory is read by it.
unsafe impl<T: ClType, Uses: Use> ClType for Captured<T, Uses> {
    const TYPE: &'static Type = match (T::TYPE.depth(), Uses::DEPTH) {
        (0, _) if Uses::MOVES || Uses::IS_ONLY_READ => T::TYPE,
        (0, _) if Uses::SPLITS => panic!(
            "a closure in a kernel cannot borrow a variable and also move a part out of it: write `move` on the closure, \
             or take that part out before it"
        ),
        (depth, needed) if depth == 0 || needed > depth => const { &Type::reference(T::TYPE, false) },
        (depth, 0) => T::TYPE.deref(depth - 1),
        (depth, needed) => T::TYPE.deref(depth - needed),
    };
    const CLONE_IS_A_COPY: () = if Uses::MOVES {
        panic!("a kernel cannot clone a closure that consumes what it captures: write the closure twice")
    };
}

pub struct Viewed<T: ?Sized>(pub TypeVar<T>);

impl<T: ClType + ?Sized> Use for Viewed<T> {
    const DEPTH: usize = T::TYPE.depth();
}

pub struct Moved<T: ?Sized>(TypeVar<T>);

impl<T: ClType + ?Sized> Use for Moved<T> {
    const DEPTH: usize = T::TYPE.depth();
    // A `&mut` is borrowed again.
    const MOVES: bool = Self::DEPTH == 0;
}

pub struct Borrowed<T: ?Sized>(pub TypeVar<T>);

impl<T: ClType + ?Sized> Use for Borrowed<T> {
    const DEPTH: usize = T::TYPE.depth() + 1;
}

pub struct Entered;

impl Use for Entered {
    const DEPTH: usize = 1;
}

/// As a function's argument, with what would happen if the function took it by value.
pub struct Received<C, ByValue, const POSITION: usize>(pub TypeVar<C>, pub ByValue);

impl<C: Callee, ByValue: Use, const POSITION: usize> Use for Received<C, ByValue, POSITION> {
    const DEPTH: usize = C::FUNCTION.parameter(POSITION).depth();
    const MOVES: bool = Self::DEPTH == 0 && ByValue::MOVES;
}

/// Uses for which a copy of the place will do.
pub struct OnlyRead<U>(pub U);

impl<U: Use> Use for OnlyRead<U> {
    const DEPTH: usize = U::DEPTH;
    const MOVES: bool = U::MOVES;
    const IS_ONLY_READ: bool = true;
}

pub struct OfField<U>(pub U);

impl<U: Use> Use for OfField<U> {
    const DEPTH: usize = 1;
    const MOVES: bool = U::MOVES;
    const SPLITS: bool = U::SPLITS;
}

/// By taking a field, and a part of that.
pub struct Split<Field, Part>(pub Field, pub Part);

impl<Field: Use, Part: Use> Use for Split<Field, Part> {
    const DEPTH: usize = 0;
    const SPLITS: bool = Field::MOVES && Part::MOVES;
}

/// As the base of `..base`, with what would happen if it were taken whole.
pub struct Rest<T, Whole>(pub TypeVar<T>, pub Whole);

impl<T: ClType, Whole: Use> Use for Rest<T, Whole> {
    const DEPTH: usize = 0;
    const SPLITS: bool = {
        let mut fields = T::TYPE.fields("");
        while let [field, tail @ ..] = fields
            && field.ty.is_surely_copy()
        {
            fields = tail;
        }
        Whole::MOVES && !fields.is_empty()
    };
}

impl<A: Use, B: Use> Use for (A, B) {
    const DEPTH: usize = if A::DEPTH > B::DEPTH { A::DEPTH } else { B::DEPTH };
    const MOVES: bool = A::MOVES || B::MOVES;
    const SPLITS: bool = A::SPLITS || B::SPLITS;
}

/// A use by value. Method lookup prefers the first of the two traits below, where it applies.
pub struct Taken<T: ?Sized>(pub TypeVar<T>);

pub trait TakenByCopy<T> {
    fn copied_or_moved(&self) -> Viewed<T> {
        Viewed(TypeVar::NEW)
    }
}

pub trait TakenByMove<T: ?Sized> {
    fn copied_or_moved(&self) -> Moved<T> {
        Moved(TypeVar::NEW)
    }
}

impl<T: Copy> TakenByCopy<T> for Taken<T> {}

impl<T: ?Sized> TakenByMove<T> for &Taken<T> {}

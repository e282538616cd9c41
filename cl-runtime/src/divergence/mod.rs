//! Refuses a barrier that only part of a group would reach, in constant evaluation.
//!
//! The macro describes each function as a [`Flow`]. [`search`] follows each condition that decides a barrier back
//! through those, and refuses it on finding a work-item's identity. A free function's flow is found by its name, which
//! works before generic arguments are known. A method's takes the caller's instance.

mod refusal;
mod search;

use cl_macros::builtin;
pub use refusal::{Refusal, refuse};
pub use search::search;

use crate::Group;
use crate::link::Slot;

/// An index into [`Flow::nodes`].
type Value = u16;

/// An index into [`Flow::lines`].
type Site = u16;

pub struct Flow {
    /// Empty if nothing is known of the function.
    pub nodes: &'static [Node],
    pub calls: &'static [Call],
    pub steered: &'static [Steered],
    pub result: Value,
    /// What the caller finds in each argument afterwards.
    pub written: &'static [Value],
    pub file: &'static str,
    pub lines: &'static [u32],
}

#[derive(Clone, Copy)]
pub enum Node {
    /// In the whole group, for all that is known.
    Same,
    /// Each work-item gets its own, as from an atomic operation.
    Own,
    /// Each subgroup gets its own.
    PerSubgroup,
    /// Along a dimension, or along any if that is 3.
    LocalId(u8),
    GlobalId(u8),
    Parameter(usize),
    Either(Value, Value),
    /// The first value, but changed or picked by the second.
    Chosen(Value, Value),
    Part(Value, Part),
    /// The first value, with the second for this part.
    With(Value, Value, Part),
    /// The divisor is 0 if it is unknown.
    Quotient(Value, u32),
    /// By the call with this index.
    Returned(u16),
    /// By the call with this index, into this argument.
    Written(u16, usize),
}

/// A piece of a value. Never 0.
#[derive(Clone, Copy)]
pub struct Part(u16);

impl Part {
    /// Of a slice or an iterator.
    pub const LEN: Self = Self(1);
    pub const VARIANT: Self = Self(2);
    /// Any element or item, or what an `Option` holds.
    pub const ELEMENT: Self = Self(3);
    const FIRST_NAMED: u16 = 260;

    pub const fn at(position: u8) -> Self {
        Self(4 + position as u16)
    }

    pub const fn named(hash: u16) -> Self {
        Self(Self::FIRST_NAMED + hash % (u16::MAX - Self::FIRST_NAMED))
    }
}

pub struct Call {
    pub by_name: &'static Flow,
    /// In the caller's table, or the greatest number.
    pub slot: Slot,
    pub arguments: &'static [Value],
    /// The greatest number, unless the call passes on the `Group`.
    pub site: Site,
}

/// A condition that decides who reaches a barrier.
pub struct Steered {
    pub value: Value,
    pub condition: Site,
    pub barrier: Site,
}

/// Stands for a function whose result is taken to depend on its arguments and nothing else.
pub struct Unknown;

impl Unknown {
    pub const FLOW: &'static Flow =
        &Flow { nodes: &[], calls: &[], steered: &[], result: 0, written: &[], file: "", lines: &[] };
}

impl Group {
    /// Returns `value`, and tells the compiler that it is the same in the whole group, so that it may decide a barrier.
    ///
    /// The group still votes there. If it turns out to be split, the launch faults.
    #[inline]
    pub fn uniform<T>(self, value: T) -> T {
        value
    }
}

#[builtin]
impl Group {
    pub fn uniform<T>(self, value: T) -> T {
        value
    }
}

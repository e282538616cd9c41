//! A function's data flow, as far as it decides who reaches a barrier. The divergence check searches it.

use super::Slot;

/// An index into [`Flow::nodes`].
pub type Value = u16;

/// An index into [`Flow::lines`].
pub type Site = u16;

pub struct Flow {
    /// Empty if nothing is known of the function.
    pub nodes: &'static [Node],
    pub calls: &'static [Call],
    pub dependences: &'static [ControlDependence],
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
pub struct Part(pub(crate) u16);

impl Part {
    /// Of a slice or an iterator.
    pub const LEN: Self = Self(1);
    pub const VARIANT: Self = Self(2);
    /// Any element or item, or what an `Option` holds.
    pub const ELEMENT: Self = Self(3);
    pub(crate) const FIRST_NAMED: u16 = 260;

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
pub struct ControlDependence {
    pub value: Value,
    pub condition: Site,
    pub barrier: Site,
}

/// Stands for a function whose result is taken to depend on its arguments and nothing else.
pub struct Unknown;

impl Unknown {
    pub const FLOW: &'static Flow =
        &Flow { nodes: &[], calls: &[], dependences: &[], result: 0, written: &[], file: "", lines: &[] };
}

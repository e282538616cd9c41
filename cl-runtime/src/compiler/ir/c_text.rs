//! The C inside the IR: the bodies of intrinsics, the user's inline code, and the fixed snippets that those call.

use super::{Function, Message, Slot};

#[derive(Debug)]
pub enum Piece {
    Text(&'static str),
    Number(i128),
    /// The name of another function.
    Function(&'static Function),
    /// The name of a snippet.
    Support(&'static Snippet),
    Type(Slot),
    Zero(Slot),
    /// The first list if the flag is set, else the second.
    Either(bool, &'static [Piece], &'static [Piece]),
    /// The number of a fault's message.
    Message(Message),
    /// No text: a note of what the C around it asks of a device.
    Needs(Needs),
}

/// Fixed C that a program holds once, if it names it.
pub struct Snippet {
    /// The function, type or macro that stands for it.
    pub name: &'static str,
    pub id: u64,
    /// Those that must come before it.
    pub uses: &'static [&'static Snippet],
    pub needs: Needs,
    /// The macros by which its text names messages.
    pub messages: &'static [(&'static str, Message)],
    pub text: &'static str,
}

impl std::fmt::Debug for Snippet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

/// A set of the things that a program asks of a device, or of its kernel's prologue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs(u16);

impl Needs {
    pub const NOTHING: Self = Self(0);
    pub const F64: Self = Self(1);
    pub const ATOMICS_64: Self = Self(2);
    /// Copies in the background, which barriers then wait for.
    pub const COPIES: Self = Self(4);
    /// Tensor cores. They need every work-item of a warp, so in such a program a fault ends none.
    pub const MATRICES: Self = Self(8);
    /// Hopper's copy engine, and the memory in which matrices are described to it.
    pub const TILE_MAPS: Self = Self(16);
    pub const VOTES: Self = Self(32);
    /// Exchanges between the work-items of a subgroup.
    pub const EXCHANGES: Self = Self(64);
    /// Either of those two, which keep local memory of their own.
    pub const GROUP_STATE: Self = Self::VOTES.and(Self::EXCHANGES);
    /// 64-bit atomics other than sums and exchanges.
    pub const EXTENDED_ATOMICS_64: Self = Self(128);
    /// Fences, across which a work-item may read what others have written.
    pub const FENCES: Self = Self(256);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn any_of(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

//! The linker: `const fn`s that paste the macro's templates and rustc's types into one OpenCL C program.
//!
//! The macro knows syntax and no types, so a template names each type and callee by a [`Slot`]. The linker looks
//! them up, adds the borrows and dereferences that rustc leaves implicit, and emits each item before its first use.

mod call;
mod constant;
mod declare;
mod early;
mod function;
mod hash;
mod items;
mod late;
mod layout;
mod literal;
mod piece;
mod place;
mod program;
pub mod support;
mod template;
mod text;
mod types;
mod value;

pub use constant::Constant;
pub use early::{Early, Usage};
pub use function::{Function, Node, Parts};
pub(crate) use piece::shared;
pub use program::{Kernel, Program};
pub(crate) use program::{Record, describe_fault};
pub use template::{Expr, Form, Piece, Slot, Snippet, Template};
pub use types::{Class, Field, Kind, Type, Variant};

use items::Items;
use text::Text;

/// The state of one walk over a kernel and all that it uses.
struct Linker<'a> {
    text: Text<'a>,
    items: Items,
    /// Local memory handed out so far.
    local_bytes: usize,
    static_bytes: usize,
    private_bytes: usize,
    largest_value: usize,
    constant_bytes: usize,
    files: Numbered<&'static str>,
    messages: Numbered<&'static [&'static str]>,
}

/// Numbers things as they are met. The device reports a fault by such numbers, and a second walk finds them again.
struct Numbered<T> {
    count: u32,
    wanted: u32,
    found: Option<T>,
}

impl<T: Copy> Numbered<T> {
    const fn wanting(wanted: u32) -> Self {
        Self { count: 0, wanted, found: None }
    }

    const fn add(&mut self, thing: T) -> u32 {
        if self.count == self.wanted {
            self.found = Some(thing);
        }
        self.count += 1;
        self.count - 1
    }
}

impl<'a> Linker<'a> {
    const fn new(text: Text<'a>) -> Self {
        Self {
            text,
            items: Items::new(),
            local_bytes: 0,
            static_bytes: 0,
            private_bytes: 0,
            largest_value: 0,
            constant_bytes: 0,
            files: Numbered::wanting(0),
            messages: Numbered::wanting(0),
        }
    }
}

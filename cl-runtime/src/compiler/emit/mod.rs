//! Prints the IR as OpenCL C, in `const fn`s, so that rustc makes a kernel's `SOURCE`.
//!
//! It adds the borrows and dereferences that rustc leaves implicit, and defines each item before its first use. The
//! result keeps every check, and leaves all optimisation to the driver. The optimiser uses an [`Emitter`] too, for the
//! types, snippets and intrinsics that its own C names.

mod call;
mod declare;
mod early;
mod faults;
mod function;
mod items;
mod late;
mod literal;
mod local;
mod place;
mod print;
mod program;
mod readers;
mod statement;
mod structs;
pub mod support;
mod tables;
mod text;
mod value;

pub(crate) use faults::{FaultTable, Record};
pub(super) use items::Name;
pub(super) use print::conversion;
pub use program::{Kernel, Program};

use super::ir::{Message, Needs};
use faults::Numbered;
use items::Items;
use text::Text;

/// The state of one walk over a kernel and all that it uses.
pub(super) struct Emitter<'a> {
    pub text: Text<'a>,
    items: Items,
    /// The ids of the helpers that a driver must not inline.
    pub outlined: &'a [u64],
    pub needs: Needs,
    /// The most local memory that is in use at once, without the slices.
    pub local_bytes: usize,
    /// For the function being printed: where the local memory of its callees ends, and where its own does.
    local_floor: usize,
    local_top: usize,
    pub static_bytes: usize,
    pub private_bytes: usize,
    largest_value: usize,
    constant_bytes: usize,
    files: Numbered<'a, &'static str>,
    messages: Numbered<'a, Message>,
}

impl<'a> Emitter<'a> {
    const fn new(text: Text<'a>) -> Self {
        Self {
            text,
            items: Items::new(),
            outlined: &[],
            needs: Needs::NOTHING,
            local_bytes: 0,
            local_floor: 0,
            local_top: 0,
            static_bytes: 0,
            private_bytes: 0,
            largest_value: 0,
            constant_bytes: 0,
            files: Numbered::new(&mut []),
            messages: Numbered::new(&mut []),
        }
    }

    /// Runs `emit` outside constant evaluation, with room for `capacity` bytes. Returns its result, the text that it
    /// has finished, and the meaning of the numbers in its faults.
    pub fn run<T>(capacity: usize, outlined: &[u64], emit: impl FnOnce(&mut Emitter) -> T) -> (T, String, FaultTable) {
        let (mut text, mut drafts) = (vec![0; capacity], vec![0; capacity]);
        let mut table = FaultTable::with_room(capacity);
        let mut emitter = Emitter::new(Text::new(&mut text, &mut drafts));
        (emitter.files, emitter.messages) = (Numbered::new(&mut table.files), Numbered::new(&mut table.messages));
        emitter.outlined = outlined;
        let result = emit(&mut emitter);
        let (len, files, messages) = (emitter.text.len(), emitter.files.count, emitter.messages.count);
        assert!(len <= capacity, "{len} bytes of C have outgrown their buffer");
        text.truncate(len);
        table.shrink_to(files, messages);
        (result, String::from_utf8(text).expect("the text is whole `str`s and ASCII digits"), table)
    }

    /// What `put` writes, taken back out of the draft. The items that it needs stay defined.
    pub fn spell(&mut self, put: impl FnOnce(&mut Self)) -> String {
        let start = self.text.start();
        put(self);
        self.text.take(start)
    }
}

//! A whole program: its text as a constant, and the way back from a fault's numbers to its file and message.

use std::marker::PhantomData;

use super::call::{FILE_BITS, LINE_BITS};
use super::text::Text;
use super::{Function, Linker, Numbered, support};
use crate::Fault;

/// Implemented by `#[cl_kernel]`.
pub trait Kernel {
    const NAME: &'static str;
    const FUNCTION: &'static Function;
    const FAST_MATH: bool;
    /// The group's size, where that is a constant.
    const FIXED_GROUP: Option<[usize; 3]>;
}

/// A linked kernel.
pub struct Program {
    pub source: &'static str,
    pub(crate) name: &'static str,
    pub(crate) function: &'static Function,
    pub(crate) fast_math: bool,
    pub(crate) local_bytes: usize,
    /// The sum over the large variables of the kernel and its helpers, or its largest value if that is more.
    pub(crate) private_bytes: usize,
}

struct Linked<K>(PhantomData<K>);

/// Most programs fit this, and are linked only once.
const FIRST_TRY: usize = 0x4_0000;

/// A program's text, if it fits, and its sizes in any case.
struct Rendered<const SIZE: usize> {
    text: [u8; SIZE],
    len: usize,
    local_bytes: usize,
    private_bytes: usize,
}

/// Stable Rust cannot size an array by a generic constant, so take the least of some fixed sizes.
macro_rules! smallest {
    ($len:expr, $($make:ident $size:literal)*) => {
        match $len {
            $(..=$size => &Self::$make::<$size>(),)*
            _ => panic!("a kernel's OpenCL C can be at most 4 MiB"),
        }
    };
}

impl<K: Kernel> Linked<K> {
    const FIRST: &'static Rendered<FIRST_TRY> = &Self::render();
    const PADDED: &'static [u8] = smallest!(
        Self::FIRST.len,
        shrink 0x1000 shrink 0x2000 shrink 0x4000 shrink 0x8000 shrink 0x1_0000 shrink 0x4_0000 again 0x10_0000 again 0x40_0000
    );
    const PROGRAM: &'static Program = &Program {
        // SAFETY: the text is whole `str`s and ASCII digits. Validating it again would slow down every build.
        source: unsafe { str::from_utf8_unchecked(Self::PADDED.split_at(Self::FIRST.len).0) },
        name: K::NAME,
        function: K::FUNCTION,
        fast_math: K::FAST_MATH,
        local_bytes: Self::FIRST.local_bytes,
        private_bytes: Self::FIRST.private_bytes,
    };

    const fn render<const SIZE: usize>() -> Rendered<SIZE> {
        let (mut text, mut drafts) = ([0; SIZE], [0; SIZE]);
        let mut linker = Linker::new(Text::new(&mut text, &mut drafts));
        linker.program(K::FUNCTION, K::FAST_MATH, K::FIXED_GROUP);
        Rendered { len: linker.text.len(), local_bytes: linker.local_bytes, private_bytes: linker.private_bytes, text }
    }

    const fn shrink<const SIZE: usize>() -> [u8; SIZE] {
        *Self::FIRST.text.first_chunk().unwrap()
    }

    const fn again<const SIZE: usize>() -> [u8; SIZE] {
        Self::render().text
    }
}

impl Program {
    pub const fn of<K: Kernel>() -> &'static Self {
        Linked::<K>::PROGRAM
    }

    /// The name of the `__kernel` function.
    pub(crate) fn entry_point(&self) -> String {
        format!("{}_kernel", self.function.template().name)
    }
}

impl Linker<'_> {
    pub(super) const fn program(&mut self, kernel: &Function, fast_math: bool, fixed_group: Option<[usize; 3]>) {
        self.header(fast_math, fixed_group);
        self.kernel(kernel);
        if self.largest_value > self.private_bytes {
            self.private_bytes = self.largest_value;
        }
    }

    const fn header(&mut self, fast_math: bool, fixed_group: Option<[usize; 3]>) {
        let start = self.text.start();
        self.text.put(if fast_math { "#pragma OPENCL FP_CONTRACT ON\n" } else { "#pragma OPENCL FP_CONTRACT OFF\n" });
        if let Some(size) = fixed_group {
            let mut dimension = 0;
            while dimension < 3 {
                self.text.put(["#define CL_GROUP_X ", "\n#define CL_GROUP_Y ", "\n#define CL_GROUP_Z "][dimension]);
                self.text.number(size[dimension] as u64);
                dimension += 1;
            }
            self.text.put("\n");
        }
        self.text.finish(start);
    }

    const fn kernel(&mut self, kernel: &Function) {
        self.require(kernel, support::STATE);
        self.define_dependencies(kernel);
        let start = self.text.start();
        self.pieces(kernel, kernel.template().text);
        self.define_size("#define CL_LOCAL_BYTES ", self.local_bytes);
        self.define_size("#define CL_STATIC_BYTES ", self.static_bytes);
        self.text.finish(start);
        if self.items.get(support::START_COPY.id).is_some() {
            self.text.prepend(support::WITH_COPIES);
        }
        if self.items.get(support::AWAIT_SUMS.id).is_some() {
            self.text.prepend(support::WITH_MATRICES);
        }
        if self.items.get(support::NEW_MAP.id).is_some() {
            self.text.prepend(support::WITH_SOURCES);
        }
    }

    const fn define_size(&mut self, opening: &str, bytes: usize) {
        if bytes > 0 {
            let start = self.text.start();
            self.text.put(opening);
            self.text.number(bytes as u64);
            self.text.put("\n\n");
            self.text.finish(start);
        }
    }
}

/// A launch's first fault, as `cl_fault` writes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Record {
    is_taken: u32,
    site: u32,
    message: u32,
    values: [u64; 2],
}

impl Record {
    pub fn from_words(words: [u64; 4]) -> Self {
        let [is_taken, site, message, _] = bytemuck::cast([words[0], words[1]]);
        Self { is_taken, site, message, values: [words[2], words[3]] }
    }

    pub fn is_fault(&self) -> bool {
        self.is_taken != 0
    }
}

pub(crate) fn describe_fault(program: &Program, record: Record) -> Fault {
    let mut linker = Linker::new(Text::measuring());
    linker.files = Numbered::wanting((record.site >> LINE_BITS) % (1 << FILE_BITS));
    linker.messages = Numbered::wanting(record.message);
    linker.kernel(program.function);

    let mut message = String::new();
    for (index, part) in linker.messages.found.unwrap_or_default().iter().enumerate() {
        if index > 0 {
            message += &record.values[index - 1].to_string();
        }
        message += part;
    }
    let file = linker.files.found.unwrap_or_default().to_owned();
    Fault { kernel: program.name, file, line: record.site % (1 << LINE_BITS), message }
}

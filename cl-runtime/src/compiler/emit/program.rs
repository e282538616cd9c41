//! A whole program, with its text as a constant.

use std::marker::PhantomData;

use super::text::Text;
use super::{Emitter, FaultTable, support};
use crate::compiler::ir::{Function, KernelParameter, Needs};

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
    pub(crate) fixed_group: Option<[usize; 3]>,
    pub(crate) needs: Needs,
    pub(crate) local_bytes: usize,
    /// The sum over the large variables of the kernel and its helpers, or its largest value if that is more.
    pub(crate) private_bytes: usize,
}

impl Program {
    /// Whether work-items can write what others use, which a race takes.
    pub(crate) fn shares_memory(&self) -> bool {
        let is_shared = |parameter: &KernelParameter| {
            matches!(parameter, KernelParameter::Buffer { mutable: true, one_each: false, .. })
        };
        self.local_bytes > 0 || self.function.template().kernel_parameters().iter().any(is_shared)
    }
}

struct Linked<K>(PhantomData<K>);

/// Most programs fit this, and are linked only once.
const FIRST_TRY: usize = 0x4_0000;

/// A program's text, if it fits, and its sizes in any case.
struct Rendered<const SIZE: usize> {
    text: [u8; SIZE],
    len: usize,
    needs: Needs,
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
        fixed_group: K::FIXED_GROUP,
        needs: Self::FIRST.needs,
        local_bytes: Self::FIRST.local_bytes,
        private_bytes: Self::FIRST.private_bytes,
    };

    const fn render<const SIZE: usize>() -> Rendered<SIZE> {
        let (mut text, mut drafts) = ([0; SIZE], [0; SIZE]);
        let mut emitter = Emitter::new(Text::new(&mut text, &mut drafts));
        emitter.program(K::FUNCTION, K::FAST_MATH, K::FIXED_GROUP);
        let Emitter { needs, local_bytes, private_bytes, .. } = emitter;
        Rendered { len: emitter.text.len(), needs, local_bytes, private_bytes, text }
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

    /// What the numbers in the faults of `source` mean.
    pub(crate) fn fault_table(&self) -> FaultTable {
        Emitter::run(self.source.len(), &[], |emitter| emitter.program(self.function, self.fast_math, self.fixed_group))
            .2
    }

    /// The name of the `__kernel` function.
    pub(crate) fn entry_point(&self) -> String {
        format!("{}_kernel", self.function.template().name)
    }
}

impl Emitter<'_> {
    pub const fn program(&mut self, kernel: &Function, fast_math: bool, fixed_group: Option<[usize; 3]>) {
        self.contraction(fast_math);
        if let Some(size) = fixed_group {
            self.group_size(size);
        }
        self.require(support::LAUNCH);
        self.define_dependencies(kernel);
        let start = self.text.start();
        self.open_local_frame(kernel);
        self.kernel_function(kernel);
        self.define_size("CL_LOCAL_BYTES", self.local_bytes);
        self.define_size("CL_STATIC_BYTES", self.static_bytes);
        self.text.finish(start);
        self.announce(self.needs);
        if self.largest_value > self.private_bytes {
            self.private_bytes = self.largest_value;
        }
    }

    pub const fn contraction(&mut self, fast_math: bool) {
        let start = self.text.start();
        self.text.put(if fast_math { "#pragma OPENCL FP_CONTRACT ON\n" } else { "#pragma OPENCL FP_CONTRACT OFF\n" });
        self.text.finish(start);
    }

    pub const fn group_size(&mut self, [x, y, z]: [usize; 3]) {
        self.define_size("CL_GROUP_X", x);
        self.define_size("CL_GROUP_Y", y);
        self.define_size("CL_GROUP_Z", z);
    }

    /// Defines nothing for a size of 0.
    pub const fn define_size(&mut self, name: &str, size: usize) {
        if size > 0 {
            let start = self.text.start();
            self.text.put_all(&["#define ", name, " "]);
            self.text.number(size as u64);
            self.text.put("\n");
            self.text.finish(start);
        }
    }

    /// These macros open the program, since its barriers and faults may be defined before what changes them.
    pub const fn announce(&mut self, needs: Needs) {
        if needs.any_of(Needs::COPIES) {
            self.text.prepend("#define CL_COPIES\n");
        }
        if needs.any_of(Needs::MATRICES) {
            self.text.prepend("#define CL_MATRICES\n");
        }
    }
}

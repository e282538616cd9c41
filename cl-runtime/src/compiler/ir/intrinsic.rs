//! What each function at the bottom of the library does. Those are written in C, which the optimiser never reads.

/// A fault's message. Its two numbers go between the parts.
pub type Message = &'static [&'static str];

/// On 128-bit integers, each of the arithmetic ones counts as [`Self::Pure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// These wrap, and work lane by lane on vectors.
    Add,
    Sub,
    Mul,
    Neg,
    And,
    Or,
    Xor,
    /// The caller has ruled out a divisor of 0, and overflow.
    Div,
    Rem,
    /// The amount is taken modulo the width.
    Shl,
    Shr,
    AddOverflows,
    SubOverflows,
    MulOverflows,
    /// Rust's `as`.
    Cast,
    /// The same bytes as another type.
    Transmute,
    /// The OpenCL function of this name, whose result has the type of its arguments.
    Math(&'static str),
    /// The same for a test of a float.
    Test(&'static str),
    /// The same for a count of an integer's bits.
    CountBits(&'static str),
    /// One number in all lanes.
    Splat,
    /// A value whose bytes are all zero.
    Zero,
    /// Whether the caller was compiled with overflow checks.
    ChecksOverflow,
    /// Along the dimension that the last argument gives.
    Id(Id),

    Len,
    /// A reference so many elements further on, unchecked.
    Element,
    /// A part of a slice by its start and its length, unchecked.
    Part,
    /// A reference to the same bytes, as the result's type.
    Reinterpret,
    IsPrivate,
    /// The buffer that a `Reader` with this number reads.
    ReadBuffer,
    /// A vector from the element that the first argument refers to and those after it, unchecked.
    LoadLanes,
    StoreLanes,
    Atomic(AtomicOp),
    /// Returns its first argument, a reference or a number. Unless the second holds, it faults with the other two.
    Require(Message),
    /// A barrier that lets background work go on.
    LaggingBarrier,

    /// The rest stay calls. This one's result depends on its arguments' values alone.
    Pure,
    /// May use the work-item's state, and what its arguments refer to.
    Effectful,
    /// The same, and may fault.
    Faulting,
    /// The same as `Effectful`, and the whole group must reach it.
    Collective,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    Global,
    Local,
    Group,
    GridSize,
    GroupSize,
    GroupCount,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
    CompareExchange,
}

impl Intrinsic {
    /// Whether its C uses `cl` or `cl_site`.
    pub const fn takes_state(self) -> bool {
        matches!(
            self,
            Self::ChecksOverflow
                | Self::Id(Id::GridSize)
                | Self::ReadBuffer
                | Self::Reinterpret
                | Self::StoreLanes
                | Self::Atomic(_)
                | Self::Require(_)
                | Self::LaggingBarrier
                | Self::Effectful
                | Self::Faulting
                | Self::Collective
        )
    }
}

//! The fixed C that generated code leans on, from the files in `cl/`. A program gets only the snippets that it names.

use crate::compiler::ir::hash::mix_text;
use crate::compiler::ir::{Message, Needs, Snippet};

/// The host reports the same mistake in the same words.
pub(crate) const DIVERGED: &str = "the work-items of a group do not all reach the same barrier";

pub(crate) const BAD_INDEX: Message = &["index out of bounds: the len is ", " but the index is ", ""];
pub(crate) const BAD_START: Message = &["range start index ", " out of range for slice of length ", ""];
pub(crate) const BAD_END: Message = &["range end index ", " out of range for slice of length ", ""];
pub(crate) const BAD_RANGE: Message = &["slice index starts at ", " but ends at ", ""];
const SPLIT_GROUP: Message = &[DIVERGED];
const ODD_SUBGROUPS: Message = &["this device's subgroups are not consecutive work-items"];
const LARGE_GROUP: Message = &["a group of more than 1024 needs a constant size for subgroup operations"];

/// The last argument of a kernel that is built with `CL_TILE_MAPS`: for 1024 groups, 8 maps each.
pub(crate) const MAP_BYTES: usize = 1024 * 8 * 128;

/// The first lines of a kernel's body.
pub(crate) const ARENA_PROLOGUE: &str = include_str!("cl/arena_prologue.cl");
pub(crate) const GROUP_PROLOGUE: &str = include_str!("cl/group_prologue.cl");
pub(crate) const STATICS_PROLOGUE: &str = include_str!("cl/statics_prologue.cl");
pub(crate) const GRID_GUARD: &str = include_str!("cl/grid_guard.cl");

/// These go before a whole program.
pub(crate) const SWAPPED_AXES: &str = include_str!("cl/swapped_axes.cl");
pub(crate) const SOFT_FMA: &str = include_str!("cl/soft_fma.cl");
pub(crate) const SOFT_SINE: &str = include_str!("cl/soft_sine.cl");

macro_rules! snippets {
    ($($constant:ident = $name:literal in $file:literal uses [$($uses:ident)*]
        $(needs $needs:ident)? $(says [$($message:ident)*])?;)*) => {$(
        pub const $constant: &Snippet = &Snippet {
            name: $name,
            id: mix_text(6, $file),
            uses: &[$($uses),*],
            needs: Needs::NOTHING$(.and(Needs::$needs))?,
            messages: &[$($((concat!("CL_", stringify!($message)), $message)),*)?],
            text: include_str!(concat!("cl/", $file, ".cl")),
        };
    )*};
}

// A work-item's state, and faults.
snippets! {
    INLINE = "CL_INLINE" in "inline" uses [];
    OUTLINE = "CL_OUTLINE" in "outline" uses [];
    WIDE_GRID = "" in "wide_grid" uses [];
    STATE = "cl_state" in "state" uses [INLINE];
    LAUNCH = "" in "launch" uses [STATE WIDE_GRID];
    FAULT = "cl_fault" in "fault" uses [STATE];
    FAIL = "CL_FAIL" in "fail" uses [FAULT];
    CHECK_OR_FAIL = "CL_CHECK" in "check_or_fail" uses [FAIL];
    CHECK_AND_GO_ON = "CL_CHECK" in "check_and_go_on" uses [FAULT];
    BOOLEAN = "boolean" in "boolean" uses [];
    OPAQUE = "cl_opaque" in "opaque" uses [INLINE];
    SPELL = "CL_SPELL" in "spell" uses [];
}

// References, and the checks on their indices.
snippets! {
    REF = "cl_ref" in "ref" uses [STATE];
    PRIVATE = "cl_private" in "private" uses [REF];
    GLOBAL = "cl_global" in "global" uses [REF];
    CONSTANT = "cl_constant" in "constant" uses [REF];
    DEFINE_LOAD = "CL_DEFINE_LOAD" in "define_load" uses [REF];
    DEFINE_STORE = "CL_DEFINE_STORE" in "define_store" uses [REF];
    WITH_LEN = "cl_with_len" in "with_len" uses [REF];
    UNLESS_FAULTED = "cl_unless_faulted" in "unless_faulted" uses [REF];
    FIELD = "cl_field" in "field" uses [REF];
    CHECK = "cl_check" in "check" uses [FAULT] says [BAD_INDEX];
    BOUND = "cl_bound" in "bound" uses [CHECK];
    INDEX = "cl_index" in "index" uses [REF CHECK];
    SUBSLICE = "cl_subslice" in "subslice" uses [REF FAULT] says [BAD_START BAD_END BAD_RANGE];
    INCLUSIVE_SUBSLICE = "cl_inclusive_subslice" in "inclusive_subslice" uses [SUBSLICE];
}

// Barriers, local memory and votes.
snippets! {
    BARRIER = "cl_barrier" in "barrier" uses [INLINE];
    GROUP_SIZE = "cl_group_size" in "group_size" uses [INLINE];
    LOCAL_ID = "cl_local_id" in "local_id" uses [GROUP_SIZE];
    RANK = "cl_rank" in "rank" uses [LOCAL_ID];
    LOCAL_SLICES = "" in "local_slices" uses [];
    LOCAL = "cl_local" in "local" uses [REF RANK BARRIER];
    CLEAR = "CL_CLEAR" in "clear" uses [RANK];
    VOTING = "cl_voting" in "voting" uses [FAULT RANK BARRIER] says [SPLIT_GROUP];
    AGREE = "cl_agree" in "agree" uses [VOTING] needs VOTES;
    AGREE_ON_COUNT = "cl_agree_on_count" in "agree_on_count" uses [AGREE];
    PERSISTS = "cl_persists" in "persists" uses [VOTING] needs VOTES;
}

// Exchanges between the 32 work-items of a subgroup.
snippets! {
    SUBGROUP_SIZE = "cl_subgroup_size" in "subgroup_size" uses [RANK];
    // It may redefine the kernel's attribute, so it comes after `LAUNCH`.
    SHUFFLE = "cl_shuffle" in "shuffle" uses [LAUNCH SUBGROUP_SIZE FAULT BARRIER] needs EXCHANGES
        says [ODD_SUBGROUPS LARGE_GROUP];
}

// Wide loads and stores, 128-bit integers, and atomics.
snippets! {
    ALIGNED = "CL_ALIGNED" in "aligned" uses [REF];
    VECTOR_LOAD = "CL_VECTOR_LOAD" in "vector_load" uses [REF];
    VECTOR_STORE = "CL_VECTOR_STORE" in "vector_store" uses [REF];
    WORDS = "cl_words" in "words" uses [INLINE];
    WIDE = "cl_wide" in "wide" uses [INLINE];
    WIDE_ORDER = "cl_wide_order" in "wide_order" uses [WIDE];
    WIDE_NEGATE = "cl_wide_negate" in "wide_negate" uses [WIDE];
    WIDE_DIVIDE = "cl_wide_divide" in "wide_divide" uses [WIDE_ORDER WIDE_NEGATE];
    FENCE = "cl_fence" in "fence" uses [INLINE] needs FENCES;
    WIDE_ATOMIC = "atom" in "wide_atomic" uses [] needs ATOMICS_64;
    EXTENDED_ATOMIC = "atom" in "extended_atomic" uses [WIDE_ATOMIC] needs EXTENDED_ATOMICS_64;
    NARROW_EXCHANGE = "cl_exchange" in "narrow_atomic" uses [INLINE];
    FLOAT_ATOMICS = "" in "float_atomics" uses [INLINE];
    F32_ATOMIC = "cl_atomic" in "f32_atomics" uses [FLOAT_ATOMICS];
    F64_ATOMIC = "cl_atomic" in "f64_atomics" uses [FLOAT_ATOMICS WIDE_ATOMIC] needs F64;
}

// NVIDIA's background copies, tensor cores and copy engine. `CL_SM` is the GPU's compute capability.
snippets! {
    ADDRESS = "cl_address" in "address" uses [REF];
    START_COPY = "cl_start_copy" in "start_copy" uses [REF] needs COPIES;
    AWAIT_PANELS = "CL_AWAIT_PANELS" in "await_panels" uses [STATE RANK BARRIER];
    LAGGING_BARRIER = "CL_BARRIER" in "lagging_barrier" uses [BARRIER AWAIT_PANELS];
    TILE_OFFSET = "cl_tile_offset" in "tile_offset" uses [INLINE];
    AWAIT_SUMS = "CL_AWAIT_SUMS" in "await_sums" uses [LAGGING_BARRIER] needs MATRICES;
    IS_TILE = "cl_is_tile" in "is_tile" uses [REF TILE_OFFSET];
    IN_WHOLE_SUBGROUP = "cl_in_whole_subgroup" in "in_whole_subgroup" uses [RANK];
    NEW_MAP = "cl_new_map" in "new_map" uses [REF RANK AWAIT_SUMS] needs TILE_MAPS;
}

//! The fixed C that generated code leans on. A program gets only the snippets that it names.

use super::{Form, Function, Node, Template};

/// Snippets have no slots, so any function can stand in while they are expanded.
pub(crate) const NO_FUNCTION: &Function = &Function::operator(&Template::operator(Form::Cast), &Node::branch(&[]));

/// A bracketed list in the text stands for the number of that fault message.
macro_rules! snippets {
    ($($constant:ident = $name:literal needs [$($needs:ident)*] { $($piece:tt)* })*) => {$(
        pub const $constant: &$crate::link::Snippet =
            &$crate::link::Snippet { name: $name, id: $crate::link::hash::mix_text(6, $name), needs: &[$($needs),*], text: &[$(snippets!(@piece $piece)),*] };
    )*};
    (@piece [$($part:expr),*]) => { $crate::link::Piece::Message(&[$($part),*]) };
    (@piece $text:literal) => { $crate::link::Piece::Text($text) };
}

mod background;
mod groups;
mod matrices;
mod references;
mod subgroups;
mod tile_maps;
mod vectors;
mod wide;

pub use background::*;
pub use groups::*;
pub use matrices::*;
pub use references::*;
pub use subgroups::*;
pub use tile_maps::*;
pub use vectors::*;
pub use wide::*;

/// The host reports the same mistake in the same words.
pub(crate) const DIVERGED: &str = "the work-items of a group do not all reach the same barrier";

snippets! {
    STATE = "cl_state" needs [] {
"#define CL_INLINE static inline __attribute__((always_inline))
#define CL_AT(file, line) ((file) << 21 | (line))
#define CL_DEBUG_AT(file, line) (0x80000000u | CL_AT(file, line))
#define CL_GOES_ON(start, end) ((ulong)(end) - (start) <= 4096 || !cl->faulted)
#if defined(__NV_CL_C_VERSION) && !defined(CL_MATRICES)
#define CL_FAULT_EXITS
#endif
#ifdef CL_EXACT_GRID
#define CL_OVERHANGS 0
#else
#define CL_OVERHANGS (cl_launch.w >> 32)
#endif
#ifdef CL_STARTS /* the build for views, whose starts are multiples of so many bytes */
#define CL_VIEW(start) ulong start,
#define CL_START(start) (start & -(ulong)CL_STARTS)
#else
#define CL_VIEW(start)
#define CL_START(start) 0
#endif
#ifdef CL_WIDE /* the build for a grid past 31 bits */
#undef get_global_id
#define get_global_id(d) ((ulong)get_group_id(d) * get_local_size(d) + get_local_id(d))
#endif
#ifdef CL_GROUP_X
#define CL_GROUP_ATTRIBUTE __attribute__((reqd_work_group_size(CL_GROUP_X, CL_GROUP_Y, CL_GROUP_Z)))
#else
#define CL_GROUP_ATTRIBUTE
#endif

/* One per group, if a branch decides who reaches a barrier. */
typedef struct { ulong boxes[2][2], count, deserted; } cl_ballots;

/* One per work-item. `launch` is the grid, then the record's index in the report and whether the last groups overhang the grid. */
typedef struct {
    ulong4 launch;
    __global uint* report;
    __global uint* alarm;
    bool faulted;
    char* statics;
    __local char* arena;
    bool has_votes;
    __local cl_ballots* votes;
    ulong round;
    uint passes;
    __local uint2* lanes;
    ulong board;
#ifdef CL_TILE_MAPS
    __global uint4* maps;
    ulong maps_made;
    uint arrivals, epoch, awaited, expected;
#endif
} cl_state;
"
    }

    FAULT = "cl_fault" needs [] {
"/* NVIDIA's barriers do not wait for a work-item that has ended, so there a fault ends it, and `faulted` folds to
   false. No __builtin_unreachable follows: with it, NVIDIA's compiler gives wrong results for some loops.
   Elsewhere the work-item goes on, to meet its barriers, but leaves its loops and stores nothing more to buffers. */
CL_INLINE void cl_give_up(cl_state* cl) {
#ifdef CL_FAULT_EXITS
    /* A fence anywhere in a kernel makes all its atomics wait for their results. */
    if (cl->has_votes) {
        cl->votes->deserted = 1;
        mem_fence(CLK_LOCAL_MEM_FENCE);
    }
    __asm__ volatile(\"exit;\" ::: \"memory\");
#else
    cl->faulted = true;
#endif
}

/* The first fault of a launch is kept. */
CL_INLINE void cl_fault(cl_state* cl, uint site, uint message, ulong a, ulong b) {
    __global uint* record = cl->report + 8 * (uint)cl->launch.w;
    if (!cl->faulted && atomic_cmpxchg(record, 0u, 1u) == 0) {
        record[1] = site;
        record[2] = message;
        ((__global ulong*)record)[2] = a;
        ((__global ulong*)record)[3] = b;
        if (cl->alarm) *cl->alarm = 1;
    }
    cl_give_up(cl);
}
"
    }

    BOOLEAN = "boolean" needs [] { "typedef uchar boolean;\n" }

    SPELL = "CL_SPELL" needs [] {
"#define CL_SPELL(flag) flag ? 0 : 15, flag ? 't' : 'a', flag ? 'r' : 'l', flag ? 'u' : 's', 'e'\n"
    }
}

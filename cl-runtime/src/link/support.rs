//! The fixed C that generated code leans on. A program gets only the snippets that it names.

use super::hash::mix_text;
use super::{Form, Function, Node, Piece, Snippet, Template};

/// Snippets have no slots, so any function can stand in while they are expanded.
pub(super) const NO_FUNCTION: &Function = &Function::operator(&Template::operator(Form::Cast), &Node::branch(&[]));

/// A bracketed list in the text stands for the number of that fault message.
macro_rules! snippets {
    ($($constant:ident = $name:literal needs [$($needs:ident)*] { $($piece:tt)* })*) => {$(
        pub const $constant: &Snippet =
            &Snippet { name: $name, id: mix_text(6, $name), needs: &[$($needs),*], text: &[$(snippets!(@piece $piece)),*] };
    )*};
    (@piece [$($part:expr),*]) => { Piece::Message(&[$($part),*]) };
    (@piece $text:literal) => { Piece::Text($text) };
}

/// The host reports the same mistake in the same words.
pub(crate) const DIVERGED: &str = "the work-items of a group do not all reach the same barrier";

snippets! {
    STATE = "cl_state" needs [] {
"#define CL_INLINE static inline __attribute__((always_inline))
#define CL_AT(file, line) ((file) << 21 | (line))
#define CL_DEBUG_AT(file, line) (0x80000000u | CL_AT(file, line))
#define CL_GOES_ON(start, end) ((ulong)(end) - (start) <= 4096 || !cl->faulted)
#define CL_OVERHANGS (cl_launch.w >> 32)
#ifdef CL_GROUP_X
#define CL_GROUP_ATTRIBUTE __attribute__((reqd_work_group_size(CL_GROUP_X, CL_GROUP_Y, CL_GROUP_Z)))
#else
#define CL_GROUP_ATTRIBUTE
#endif

/* One per group, if a branch decides who reaches a barrier. */
typedef struct { ulong boxes[2][2], count, deserted; } cl_ballots;

/* One per work-item. `launch` is the grid, then the kernel's number and whether the last groups overhang the grid. */
typedef struct {
    ulong4 launch;
    __global uint* report;
    __global uint* alarm;
    bool faulted;
    __local char* arena;
    bool has_votes;
    __local cl_ballots* votes;
    ulong round;
} cl_state;
"
    }

    FAULT = "cl_fault" needs [] {
"/* NVIDIA's barriers do not wait for a work-item that has ended, so there a fault ends it, and `faulted` folds to
   false. No __builtin_unreachable follows: with it, NVIDIA's compiler gives wrong results for some loops.
   Elsewhere the work-item goes on, to meet its barriers, but leaves its loops and stores nothing more to buffers. */
CL_INLINE void cl_give_up(cl_state* cl) {
#ifdef __NV_CL_C_VERSION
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

/* The first fault on a queue is kept. */
CL_INLINE void cl_fault(cl_state* cl, uint site, uint message, ulong a, ulong b) {
    if (!cl->faulted && atomic_cmpxchg(cl->report, 0u, (uint)cl->launch.w) == 0) {
        cl->report[1] = site;
        cl->report[2] = message;
        ((__global ulong*)cl->report)[2] = a;
        ((__global ulong*)cl->report)[3] = b;
        if (cl->alarm) *cl->alarm = 1;
    }
    cl_give_up(cl);
}
"
    }

    BOOLEAN = "boolean" needs [] { "typedef uchar boolean;\n" }

    WIDE = "cl_wide" needs [] { "typedef struct { ulong lo, hi; } cl_wide;\n" }

    WIDE_ORDER = "cl_wide_order" needs [WIDE] {
"CL_INLINE int cl_wide_order(bool is_signed, cl_wide a, cl_wide b) {
    if (a.hi != b.hi) return (is_signed ? (long)a.hi < (long)b.hi : a.hi < b.hi) ? -1 : 1;
    return (a.lo > b.lo) - (a.lo < b.lo);
}
"
    }

    WIDE_NEGATE = "cl_wide_negate" needs [WIDE] {
"CL_INLINE cl_wide cl_wide_negate(cl_wide a, bool negate) { return negate ? (cl_wide){-a.lo, ~a.hi + (a.lo == 0)} : a; }\n"
    }

    WIDE_DIVIDE = "cl_wide_divide" needs [WIDE_ORDER WIDE_NEGATE] {
"static cl_wide cl_wide_divide(bool is_signed, cl_wide a, cl_wide b, bool wants_remainder) {
    bool a_negative = is_signed && (long)a.hi < 0, b_negative = is_signed && (long)b.hi < 0;
    a = cl_wide_negate(a, a_negative);
    b = cl_wide_negate(b, b_negative);
    cl_wide rest = {0, 0};
    for (int bit = 0; bit < 128; bit++) {
        bool carry = rest.hi >> 63;
        rest = (cl_wide){rest.lo << 1 | a.hi >> 63, rest.hi << 1 | rest.lo >> 63};
        a = (cl_wide){a.lo << 1, a.hi << 1 | a.lo >> 63};
        if (carry || cl_wide_order(false, rest, b) >= 0) {
            rest = (cl_wide){rest.lo - b.lo, rest.hi - b.hi - (rest.lo < b.lo)};
            a.lo |= 1;
        }
    }
    return wants_remainder ? cl_wide_negate(rest, a_negative) : cl_wide_negate(a, a_negative != b_negative);
}
"
    }

    REF = "cl_ref" needs [] {
"/* A Rust reference or slice. OpenCL C 1.2 has no pointer to any address space; after inlining, one of these is left.
   Each has a flag of its own, so that the others fold away even where the reference may be a zeroed one. */
typedef struct {
    char* in_private;
    __global char* in_global;
    __local char* in_local;
    __constant char* in_constant;
    ulong offset, len;
    uchar is_private, is_global, is_local, is_constant;
    int valid;
} cl_ref;
/* After a fault. Where that has ended the work-item, it is enough that no access is moved ahead of it. */
#ifdef __NV_CL_C_VERSION
#define CL_SPOIL(ref) __asm__ volatile(\"\" : \"+l\"(ref.offset))
#else
#define CL_SPOIL(ref) ref.valid = 0
#endif
#define CL_IN(T, space, ref) ((__##space T*)((ref).in_##space + (ref).offset))
"
    }

    PRIVATE = "cl_private" needs [REF] {
"CL_INLINE cl_ref cl_private(void* at, ulong len) {
    return (cl_ref){.in_private = (char*)at, .len = len, .is_private = 1, .valid = 1};
}
"
    }

    GLOBAL = "cl_global" needs [REF] {
"CL_INLINE cl_ref cl_global(__global const void* at, ulong offset, ulong len) {
    return (cl_ref){.in_global = (__global char*)at, .offset = offset, .len = len, .is_global = 1, .valid = 1};
}
"
    }

    CONSTANT = "cl_constant" needs [REF] {
"CL_INLINE cl_ref cl_constant(__constant void* at, ulong len) {
    return (cl_ref){.in_constant = (__constant char*)at, .len = len, .is_constant = 1, .valid = 1};
}
"
    }

    DEFINE_LOAD = "CL_DEFINE_LOAD" needs [REF] {
"#define CL_DEFINE_LOAD(name, T, zero) CL_INLINE T name(cl_ref ref) { \\
    if (!ref.valid) return zero; \\
    if (ref.is_global) return *CL_IN(T, global, ref); \\
    if (ref.is_local) return *CL_IN(T, local, ref); \\
    if (ref.is_constant) return *CL_IN(T, constant, ref); \\
    return ref.is_private ? *CL_IN(T, private, ref) : zero; \\
}
"
    }

    DEFINE_STORE = "CL_DEFINE_STORE" needs [REF] {
"#define CL_DEFINE_STORE(name, T) CL_INLINE void name(cl_state* cl, cl_ref ref, T value) { \\
    if (!ref.valid) return; \\
    if (ref.is_global && !cl->faulted) *CL_IN(T, global, ref) = value; \\
    if (ref.is_local) *CL_IN(T, local, ref) = value; \\
    if (ref.is_private) *CL_IN(T, private, ref) = value; \\
}
"
    }

    ALIGNED = "CL_ALIGNED" needs [REF] {
"/* A GPU moves a vector in one instruction only if it is aligned. A compiler looks only a few operations deep for
   that, so each term has its own remainder. */
#ifdef CL_ANY_ALIGNMENT
#define CL_ALIGNED(T, N, ref, index) false
#else
#define CL_ALIGNED(T, N, ref, index) (((ref).offset % sizeof(T##N) + (index) % N * sizeof(T)) % sizeof(T##N) == 0)
#endif
"
    }

    VECTOR_LOAD = "CL_VECTOR_LOAD" needs [REF] {
"#define CL_VECTOR_LOAD(T, N, space, ref, aligned) \\
    (aligned ? *CL_IN(T##N, space, ref) : vload##N(0, CL_IN(T, space, ref)))
"
    }

    VECTOR_STORE = "CL_VECTOR_STORE" needs [REF] {
"#define CL_VECTOR_STORE(T, N, space, ref, aligned, value) \\
    if (aligned) *CL_IN(T##N, space, ref) = value; else vstore##N(value, 0, CL_IN(T, space, ref))
"
    }

    WORDS = "cl_words" needs [] {
"/* Keeps the compiler from turning an access of four words back into one of narrower lanes. */
CL_INLINE uint4 cl_words(uint4 words) {
    uint x = words.x, y = words.y, z = words.z, w = words.w;
#ifdef __NV_CL_C_VERSION
    __asm__(\"\" : \"+r\"(x), \"+r\"(y), \"+r\"(z), \"+r\"(w));
#endif
    return (uint4)(x, y, z, w);
}
"
    }

    WIDE_ATOMIC = "CL_WIDE_ATOMIC" needs [] {
"#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CL_WIDE_ATOMIC(name) atom_##name
"
    }

    WITH_LEN = "cl_with_len" needs [REF] {
"CL_INLINE cl_ref cl_with_len(cl_ref ref, ulong len) {
    ref.len = len;
    return ref;
}
"
    }

    FIELD = "cl_field" needs [REF] {
"#define CL_OFFSET(T, field) __builtin_offsetof(T, field)
CL_INLINE cl_ref cl_field(cl_ref ref, ulong offset, ulong len) {
    ref.offset += offset;
    ref.len = len;
    return ref;
}
"
    }

    CHECK = "cl_check" needs [FAULT] {
"CL_INLINE bool cl_check(cl_state* cl, ulong index, ulong len, uint site) {
    if (__builtin_expect(index < len, 1)) return true;
    cl_fault(cl, site, " ["index out of bounds: the len is ", " but the index is ", ""] ", len, index);
    return false;
}
"
    }

    BOUND = "cl_bound" needs [CHECK] {
"CL_INLINE ulong cl_bound(cl_state* cl, ulong index, ulong len, uint site) {
    return cl_check(cl, index, len, site) ? index : 0;
}
"
    }

    INDEX = "cl_index" needs [REF CHECK] {
"CL_INLINE cl_ref cl_index(cl_state* cl, cl_ref ref, ulong index, ulong stride, uint site) {
    if (!cl_check(cl, index, ref.len, site)) CL_SPOIL(ref);
    ref.offset += index * stride;
    return ref;
}
"
    }

    SUBSLICE = "cl_subslice" needs [REF FAULT] {
"CL_INLINE cl_ref cl_subslice(cl_state* cl, cl_ref ref, ulong start, ulong end, ulong stride, uint site) {
    if (__builtin_expect(start > end || end > ref.len, 0)) {
        uint message = start > ref.len ? " ["range start index ", " out of range for slice of length ", ""]
            " : end > ref.len ? " ["range end index ", " out of range for slice of length ", ""]
            " : " ["slice index starts at ", " but ends at ", ""] ";
        cl_fault(cl, site, message, start <= ref.len && end > ref.len ? end : start, max(start, end) > ref.len ? ref.len : end);
        CL_SPOIL(ref);
    }
    ref.offset += start * stride;
    ref.len = end - start;
    return ref;
}
"
    }

    SPAN = "cl_span" needs [] {
"/* The least and the greatest that an index can be. `hi` is ULONG_MAX if that is not known, and else fits a long. */
typedef struct { ulong lo, hi; } cl_span;
CL_INLINE cl_span cl_span_if(bool known, ulong lo, ulong hi) { return (cl_span){lo, known ? hi : ULONG_MAX}; }
CL_INLINE bool cl_span_known(cl_span a, cl_span b) { return (long)(a.hi | b.hi) >= 0; }
CL_INLINE cl_span cl_span_of(ulong value) { return cl_span_if((long)value >= 0, value, value); }
CL_INLINE cl_span cl_span_within(cl_span a, ulong greatest) { return cl_span_if(greatest && a.hi <= greatest, a.lo, a.hi); }
CL_INLINE cl_span cl_span_between(cl_span a, cl_span b, bool inclusive) { return cl_span_if(cl_span_known(a, b), a.lo, b.hi - !inclusive); }
CL_INLINE cl_span cl_span_add(cl_span a, cl_span b) { return cl_span_if(cl_span_known(a, b), a.lo + b.lo, a.hi + b.hi); }
CL_INLINE cl_span cl_span_sub(cl_span a, cl_span b) { return cl_span_if(cl_span_known(a, b) && a.lo >= b.hi, a.lo - b.hi, a.hi - b.lo); }
CL_INLINE cl_span cl_span_mul(cl_span a, cl_span b) { return cl_span_if(cl_span_known(a, b) && !mul_hi(a.hi, b.hi), a.lo * b.lo, a.hi * b.hi); }
"
    }

    SPELL = "CL_SPELL" needs [] {
"#define CL_SPELL(flag) flag ? 0 : 15, flag ? 't' : 'a', flag ? 'r' : 'l', flag ? 'u' : 's', 'e'\n"
    }

    SUCCESSOR = "cl_successor" needs [] { "CL_INLINE ulong cl_successor(ulong bound) { return add_sat(bound, 1UL); }\n" }

    BARRIER = "cl_barrier" needs [] {
"CL_INLINE void cl_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
"
    }

    GROUP_SIZE = "cl_group_size" needs [] {
"#ifdef CL_GROUP_X
CL_INLINE uint cl_group_size(uint d) { return d == 0 ? CL_GROUP_X : d == 1 ? CL_GROUP_Y : CL_GROUP_Z; }
#else
CL_INLINE uint cl_group_size(uint d) { return get_local_size(d); }
#endif
"
    }

    LOCAL_ID = "cl_local_id" needs [GROUP_SIZE] {
"#ifdef CL_GROUP_X
/* The remainder tells the compiler the range, which removes most checks on local memory. */
CL_INLINE uint cl_local_id(uint d) { return (uint)get_local_id(d) % cl_group_size(d); }
#else
CL_INLINE uint cl_local_id(uint d) { return get_local_id(d); }
#endif
"
    }

    RANK = "cl_rank" needs [LOCAL_ID] {
"CL_INLINE uint cl_rank(void) { return (cl_local_id(2) * cl_group_size(1) + cl_local_id(1)) * cl_group_size(0) + cl_local_id(0); }
"
    }

    LOCAL = "cl_local" needs [REF RANK BARRIER] {
"/* Each allocation is padded to 128 bytes, so zeroing may round up. */
CL_INLINE cl_ref cl_local(cl_state* cl, uint offset, uint size, ulong len) {
    uint items = cl_group_size(0) * cl_group_size(1) * cl_group_size(2);
    for (uint at = cl_rank(); at < (size + 15) / 16; at += items) ((__local uint4*)(cl->arena + offset))[at] = 0;
    cl_barrier();
    return (cl_ref){.in_local = cl->arena, .offset = offset, .len = len, .is_local = 1, .valid = 1};
}
"
    }

    AGREE = "cl_agree" needs [FAULT RANK BARRIER] {
"#define CL_VOTES
CL_INLINE void cl_open_votes(cl_state* cl, __local cl_ballots* votes) {
    cl->has_votes = true;
    cl->votes = votes;
    if (cl_rank() == 0) *votes = (cl_ballots){0};
    cl_barrier();
}

/* Guards a branch that decides who reaches a barrier. If the group is split, or any of it has faulted, all of it
   gets false. Two pairs of boxes take turns, so that one barrier is enough. */
CL_INLINE bool cl_agree(cl_state* cl, bool choice, uint site) {
    ulong round = ++cl->round;
    __local ulong* box = cl->votes->boxes[round & 1];
    if (cl->faulted || !choice) box[0] = round;
    if (cl->faulted || choice) box[1] = round;
    cl_barrier();
#ifdef __NV_CL_C_VERSION
    if (cl->votes->deserted) cl_give_up(cl);
#endif
    bool no = box[0] == round, yes = box[1] == round;
    if (no && yes) cl_fault(cl, site, " [DIVERGED] ", 0, 0);
    return yes && !no;
}
"
    }

    AGREE_ON_COUNT = "cl_agree_on_count" needs [AGREE] {
"/* Whether a loop that holds a barrier makes the same number of passes in the whole group. */
CL_INLINE bool cl_agree_on_count(cl_state* cl, ulong count, uint site) {
    if (cl_rank() == 0) cl->votes->count = count;
    cl_barrier();
    return cl_agree(cl, cl->votes->count == count, site);
}
"
    }
}

//! References, and the checks on their indices.

use super::FAULT;

snippets! {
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
#ifdef CL_FAULT_EXITS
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

    SUCCESSOR = "cl_successor" needs [] { "CL_INLINE ulong cl_successor(ulong bound) { return add_sat(bound, 1UL); }\n" }
}

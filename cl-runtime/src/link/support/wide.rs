//! 128-bit integers, and 64-bit atomics.

snippets! {
    WIDE = "cl_wide" needs [] {
"typedef struct { ulong lo, hi; } cl_wide;
/* Keeps the low bits, and stays too large if it was. */
static inline ulong cl_shift_amount(cl_wide a) { return a.lo | (ulong)(a.hi != 0) << 63; }
"
    }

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

    WIDE_ATOMIC = "CL_WIDE_ATOMIC" needs [] {
"#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CL_WIDE_ATOMIC(name) atom_##name
"
    }
}

static cl_wide cl_wide_divide(bool is_signed, cl_wide a, cl_wide b, bool wants_remainder) {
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

CL_INLINE int cl_wide_order(bool is_signed, cl_wide a, cl_wide b) {
    if (a.hi != b.hi) return (is_signed ? (long)a.hi < (long)b.hi : a.hi < b.hi) ? -1 : 1;
    return (a.lo > b.lo) - (a.lo < b.lo);
}

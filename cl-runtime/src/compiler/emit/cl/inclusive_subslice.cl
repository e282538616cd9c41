CL_INLINE cl_ref cl_inclusive_subslice(cl_state* cl, cl_ref ref, ulong start, ulong last, ulong stride, uint site) {
    // Only the first fault is reported, and Rust's names the bound as it was written.
    if (__builtin_expect(start <= ref.len && last >= ref.len, 0)) cl_fault(cl, site, CL_BAD_END, last, ref.len);
    return cl_subslice(cl, ref, start, add_sat(last, 1UL), stride, site);
}

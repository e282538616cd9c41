CL_INLINE cl_ref cl_subslice(cl_state* cl, cl_ref ref, ulong start, ulong end, ulong stride, uint site) {
    if (__builtin_expect(start > end || end > ref.len, 0)) {
        uint message = start > ref.len ? CL_BAD_START : end > ref.len ? CL_BAD_END : CL_BAD_RANGE;
        cl_fault(cl, site, message, start <= ref.len && end > ref.len ? end : start, max(start, end) > ref.len ? ref.len : end);
        CL_SPOIL(ref);
    }
    ref.offset += start * stride;
    ref.len = end - start;
    return ref;
}

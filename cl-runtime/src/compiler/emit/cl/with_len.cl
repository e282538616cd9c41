CL_INLINE cl_ref cl_with_len(cl_ref ref, ulong len) {
    ref.len = len;
    return ref;
}

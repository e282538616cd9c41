CL_INLINE bool cl_check(cl_state* cl, ulong index, ulong len, uint site) {
    if (__builtin_expect(index < len, 1)) return true;
    cl_fault(cl, site, CL_BAD_INDEX, len, index);
    return false;
}

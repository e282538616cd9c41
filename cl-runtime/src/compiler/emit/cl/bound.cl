CL_INLINE ulong cl_bound(cl_state* cl, ulong index, ulong len, uint site) {
    return cl_check(cl, index, len, site) ? index : 0;
}

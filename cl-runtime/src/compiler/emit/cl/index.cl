CL_INLINE cl_ref cl_index(cl_state* cl, cl_ref ref, ulong index, ulong stride, uint site) {
    if (!cl_check(cl, index, ref.len, site)) CL_SPOIL(ref);
    ref.offset += index * stride;
    return ref;
}

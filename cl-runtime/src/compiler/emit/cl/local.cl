/* Each allocation is padded to 128 bytes, so zeroing may round up. */
CL_INLINE cl_ref cl_local(cl_state* cl, uint offset, uint size, ulong len) {
    uint items = cl_group_size(0) * cl_group_size(1) * cl_group_size(2);
    for (uint at = cl_rank(); at < (size + 15) / 16; at += items) ((__local uint4*)(cl->arena + offset))[at] = 0;
    CL_SHOW_TILES;
    cl_barrier();
    return (cl_ref){.in_local = cl->arena, .offset = offset, .len = len, .is_local = 1, .valid = 1};
}

/* Inlined, this loop's test is merged with branches across the barrier after it, and PoCL 3.1 then aborts the process. */
#ifdef CL_CPU
static __attribute__((noinline))
#else
CL_INLINE
#endif
void cl_zero_local(__local uint4* words, uint count, uint rank, uint items) {
    for (uint at = rank; at < count; at += items) words[at] = 0;
}

/* Each allocation is padded to 128 bytes, so zeroing may round up. */
CL_INLINE cl_ref cl_local(cl_state* cl, uint offset, uint size, ulong len) {
    uint items = cl_group_size(0) * cl_group_size(1) * cl_group_size(2);
    cl_zero_local((__local uint4*)(cl->arena + offset), (size + 15) / 16, cl_rank(), items);
    CL_SHOW_TILES;
    cl_barrier();
    return (cl_ref){.in_local = cl->arena, .offset = offset, .len = len, .is_local = 1, .valid = 1};
}

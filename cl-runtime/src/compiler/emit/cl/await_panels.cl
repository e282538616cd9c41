/* Hopper's copy engine. A group's first work-item describes matrices to it and starts its copies. The last waits for
   them, so that the two jobs overlap. */
#ifdef CL_TILE_MAPS
/* The copies that start between two barriers are an epoch. Eight counters of arrived bytes take turns. */
CL_INLINE uint cl_arrivals(cl_state* cl, uint epoch) { return cl->arrivals + epoch % 8 * 8; }

CL_INLINE void cl_open_epochs(cl_state* cl, __global uint4* maps, __local ulong* arrivals) {
    cl->maps = maps;
    cl->arrivals = (uint)(size_t)arrivals;
    if (cl_rank() == 0) {
        for (uint epoch = 0; epoch < 8; epoch++) __asm__ volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(cl_arrivals(cl, epoch)) : "memory");
    }
    CL_SHOW_TILES;
    cl_barrier();
}

CL_INLINE void cl_end_epoch(cl_state* cl, uint lag) {
    if (cl_rank() == 0) __asm__ volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(cl_arrivals(cl, cl->epoch)) : "memory");
    cl->epoch++;
    cl->expected = 0;
    if (cl_rank() != cl_group_size(0) * cl_group_size(1) * cl_group_size(2) - 1) return;
    #pragma unroll 1
    for (; cl->epoch - cl->awaited > lag; cl->awaited++) {
        __asm__ volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }"
            :: "r"(cl_arrivals(cl, cl->awaited)), "r"(cl->awaited / 8 % 2) : "memory");
    }
}

#define CL_AWAIT_PANELS(cl, lag) cl_end_epoch(cl, lag)
#else
#define CL_AWAIT_PANELS(cl, lag)
#endif

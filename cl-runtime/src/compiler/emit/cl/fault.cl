/* NVIDIA's barriers do not wait for a work-item that has ended, so there a fault ends it, and `faulted` folds to
   false. No __builtin_unreachable follows: with it, NVIDIA's compiler gives wrong results for some loops.
   Elsewhere the work-item goes on, to meet its barriers, but leaves its loops and stores nothing more to buffers. */
CL_INLINE void cl_give_up(cl_state* cl) {
#ifdef CL_FAULT_EXITS
    /* A fence anywhere in a kernel makes all its atomics wait for their results. */
    if (cl->has_votes) {
        cl->votes->deserted = 1;
        mem_fence(CLK_LOCAL_MEM_FENCE);
    }
    __asm__ volatile("exit;" ::: "memory");
#else
    cl->faulted = true;
#endif
}

/* The first fault of a launch is kept. */
CL_INLINE void cl_fault(cl_state* cl, uint site, uint message, ulong a, ulong b) {
    __global uint* record = cl->report + 8 * (uint)cl->launch.w;
    if (!cl->faulted && atomic_cmpxchg(record, 0u, 1u) == 0) {
        record[1] = site;
        record[2] = message;
        ((__global ulong*)record)[2] = a;
        ((__global ulong*)record)[3] = b;
        /* Word 3 is spare. llvmpipe can store through a null pointer even behind a test for it. */
        *(cl->alarm ? cl->alarm : record + 3) = 1;
    }
    cl_give_up(cl);
}

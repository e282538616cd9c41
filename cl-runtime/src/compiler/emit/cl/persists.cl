/* False for the whole group, within 4096 passes of a loop, once any of it has faulted. Where a fault ends its
   work-item, the others need no vote to follow it. Tensor cores cannot have either in their loop. */
#ifndef __NV_CL_C_VERSION
#define CL_VOTES
#endif
CL_INLINE bool cl_persists(cl_state* cl, uint pass) {
#ifdef CL_FAULT_EXITS
    if (pass % 4096 == 4095 && ((volatile __global uint*)cl->report)[8 * (uint)cl->launch.w]) cl_give_up(cl);
#elif !defined(__NV_CL_C_VERSION)
    if (pass % 4096 == 4095) return cl_agree(cl, true, 0);
#endif
    return true;
}

//! Barriers, local memory and votes.

use super::{DIVERGED, FAULT, REF};

snippets! {
    BARRIER = "cl_barrier" needs [] {
"CL_INLINE void cl_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
#ifdef CL_SM_90A /* Tensor cores and the copy engine see what was stored to local memory only after this. */
#define CL_SHOW_TILES __asm__ volatile(\"fence.proxy.async.shared::cta;\" ::: \"memory\")
#else
#define CL_SHOW_TILES
#endif
"
    }

    GROUP_SIZE = "cl_group_size" needs [] {
"#ifdef CL_GROUP_X
CL_INLINE uint cl_group_size(uint d) { return d == 0 ? CL_GROUP_X : d == 1 ? CL_GROUP_Y : CL_GROUP_Z; }
#else
CL_INLINE uint cl_group_size(uint d) { return get_local_size(d); }
#endif
"
    }

    LOCAL_ID = "cl_local_id" needs [GROUP_SIZE] {
"#ifdef CL_GROUP_X
/* The remainder tells the compiler the range, which removes most checks on local memory. */
CL_INLINE uint cl_local_id(uint d) { return (uint)get_local_id(d) % cl_group_size(d); }
#else
CL_INLINE uint cl_local_id(uint d) { return get_local_id(d); }
#endif
"
    }

    RANK = "cl_rank" needs [LOCAL_ID] {
"CL_INLINE uint cl_rank(void) { return (cl_local_id(2) * cl_group_size(1) + cl_local_id(1)) * cl_group_size(0) + cl_local_id(0); }
"
    }

    LOCAL = "cl_local" needs [REF RANK BARRIER] {
"/* Each allocation is padded to 128 bytes, so zeroing may round up. */
CL_INLINE cl_ref cl_local(cl_state* cl, uint offset, uint size, ulong len) {
    uint items = cl_group_size(0) * cl_group_size(1) * cl_group_size(2);
    for (uint at = cl_rank(); at < (size + 15) / 16; at += items) ((__local uint4*)(cl->arena + offset))[at] = 0;
    CL_SHOW_TILES;
    cl_barrier();
    return (cl_ref){.in_local = cl->arena, .offset = offset, .len = len, .is_local = 1, .valid = 1};
}
"
    }

    AGREE = "cl_agree" needs [VOTING] { "#define CL_VOTES\n" }

    PERSISTS = "cl_persists" needs [VOTING] {
"/* False for the whole group, within 4096 passes of a loop, once any of it has faulted. Where a fault ends its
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

/* A counted loop looks before or after each pass. On NVIDIA, looking before costs GEMM 3%. */
#ifdef CL_FAULT_EXITS
#define cl_persists_before(cl, pass) true
#define cl_persists_after cl_persists
#else
#define cl_persists_before cl_persists
#define cl_persists_after(cl, pass) (void)0
#endif
"
    }

    VOTING = "cl_voting" needs [FAULT RANK BARRIER] {
"CL_INLINE void cl_open_votes(cl_state* cl, __local cl_ballots* votes) {
    cl->has_votes = true;
    cl->votes = votes;
    if (cl_rank() == 0) *votes = (cl_ballots){0};
    cl_barrier();
}

/* Guards a branch that decides who reaches a barrier. If the group is split, or any of it has faulted, all of it
   gets false. Two pairs of boxes take turns, so that one barrier is enough. */
CL_INLINE bool cl_agree(cl_state* cl, bool choice, uint site) {
    ulong round = ++cl->round;
    __local ulong* box = cl->votes->boxes[round & 1];
    if (cl->faulted || !choice) box[0] = round;
    if (cl->faulted || choice) box[1] = round;
    cl_barrier();
#ifdef CL_FAULT_EXITS
    if (cl->votes->deserted) cl_give_up(cl);
#endif
    bool no = box[0] == round, yes = box[1] == round;
    if (no && yes) cl_fault(cl, site, " [DIVERGED] ", 0, 0);
    return yes && !no;
}
"
    }

    AGREE_ON_COUNT = "cl_agree_on_count" needs [AGREE] {
"/* Whether a loop that holds a barrier makes the same number of passes in the whole group. */
CL_INLINE bool cl_agree_on_count(cl_state* cl, ulong count, uint site) {
    if (cl_rank() == 0) cl->votes->count = count;
    cl_barrier();
    return cl_agree(cl, cl->votes->count == count, site);
}
"
    }
}

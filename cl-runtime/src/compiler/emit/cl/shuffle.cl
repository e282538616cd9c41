#if defined(__AMDGCN__) && defined(__has_builtin) && (defined(__GFX9__) || defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__))
#if __has_builtin(__builtin_amdgcn_ds_bpermute) && __has_builtin(__builtin_amdgcn_uicmp) && __has_builtin(__builtin_amdgcn_mbcnt_hi)
#define CL_AMD_WAVES
#endif
#endif

#if defined(__NV_CL_C_VERSION)
CL_INLINE uint cl_members(void) { return 0xffffffffu >> (32 - cl_subgroup_size()); }

CL_INLINE uint2 cl_shuffle(cl_state* cl, uint2 words, bool both, uint lane) {
    uint x, y = 0;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(x) : "r"(words.x), "r"(lane), "r"(cl_members()));
    if (both) __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(y) : "r"(words.y), "r"(lane), "r"(cl_members()));
    return (uint2)(x, y);
}

CL_INLINE uint cl_ballot(cl_state* cl, bool choice) {
    uint bits;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }" : "=r"(bits) : "r"((uint)choice), "r"(cl_members()));
    return bits;
}

/* The compiler would take several instructions for this. */
CL_INLINE uint cl_not_unless(uint choice, uint bits) {
    __asm__("{ .reg .pred p; setp.ne.u32 p, %1, 0; @!p not.b32 %0, %0; }" : "+r"(bits) : "r"(choice));
    return bits;
}

/* What comes from a work-item that a fault has ended is no value at all, so the rest of its subgroup ends too. */
CL_INLINE void cl_end_exchange(cl_state* cl, uint site) {
    if (cl_ballot(cl, true) != cl_members()) cl_give_up(cl);
}
#elif defined(CL_AMD_WAVES)
/* A wave is 32 or 64 consecutive work-items, so a subgroup is a wave or one half of it. */
CL_INLINE uint cl_wave_lane(void) { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

CL_INLINE uint2 cl_shuffle(cl_state* cl, uint2 words, bool both, uint lane) {
    int byte = 4 * ((cl_wave_lane() & 32) + lane % 32);
    uint x = __builtin_amdgcn_ds_bpermute(byte, words.x), y = 0;
    if (both) y = __builtin_amdgcn_ds_bpermute(byte, words.y);
    return (uint2)(x, y);
}

/* 33 is LLVM's code for "not equal". Unlike the ballot builtins, this one serves waves of either size. */
CL_INLINE uint cl_ballot(cl_state* cl, bool choice) { return (ulong)__builtin_amdgcn_uicmp(choice, 0, 33) >> (cl_wave_lane() & 32); }

/* OpenCL leaves the order open. */
CL_INLINE void cl_end_exchange(cl_state* cl, uint site) {
    if (cl_wave_lane() % 32 != cl_rank() % 32) cl_fault(cl, site, CL_ODD_SUBGROUPS, 0, 0);
}
#elif defined(cl_khr_subgroups) && defined(cl_khr_subgroup_shuffle) && defined(cl_intel_required_subgroup_size) && CL_GROUP_X + 0 > 0 && CL_GROUP_X % 32 == 0
#undef CL_GROUP_ATTRIBUTE
#define CL_GROUP_ATTRIBUTE __attribute__((reqd_work_group_size(CL_GROUP_X, CL_GROUP_Y, CL_GROUP_Z), intel_reqd_sub_group_size(32)))

CL_INLINE uint2 cl_shuffle(cl_state* cl, uint2 words, bool both, uint lane) {
    return both ? as_uint2(sub_group_shuffle(as_ulong(words), lane)) : (uint2)(sub_group_shuffle(words.x, lane), 0);
}

CL_INLINE uint cl_ballot(cl_state* cl, bool choice) { return sub_group_reduce_add((uint)choice << cl_rank() % 32); }

/* OpenCL leaves the order open. */
CL_INLINE void cl_end_exchange(cl_state* cl, uint site) {
    if (get_sub_group_local_id() != cl_rank() % 32) cl_fault(cl, site, CL_ODD_SUBGROUPS, 0, 0);
}
#else
#ifdef CL_GROUP_X
#define CL_LANES ((CL_GROUP_X * CL_GROUP_Y * CL_GROUP_Z + 31) / 32 * 32)
#else
#define CL_LANES 1024
#endif

/* Returns what the subgroup has put up. Two boards take turns, so that one barrier is enough. */
CL_INLINE __local uint2* cl_put_up(cl_state* cl, uint2 words) {
    __local uint2* board = cl->lanes + (cl->board ^= CL_LANES) + cl_rank() % CL_LANES / 32 * 32;
    board[cl_rank() % 32] = words;
    cl_barrier();
    return board;
}

CL_INLINE uint2 cl_shuffle(cl_state* cl, uint2 words, bool both, uint lane) { return cl_put_up(cl, words)[lane % 32]; }

CL_INLINE uint cl_ballot(cl_state* cl, bool choice) {
    __local uint2* board = cl_put_up(cl, (uint2)((uint)choice << cl_rank() % 32, 0));
    uint bits = 0;
    for (uint lane = 0; lane < cl_subgroup_size(); lane++) bits |= board[lane].x;
    return bits;
}

CL_INLINE void cl_end_exchange(cl_state* cl, uint site) {
    if (cl_items() > CL_LANES) cl_fault(cl, site, CL_LARGE_GROUP, 0, 0);
}
#endif

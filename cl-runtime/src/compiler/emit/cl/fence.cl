/* Orders memory for the whole device. On NVIDIA's and AMD's GPUs, mem_fence does so only for the group. */
CL_INLINE void cl_fence(void) {
#if defined(__NV_CL_C_VERSION)
    asm volatile("membar.gl;" ::: "memory");
#elif defined(__AMDGCN__)
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
#endif
}

CL_INLINE void cl_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
#ifdef CL_SM_90A /* Tensor cores and the copy engine see what was stored to local memory only after this. */
#define CL_SHOW_TILES __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory")
#else
#define CL_SHOW_TILES
#endif

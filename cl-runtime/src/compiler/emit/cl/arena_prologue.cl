#ifdef CL_LOCAL_BYTES
#ifdef CL_SM_90A
    __local char cl_arena[CL_LOCAL_BYTES] __attribute__((aligned(1024)));
#else
    __local char cl_arena[CL_LOCAL_BYTES] __attribute__((aligned(128)));
#endif
    cl->arena = cl_arena;
#endif

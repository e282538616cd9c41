#ifdef CL_STATIC_BYTES
    char cl_statics[CL_STATIC_BYTES] __attribute__((aligned(128)));
    cl->statics = cl_statics;
#endif

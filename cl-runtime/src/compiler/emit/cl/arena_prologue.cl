#ifdef CL_LOCAL_BYTES
#ifndef CL_SLICE_BYTES
#define CL_SLICE_BYTES 0
#endif
#ifdef CL_SM_90A
    __local uint4 cl_room[(CL_LOCAL_BYTES + CL_SLICE_BYTES) / 16] __attribute__((aligned(1024)));
#else
    __local uint4 cl_room[(CL_LOCAL_BYTES + CL_SLICE_BYTES) / 16] __attribute__((aligned(128)));
#endif
    __local char* cl_arena = (__local char*)cl_room;
    cl->arena = cl_arena;
#endif

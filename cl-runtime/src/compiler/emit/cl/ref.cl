/* A Rust reference or slice. OpenCL C 1.2 has no pointer to any address space; after inlining, one of these is left.
   Each has a flag of its own, so that the others fold away even where the reference may be a zeroed one. */
typedef struct {
    char* in_private;
    __global char* in_global;
    __local char* in_local;
    __constant char* in_constant;
    ulong offset, len;
    uchar is_private, is_global, is_local, is_constant;
    int valid;
} cl_ref;
/* After a fault. Where that has ended the work-item, it is enough that no access is moved ahead of it. */
#ifdef CL_FAULT_EXITS
#define CL_SPOIL(ref) __asm__ volatile("" : "+l"(ref.offset))
#else
#define CL_SPOIL(ref) ref.valid = 0
#endif
#define CL_IN(T, space, ref) ((__##space T*)((ref).in_##space + (ref).offset))

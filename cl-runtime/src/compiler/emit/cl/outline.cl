#define CL_OUTLINE static __attribute__((noinline))

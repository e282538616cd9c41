/* A GPU moves a vector in one instruction only if it is aligned. A compiler looks only a few operations deep for
   that, so each term has its own remainder. */
#ifdef CL_CPU
#define CL_ALIGNED(T, N, ref, index) false
#else
#define CL_ALIGNED(T, N, ref, index) (((ref).offset % sizeof(T##N) + (index) % N * sizeof(T)) % sizeof(T##N) == 0)
#endif

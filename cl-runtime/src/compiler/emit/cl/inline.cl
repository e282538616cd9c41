#define CL_INLINE static inline __attribute__((always_inline))

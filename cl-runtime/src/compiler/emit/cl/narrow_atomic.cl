/* OpenCL has no atomics on 8 or 16 bits, so this exchanges the whole word that holds them. Words are little-endian. */
#define CL_NARROW_EXCHANGE(space) \
CL_INLINE uint cl_exchange_##space(__##space void* at, uint bytes, uint expected, uint value) { \
    uint skipped = (size_t)at % 4, shift = 8 * skipped, mask = ((1u << 8 * bytes) - 1) << shift; \
    __##space uint* word = (__##space uint*)((__##space uchar*)at - skipped); \
    for (uint others = 0;;) { \
        uint guess = others | (expected << shift & mask); \
        uint found = atomic_cmpxchg(word, guess, others | (value << shift & mask)); \
        if (found == guess || ((found ^ guess) & mask) != 0) return (found & mask) >> shift; \
        others = found & ~mask; \
    } \
}
CL_NARROW_EXCHANGE(global)
CL_NARROW_EXCHANGE(local)

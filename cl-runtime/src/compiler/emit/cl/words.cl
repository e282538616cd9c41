/* Keeps the compiler from turning an access of four words back into one of narrower lanes. */
CL_INLINE uint4 cl_words(uint4 words) {
    uint x = words.x, y = words.y, z = words.z, w = words.w;
#ifdef __NV_CL_C_VERSION
    __asm__("" : "+r"(x), "+r"(y), "+r"(z), "+r"(w));
#endif
    return (uint4)(x, y, z, w);
}

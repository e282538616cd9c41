/* The same number, of which NVIDIA's compiler knows nothing. It costs no instruction. */
CL_INLINE ulong cl_opaque(ulong number) {
#if defined(__NV_CL_C_VERSION)
    __asm__("" : "+l"(number));
#endif
    return number;
}

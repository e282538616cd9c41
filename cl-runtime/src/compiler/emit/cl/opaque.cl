/* NVIDIA's compiler folds a constant distance into an access only if it does not know the index's sign. */
CL_INLINE int cl_opaque(int index) {
#ifdef __NV_CL_C_VERSION
    __asm__("" : "+r"(index));
#endif
    return index;
}

CL_INLINE cl_ref cl_global(__global const void* at, ulong offset, ulong len) {
    return (cl_ref){.in_global = (__global char*)at, .offset = offset, .len = len, .is_global = 1, .valid = 1};
}

CL_INLINE cl_ref cl_private(void* at, ulong len) {
    return (cl_ref){.in_private = (char*)at, .len = len, .is_private = 1, .valid = 1};
}

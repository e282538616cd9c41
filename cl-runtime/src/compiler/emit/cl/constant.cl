CL_INLINE cl_ref cl_constant(__constant void* at, ulong len) {
    return (cl_ref){.in_constant = (__constant char*)at, .len = len, .is_constant = 1, .valid = 1};
}

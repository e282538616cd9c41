#define CL_OFFSET(T, field) __builtin_offsetof(T, field)
CL_INLINE cl_ref cl_field(cl_ref ref, ulong offset, ulong len) {
    ref.offset += offset;
    ref.len = len;
    return ref;
}

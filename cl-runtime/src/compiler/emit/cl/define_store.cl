#define CL_DEFINE_STORE(name, T) CL_INLINE void name(cl_state* cl, cl_ref ref, T value) { \
    if (!ref.valid) return; \
    if (ref.is_global && !cl->faulted) *CL_IN(T, global, ref) = value; \
    if (ref.is_local) *CL_IN(T, local, ref) = value; \
    if (ref.is_private) *CL_IN(T, private, ref) = value; \
}

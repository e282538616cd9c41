#ifndef CL_RACED /* `volatile`, where another work-item may change an index between two loads of it */
#define CL_RACED
#endif
#define CL_DEFINE_LOAD(name, T, zero) CL_INLINE T name(cl_ref ref) { \
    if (!ref.valid) return zero; \
    if (ref.is_global) return *CL_IN(CL_RACED T, global, ref); \
    if (ref.is_local) return *CL_IN(CL_RACED T, local, ref); \
    if (ref.is_constant) return *CL_IN(T, constant, ref); \
    return ref.is_private ? *CL_IN(T, private, ref) : zero; \
}

#if CL_SM + 0 >= 80
#define CL_DEFINE_COPY(bytes, cache) CL_INLINE bool cl_start_copy##bytes(cl_ref to, cl_ref from, uint available) { \
    if (!(to.is_local && from.is_global && to.valid && from.valid)) return false; \
    __asm__ volatile("cp.async." cache ".shared.global [%0], [%1], " #bytes ", %2;" \
        :: "r"((uint)(size_t)to.in_local + (uint)to.offset), "l"(CL_IN(char, global, from)), "r"(available) : "memory"); \
    return true; \
}
#else
#define CL_DEFINE_COPY(bytes, cache) CL_INLINE bool cl_start_copy##bytes(cl_ref to, cl_ref from, uint available) { return false; }
#endif
CL_DEFINE_COPY(4, "ca")
CL_DEFINE_COPY(8, "ca")
CL_DEFINE_COPY(16, "cg")

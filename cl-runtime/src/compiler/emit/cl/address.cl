#ifdef __NV_CL_C_VERSION
CL_INLINE ulong cl_address(cl_ref ref) {
    ulong address;
    if (ref.is_local) __asm__("cvta.shared.u64 %0, %1;" : "=l"(address) : "l"((ulong)CL_IN(char, local, ref)));
    else __asm__("cvta.global.u64 %0, %1;" : "=l"(address) : "l"((ulong)CL_IN(char, global, ref)));
    return address;
}
#endif

/* A loop starts from a guess at the old value. OpenCL leaves a load beside another work-item's exchange undefined, so
   the guess is a load only where the hardware is known to define that. */
#if defined(__NV_CL_C_VERSION) || defined(CL_CPU)
#define CL_LOADS_ARE_ATOMIC true
#else
#define CL_LOADS_ARE_ATOMIC false
#endif

/* Where the value `often_stays`, a test for that saves the exchange. */
#define CL_EXCHANGE_LOOP(name, space, T, Bits, new_value, often_stays) CL_INLINE T name(__##space T* at, T value) { \
    T old = CL_LOADS_ARE_ATOMIC ? *(volatile __##space T*)at : 0; \
    for (;;) { \
        T wanted = new_value; \
        if (often_stays && CL_LOADS_ARE_ATOMIC && as_##Bits(wanted) == as_##Bits(old)) return old; \
        T found = cl_atomic_cmpxchg_##space##_##T(at, old, wanted); \
        if (as_##Bits(found) == as_##Bits(old)) return old; \
        old = found; \
    } \
}

/* NVIDIA's own addition, where `is_exact` says that it gives Rust's answer. */
#if CL_SM + 0 > 0
#define CL_NATIVE_ADD(is_exact, instruction, kind) if (is_exact) { \
    __asm__ volatile(instruction " %0, [%1], %2;" : "=" kind(value) : "l"(at), kind(value) : "memory"); \
    return value; \
}
#else
#define CL_NATIVE_ADD(is_exact, instruction, kind)
#endif

#define CL_FLOAT_ATOMICS(space, T, Bits, cmpxchg, native_add) \
CL_INLINE T cl_atomic_cmpxchg_##space##_##T(__##space T* at, T expected, T value) { \
    return as_##T(cmpxchg((__##space Bits*)at, as_##Bits(expected), as_##Bits(value))); \
} \
CL_EXCHANGE_LOOP(cl_add_in_loop_##space##_##T, space, T, Bits, old + value, false) \
CL_EXCHANGE_LOOP(cl_atomic_min_##space##_##T, space, T, Bits, value < old ? value : old, true) \
CL_EXCHANGE_LOOP(cl_atomic_max_##space##_##T, space, T, Bits, value > old ? value : old, true) \
CL_EXCHANGE_LOOP(cl_atomic_xchg_##space##_##T, space, T, Bits, value, false) \
CL_INLINE T cl_atomic_add_##space##_##T(__##space T* at, T value) { \
    native_add \
    return cl_add_in_loop_##space##_##T(at, value); \
} \
CL_INLINE T cl_atomic_sub_##space##_##T(__##space T* at, T value) { return cl_atomic_add_##space##_##T(at, -value); }

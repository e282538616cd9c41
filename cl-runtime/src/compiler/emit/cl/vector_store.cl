#define CL_VECTOR_STORE(T, N, space, ref, aligned, value) \
    if (aligned) *CL_IN(T##N, space, ref) = value; else vstore##N(value, 0, CL_IN(T, space, ref))

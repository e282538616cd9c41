#define CL_VECTOR_LOAD(T, N, space, ref, aligned) \
    (aligned ? *CL_IN(T##N, space, ref) : vload##N(0, CL_IN(T, space, ref)))

/* The group zeroes so many Ts together. Every work-item makes the same passes, which lets a CPU's driver vectorise. */
#define CL_CLEAR(T, at, count) { \
    uint cl_all = cl_group_size(0) * cl_group_size(1) * cl_group_size(2); \
    for (uint cl_pass = 0; cl_pass < count / cl_all; cl_pass++) ((__local T*)at)[cl_pass * cl_all + cl_rank()] = 0; \
    if (cl_rank() < count % cl_all) ((__local T*)at)[count / cl_all * cl_all + cl_rank()] = 0; \
}

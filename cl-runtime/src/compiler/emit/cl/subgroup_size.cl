CL_INLINE uint cl_items(void) { return cl_group_size(0) * cl_group_size(1) * cl_group_size(2); }
CL_INLINE uint cl_subgroup_size(void) { return cl_items() % 32 == 0 ? 32 : min(32u, cl_items() - cl_rank() / 32 * 32); }

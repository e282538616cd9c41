CL_INLINE uint cl_rank(void) { return (cl_local_id(2) * cl_group_size(1) + cl_local_id(1)) * cl_group_size(0) + cl_local_id(0); }

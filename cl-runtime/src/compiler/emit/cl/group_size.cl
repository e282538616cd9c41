#ifdef CL_GROUP_X
CL_INLINE uint cl_group_size(uint d) { return d == 0 ? CL_GROUP_X : d == 1 ? CL_GROUP_Y : CL_GROUP_Z; }
#else
CL_INLINE uint cl_group_size(uint d) { return get_local_size(d); }
#endif

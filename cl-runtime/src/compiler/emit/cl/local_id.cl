#ifdef CL_GROUP_X
/* The remainder tells the compiler the range, which removes most checks on local memory. */
CL_INLINE uint cl_local_id(uint d) { return (uint)get_local_id(d) % cl_group_size(d); }
#else
CL_INLINE uint cl_local_id(uint d) { return get_local_id(d); }
#endif

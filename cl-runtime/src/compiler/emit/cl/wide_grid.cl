#ifdef CL_WIDE /* the build for a grid past 31 bits */
#undef get_global_id
#define get_global_id(d) ((ulong)get_group_id(d) * get_local_size(d) + get_local_id(d))
#endif

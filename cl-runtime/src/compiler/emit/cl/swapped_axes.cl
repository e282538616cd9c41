/* PoCL 3 runs work-items twice, and some outside their group, if a group that has a conditional barrier is 1 wide. So
   such a launch trades its first dimension for CL_FIRST_AXIS, and these trade them back. */
#define CL_AXIS(along) ((along) == 0 ? CL_FIRST_AXIS : (along) == CL_FIRST_AXIS ? 0 : (along))
#define get_global_id(along) get_global_id(CL_AXIS(along))
#define get_local_id(along) get_local_id(CL_AXIS(along))
#define get_group_id(along) get_group_id(CL_AXIS(along))
#define get_global_size(along) get_global_size(CL_AXIS(along))
#define get_local_size(along) get_local_size(CL_AXIS(along))
#define get_num_groups(along) get_num_groups(CL_AXIS(along))
#if CL_FIRST_AXIS == 1
#define reqd_work_group_size(x, y, z) reqd_work_group_size(y, x, z)
#else
#define reqd_work_group_size(x, y, z) reqd_work_group_size(z, y, x)
#endif

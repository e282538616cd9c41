/* Whether a loop ends soon, even on the made-up values that follow a fault. */
#define CL_IS_SHORT(start, end) ((ulong)(end) - (start) <= 4096)
#ifdef CL_EXACT_GRID
#define CL_OVERHANGS 0
#else
#define CL_OVERHANGS (cl_launch.w >> 32)
#endif
#ifdef CL_STARTS /* the build for views, whose starts are multiples of so many bytes */
#define CL_VIEW(start) ulong start,
#define CL_START(start) (start & -(ulong)CL_STARTS)
#else
#define CL_VIEW(start)
#define CL_START(start) 0
#endif
#ifdef CL_GROUP_X
#define CL_GROUP_ATTRIBUTE __attribute__((reqd_work_group_size(CL_GROUP_X, CL_GROUP_Y, CL_GROUP_Z)))
#else
#define CL_GROUP_ATTRIBUTE
#endif

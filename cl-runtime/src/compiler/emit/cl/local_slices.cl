/* A launch gives the place and the capacity of each slice of local memory as options. */
#ifndef CL_SLICE_BYTES
#define CL_SLICE_START_0 0
#define CL_SLICE_LEN_0 0
#define CL_SLICE_START_1 0
#define CL_SLICE_LEN_1 0
#define CL_SLICE_START_2 0
#define CL_SLICE_LEN_2 0
#define CL_SLICE_START_3 0
#define CL_SLICE_LEN_3 0
#endif

#define CL_VOTES

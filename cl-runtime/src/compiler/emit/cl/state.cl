#define CL_AT(file, line) ((file) << 21 | (line))
#define CL_DEBUG_AT(file, line) (0x80000000u | CL_AT(file, line))
#if defined(__NV_CL_C_VERSION) && !defined(CL_MATRICES)
#define CL_FAULT_EXITS
#endif

/* One per group, if a branch decides who reaches a barrier. */
typedef struct { ulong boxes[2][2], count, deserted; } cl_ballots;

/* One per work-item. `launch` is the grid, then the record's index in the report and whether the last groups overhang the grid. */
typedef struct {
    ulong4 launch;
    __global uint* report;
    __global uint* alarm;
    bool faulted;
    char* statics;
    void* readers;
    __local char* arena;
    bool has_votes;
    __local cl_ballots* votes;
    ulong round;
    uint passes;
    __local uint2* lanes;
    ulong board;
#ifdef CL_TILE_MAPS
    __global uint4* maps;
    ulong maps_made;
    uint arrivals, epoch, awaited, expected;
#endif
} cl_state;

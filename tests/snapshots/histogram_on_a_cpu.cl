#define CL_GROUP_X 8
#define CL_GROUP_Y 1
#define CL_GROUP_Z 1
#pragma OPENCL FP_CONTRACT OFF
#define CL_INLINE static inline __attribute__((always_inline))

#ifdef CL_GROUP_X
CL_INLINE uint cl_group_size(uint d) { return d == 0 ? CL_GROUP_X : d == 1 ? CL_GROUP_Y : CL_GROUP_Z; }
#else
CL_INLINE uint cl_group_size(uint d) { return get_local_size(d); }
#endif

#ifdef CL_GROUP_X
/* The remainder tells the compiler the range, which removes most checks on local memory. */
CL_INLINE uint cl_local_id(uint d) { return (uint)get_local_id(d) % cl_group_size(d); }
#else
CL_INLINE uint cl_local_id(uint d) { return get_local_id(d); }
#endif

CL_INLINE uint cl_rank(void) { return (cl_local_id(2) * cl_group_size(1) + cl_local_id(1)) * cl_group_size(0) + cl_local_id(0); }

/* The group zeroes so many Ts together. Every work-item makes the same passes, which lets a CPU's driver vectorise. */
#define CL_CLEAR(T, at, count) { \
    uint cl_all = cl_group_size(0) * cl_group_size(1) * cl_group_size(2); \
    for (uint cl_pass = 0; cl_pass < count / cl_all; cl_pass++) ((__local T*)at)[cl_pass * cl_all + cl_rank()] = 0; \
    if (cl_rank() < count % cl_all) ((__local T*)at)[count / cl_all * cl_all + cl_rank()] = 0; \
}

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

/* NVIDIA's barriers do not wait for a work-item that has ended, so there a fault ends it, and `faulted` folds to
   false. No __builtin_unreachable follows: with it, NVIDIA's compiler gives wrong results for some loops.
   Elsewhere the work-item goes on, to meet its barriers, but leaves its loops and stores nothing more to buffers. */
CL_INLINE void cl_give_up(cl_state* cl) {
#ifdef CL_FAULT_EXITS
    /* A fence anywhere in a kernel makes all its atomics wait for their results. */
    if (cl->has_votes) {
        cl->votes->deserted = 1;
        mem_fence(CLK_LOCAL_MEM_FENCE);
    }
    __asm__ volatile("exit;" ::: "memory");
#else
    cl->faulted = true;
#endif
}

/* The first fault of a launch is kept. */
CL_INLINE void cl_fault(cl_state* cl, uint site, uint message, ulong a, ulong b) {
    __global uint* record = cl->report + 8 * (uint)cl->launch.w;
    if (!cl->faulted && atomic_cmpxchg(record, 0u, 1u) == 0) {
        record[1] = site;
        record[2] = message;
        ((__global ulong*)record)[2] = a;
        ((__global ulong*)record)[3] = b;
        /* Word 3 is spare. llvmpipe can store through a null pointer even behind a test for it. */
        *(cl->alarm ? cl->alarm : record + 3) = 1;
    }
    cl_give_up(cl);
}

#define CL_CHECK(holds, at, text, a, b) if (__builtin_expect(!(holds), 0)) cl_fault(cl, at, text, a, b)

#ifdef CL_WIDE /* the build for a grid past 31 bits */
#undef get_global_id
#define get_global_id(d) ((ulong)get_group_id(d) * get_local_size(d) + get_local_id(d))
#endif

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

__kernel CL_GROUP_ATTRIBUTE void histogram_kernel(
    __global const uint* restrict bins, ulong bins_len,
    __global uint* counts, ulong counts_len,
    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm
) {
    cl_state cl_own = {cl_launch, cl_report, cl_alarm}, *cl = &cl_own;
    __local uint own[8] __attribute__((aligned(128)));
    int global_x = get_global_id(0);
    int local_x = get_local_id(0);
    CL_CLEAR(uint, own, 8) // snapshots.rs:75
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    uint t1 = bins[global_x]; // snapshots.rs:76
    CL_CHECK(t1 < 8u, CL_AT(0, 76), 0, 8UL, (ulong)t1);
    cl->faulted ? 0u : atomic_add(&own[(ulong)t1], 1u);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // snapshots.rs:77
    cl->faulted ? 0u : atomic_add(&counts[local_x], own[local_x]); // snapshots.rs:78
}

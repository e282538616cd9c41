#pragma OPENCL FP_CONTRACT OFF
#define CL_INLINE static inline __attribute__((always_inline))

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

CL_INLINE ulong rs_global_id(ulong dimension) {
    return dimension < 3 ? get_global_id(dimension) : 0;
}

/* A Rust reference or slice. OpenCL C 1.2 has no pointer to any address space; after inlining, one of these is left.
   Each has a flag of its own, so that the others fold away even where the reference may be a zeroed one. */
typedef struct {
    char* in_private;
    __global char* in_global;
    __local char* in_local;
    __constant char* in_constant;
    ulong offset, len;
    uchar is_private, is_global, is_local, is_constant;
    int valid;
} cl_ref;
/* After a fault. Where that has ended the work-item, it is enough that no access is moved ahead of it. */
#ifdef CL_FAULT_EXITS
#define CL_SPOIL(ref) __asm__ volatile("" : "+l"(ref.offset))
#else
#define CL_SPOIL(ref) ref.valid = 0
#endif
#define CL_IN(T, space, ref) ((__##space T*)((ref).in_##space + (ref).offset))

CL_INLINE cl_ref cl_global(__global const void* at, ulong offset, ulong len) {
    return (cl_ref){.in_global = (__global char*)at, .offset = offset, .len = len, .is_global = 1, .valid = 1};
}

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

#define CL_BAD_INDEX 0
CL_INLINE bool cl_check(cl_state* cl, ulong index, ulong len, uint site) {
    if (__builtin_expect(index < len, 1)) return true;
    cl_fault(cl, site, CL_BAD_INDEX, len, index);
    return false;
}

CL_INLINE cl_ref cl_index(cl_state* cl, cl_ref ref, ulong index, ulong stride, uint site) {
    if (!cl_check(cl, index, ref.len, site)) CL_SPOIL(ref);
    ref.offset += index * stride;
    return ref;
}

#define CL_DEFINE_STORE(name, T) CL_INLINE void name(cl_state* cl, cl_ref ref, T value) { \
    if (!ref.valid) return; \
    if (ref.is_global && !cl->faulted) *CL_IN(T, global, ref) = value; \
    if (ref.is_local) *CL_IN(T, local, ref) = value; \
    if (ref.is_private) *CL_IN(T, private, ref) = value; \
}

CL_DEFINE_STORE(rs_store_f32, float)

#ifndef CL_RACED /* `volatile`, where another work-item may change an index between two loads of it */
#define CL_RACED
#endif
#define CL_DEFINE_LOAD(name, T, zero) CL_INLINE T name(cl_ref ref) { \
    if (!ref.valid) return zero; \
    if (ref.is_global) return *CL_IN(CL_RACED T, global, ref); \
    if (ref.is_local) return *CL_IN(CL_RACED T, local, ref); \
    if (ref.is_constant) return *CL_IN(T, constant, ref); \
    return ref.is_private ? *CL_IN(T, private, ref) : zero; \
}

CL_DEFINE_LOAD(rs_load_f32, float, (0.0f))

__kernel CL_GROUP_ATTRIBUTE void saxpy_kernel(
    float a,
    __global const float* restrict x__data, ulong x__len, CL_VIEW(x__start)
    __global float* restrict y__data, ulong y__len, CL_VIEW(y__start)
    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm
) {
    cl_state cl_own = {cl_launch, cl_report, cl_alarm}, *cl = &cl_own;
#ifdef CL_STATIC_BYTES
    char cl_statics[CL_STATIC_BYTES] __attribute__((aligned(128)));
    cl->statics = cl_statics;
#endif
    /* With && in place of &, PoCL 7.1 runs the work-items past the grid. */
    if ((CL_OVERHANGS != 0) & ((get_global_id(0) >= cl_launch.x) | (get_global_id(1) >= cl_launch.y) | (get_global_id(2) >= cl_launch.z))) return;
    cl_ref x = cl_global(x__data, CL_START(x__start), x__len);
    cl_ref y = cl_global(y__data, CL_START(y__start), y__len);
    ulong i = rs_global_id(0UL);
    { cl_ref cl_place = cl_index(cl, y, i, sizeof(float), CL_AT(0, 46)); rs_store_f32(cl, cl_place, rs_load_f32(cl_place) + (a * rs_load_f32(cl_index(cl, x, i, sizeof(float), CL_AT(0, 46))))); };
}

//! Hopper's copy engine. A group's first work-item describes matrices to it and starts its copies. The last waits for
//! them, so that the two jobs overlap.

use super::{AWAIT_SUMS, BARRIER, RANK, REF};

/// Opens a program that has [`NEW_MAP`]. Built with `CL_TILE_MAPS`, its kernel takes [`MAP_BYTES`] as its last argument.
pub(crate) const WITH_SOURCES: &str = "#define CL_SOURCES\n";

/// For 1024 groups, 8 maps each.
pub(crate) const MAP_BYTES: usize = 1024 * 8 * 128;

snippets! {
    AWAIT_PANELS = "CL_AWAIT_PANELS" needs [RANK BARRIER] {
r#"#ifdef CL_TILE_MAPS
/* The copies that start between two barriers are an epoch. Eight counters of arrived bytes take turns. */
CL_INLINE uint cl_arrivals(cl_state* cl, uint epoch) { return cl->arrivals + epoch % 8 * 8; }

CL_INLINE void cl_open_epochs(cl_state* cl, __global uint4* maps, __local ulong* arrivals) {
    cl->maps = maps;
    cl->arrivals = (uint)(size_t)arrivals;
    if (cl_rank() == 0) {
        for (uint epoch = 0; epoch < 8; epoch++) __asm__ volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(cl_arrivals(cl, epoch)) : "memory");
    }
    CL_SHOW_TILES;
    cl_barrier();
}

CL_INLINE void cl_end_epoch(cl_state* cl, uint lag) {
    if (cl_rank() == 0) __asm__ volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(cl_arrivals(cl, cl->epoch)) : "memory");
    cl->epoch++;
    cl->expected = 0;
    if (cl_rank() != cl_group_size(0) * cl_group_size(1) * cl_group_size(2) - 1) return;
    #pragma unroll 1
    for (; cl->epoch - cl->awaited > lag; cl->awaited++) {
        __asm__ volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }"
            :: "r"(cl_arrivals(cl, cl->awaited)), "r"(cl->awaited / 8 % 2) : "memory");
    }
}

#define CL_AWAIT_PANELS(cl, lag) cl_end_epoch(cl, lag)
#else
#define CL_AWAIT_PANELS(cl, lag)
#endif
"#
    }

    NEW_MAP = "cl_new_map" needs [REF RANK AWAIT_SUMS] {
r#"#ifdef CL_TILE_MAPS
#define CL_MAP_SIDE 0x7f000000UL
#define CL_SET(field, bits, value) CL_90A("tensormap.replace.tile." field ".global.b1024.b" #bits " [%0], " value ";")

CL_INLINE ulong cl_group_number(void) { return (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0); }
CL_INLINE __global uint4* cl_map(cl_state* cl, ulong map) { return cl->maps + (cl_group_number() * 8 + map - 1) * 8; }

/* The elements are given as integers, which the engine never rounds. */
CL_INLINE ulong cl_new_map(cl_state* cl, cl_ref first, ulong rows, ulong cols, ulong stride, uint size, uint tile_rows) {
    __global char* start = CL_IN(char, global, first);
    bool fits = rows - 1 < CL_MAP_SIDE && cols - 1 < CL_MAP_SIDE && cols <= stride && stride < CL_MAP_SIDE && tile_rows <= 256;
    bool aligned = ((size_t)start | stride * size) % 16 == 0;
    if (!(fits && aligned && first.is_global && first.valid && cl->maps_made < 8 && cl_group_number() < 1024)) return 0;
    __global uint4* map = cl_map(cl, ++cl->maps_made);
    if (cl_rank() != 0) return cl->maps_made;
    for (uint at = 0; at < 8; at++) map[at] = 0;
    if (size == 2) __asm__ volatile(CL_SET("elemtype", 32, "1") :: "l"(map) : "memory");
    else __asm__ volatile(CL_SET("elemtype", 32, "2") :: "l"(map) : "memory");
    __asm__ volatile(CL_SET("global_address", 64, "%1") CL_SET("rank", 32, "1")
        CL_SET("global_dim", 32, "0, %2") CL_SET("global_dim", 32, "1, %3") CL_SET("global_stride", 64, "0, %4")
        CL_SET("box_dim", 32, "0, %5") CL_SET("box_dim", 32, "1, %6")
        CL_SET("element_stride", 32, "0, 1") CL_SET("element_stride", 32, "1, 1")
        CL_SET("interleave_layout", 32, "0") CL_SET("swizzle_mode", 32, "3") CL_SET("fill_mode", 32, "0")
        "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"
        :: "l"(map), "l"(start), "r"((uint)cols), "r"((uint)rows), "l"(stride * size), "r"(128 / size), "r"(tile_rows) : "memory");
    return cl->maps_made;
}

/* A counter holds less than 1 MiB. Half of that in one epoch is more than local memory, and so a data race. */
CL_INLINE bool cl_expect(cl_state* cl, uint bytes) {
    if (cl->expected >= 0x80000) return false;
    cl->expected += bytes;
    __asm__ volatile("mbarrier.expect_tx.shared.b64 [%0], %1;" :: "r"(cl_arrivals(cl, cl->epoch)), "r"(bytes) : "memory");
    return true;
}

CL_INLINE void cl_load_panel(cl_state* cl, uint to, ulong map, uint row, uint col) {
    __asm__ volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
        :: "r"(to), "l"(cl_map(cl, map)), "r"(col), "r"(row), "r"(cl_arrivals(cl, cl->epoch)) : "memory");
}
#else
CL_INLINE ulong cl_new_map(cl_state* cl, cl_ref first, ulong rows, ulong cols, ulong stride, uint size, uint tile_rows) { return 0; }
#endif
"#
    }
}

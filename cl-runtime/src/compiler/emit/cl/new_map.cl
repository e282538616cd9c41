#ifdef CL_TILE_MAPS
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

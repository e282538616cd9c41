#if CL_SM + 0 >= 80
/* A reference that a fault has spoiled stands for the first tile, so that its work-item keeps in step. */
CL_INLINE uint cl_tile_start(cl_ref tile) { return tile.valid ? (uint)tile.offset : 0; }
CL_INLINE bool cl_is_tile(cl_ref tile) { return !(tile.is_private | tile.is_global | tile.is_constant) && (uint)tile.offset % 1024 == 0; }
CL_INLINE uint cl_tile_address(cl_state* cl, cl_ref tile) { return (uint)(size_t)cl->arena + cl_tile_start(tile); }

/* Four blocks of 8 rows by 16 bytes. Each lane names one row. */
CL_INLINE uint4 cl_fragments(uint row, bool transposed) {
    uint x, y, z, w;
    if (transposed) __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"(row) : "memory");
    else __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"(row) : "memory");
    return (uint4)(x, y, z, w);
}

/* ldmatrix transposes only halves. */
CL_INLINE uint4 cl_word_fragments(uint tile, uint rows, uint row, uint byte) {
    uint words[4];
    #pragma unroll
    for (uint at = 0; at < 4; at++) {
        __asm__ volatile("ld.shared.b32 %0, [%1];" : "=r"(words[at]) : "r"(tile + cl_tile_offset(rows, row + at % 2 * 4, byte + at / 2 * 32)) : "memory");
    }
    return (uint4)(words[0], words[1], words[2], words[3]);
}

#define CL_MMA(d, a, b0, b1, factors) CL_MMA_OF(d, a, b0, b1, factors)
#define CL_MMA_OF(d, a, b0, b1, depth, type) __asm__ volatile( \
    "mma.sync.aligned.m16n8" depth ".row.col.f32." type "." type ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
    : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1))

/* The address, the bytes from panel to panel, those from 8 rows to the next 8, and the swizzle of 128 bytes. */
CL_INLINE ulong cl_descriptor(uint address, uint panel) { return address / 16 | (ulong)(panel / 16) << 16 | 1024UL / 16 << 32 | 1UL << 62; }

#define CL_SUMS_64 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define CL_SUMS_128 CL_SUMS_64 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define CL_SUMS_192 CL_SUMS_128 ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define CL_SUMS_256 CL_SUMS_192 ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
    "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define CL_BIND_4(d, at) "+f"(d[at]), "+f"(d[at + 1]), "+f"(d[at + 2]), "+f"(d[at + 3])
#define CL_BIND_16(d, at) CL_BIND_4(d, at), CL_BIND_4(d, at + 4), CL_BIND_4(d, at + 8), CL_BIND_4(d, at + 12)
#define CL_BIND_FOR_64(d) CL_BIND_16(d, 0), CL_BIND_16(d, 16)
#define CL_BIND_FOR_128(d) CL_BIND_FOR_64(d), CL_BIND_16(d, 32), CL_BIND_16(d, 48)
#define CL_BIND_FOR_192(d) CL_BIND_FOR_128(d), CL_BIND_16(d, 64), CL_BIND_16(d, 80)
#define CL_BIND_FOR_256(d) CL_BIND_FOR_192(d), CL_BIND_16(d, 96), CL_BIND_16(d, 112)
#define CL_WGMMA(cols, d, a, b, rest, factors) CL_WGMMA_OF(cols, d, a, b, rest, factors)
#define CL_WGMMA_OF(cols, d, a, b, rest, depth, type) __asm__ volatile( \
    CL_90A("wgmma.mma_async.sync.aligned.m64n" #cols depth ".f32." type "." type " {" CL_SUMS_##cols "}, " rest ";") \
    : CL_BIND_FOR_##cols(d) : "l"(a), "l"(b) : "memory")
#endif

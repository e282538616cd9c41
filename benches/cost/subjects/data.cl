/* The twins of the kernels in data.rs. */
#pragma OPENCL FP_CONTRACT OFF

__kernel void kmeans_assign(int n, int clusters, int features, __global const float* restrict points,
                            __global const float* restrict centres, __global uint* restrict nearest) {
    int i = get_global_id(0), best = 0;
    if (i >= n) return;
    float least = INFINITY;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float squared = 0;
        for (int feature = 0; feature < features; feature++) {
            float apart = points[i * features + feature] - centres[cluster * features + feature];
            squared += apart * apart;
        }
        if (squared < least) {
            least = squared;
            best = cluster;
        }
    }
    nearest[i] = best;
}

#define TILE 16

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void backprop_layer(int n, int hidden, __global const float* restrict inputs, __global const float* restrict weights,
                    __global float* restrict partial_sums) {
    __local float products[TILE][TILE];
    int unit = get_global_id(0), input = get_global_id(1), tile = get_group_id(1);
    int col = get_local_id(0), row = get_local_id(1);
    bool is_inside = unit < hidden && input < n;
    products[row][col] = is_inside ? weights[input * hidden + unit] * inputs[input] : 0;
    for (int stride = 1; stride < TILE; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((row & (2 * stride - 1)) == 0) products[row][col] += products[row + stride][col];
    }
    if (row == 0 && is_inside) partial_sums[tile * hidden + unit] = products[0][col];
}

#define UNVISITED UINT_MAX

__kernel void bfs_level(int nodes, uint level, __global const uint* restrict offsets,
                        __global const uint* restrict edges, __global const uint* restrict levels,
                        __global uint* restrict parents) {
    int node = get_global_id(0);
    if (node >= nodes || levels[node] != level) return;
    for (int edge = offsets[node], end = offsets[node + 1]; edge < end; edge++) {
        int neighbour = edges[edge];
        if (levels[neighbour] == UNVISITED) atomic_min(&parents[neighbour], (uint)node);
    }
}

#define BLOCK 8
#define SEARCH 16

__kernel void block_sad(int blocks, int width, __global const uchar* restrict frame,
                        __global const uchar* restrict reference, __global ushort* restrict sums) {
    int displacement = get_global_id(0), block = get_global_id(1), blocks_across = width / BLOCK;
    if (displacement >= SEARCH * SEARCH || block >= blocks) return;
    int dx = displacement % SEARCH, dy = displacement / SEARCH;
    int left = block % blocks_across * BLOCK, top = block / blocks_across * BLOCK;
    uint sum = 0;
    for (int y = 0; y < BLOCK; y++) {
        __global const uchar* current = frame + (top + y) * width + left;
        __global const uchar* displaced = reference + (top + y + dy) * (width + SEARCH) + left + dx;
        for (int x = 0; x < BLOCK; x++) sum += abs(current[x] - displaced[x]);
    }
    sums[block * SEARCH * SEARCH + displacement] = sum;
}

/* The twins of the kernels in lookups.rs. */
#pragma OPENCL FP_CONTRACT OFF

__kernel void likelihood(int particles, int points, int side, __global const float* restrict places,
                         __global const int* restrict shape, __global const uchar* restrict image,
                         __global int* restrict scores) {
    int i = get_global_id(0), sum = 0;
    if (i >= particles) return;
    int x = places[2 * i], y = places[2 * i + 1];
    for (int point = 0; point < points; point++) {
        int pixel = image[clamp(y + shape[2 * point + 1], 0, side - 1) * side + clamp(x + shape[2 * point], 0, side - 1)];
        sum += (pixel - 100) * (pixel - 100) - (pixel - 228) * (pixel - 228);
    }
    scores[i] = sum;
}

#define BINS 32
#define GROUP 128

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void angle_counts(int count, int probe_count, __global const float* restrict stars, __global const float* restrict probes,
                  __global const float* restrict edges, __global uint* restrict counts) {
    __local uint own_counts[BINS];
    int i = get_global_id(0), item = get_local_id(0);
    if (item < BINS) own_counts[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < count) {
        float x = stars[3 * i], y = stars[3 * i + 1], z = stars[3 * i + 2];
        for (int probe = 0; probe < probe_count; probe++) {
            float cosine = x * probes[3 * probe] + y * probes[3 * probe + 1] + z * probes[3 * probe + 2];
            int low = 0, high = BINS;
            while (high > low + 1) {
                int middle = (low + high) / 2;
                if (cosine >= edges[middle]) low = middle; else high = middle;
            }
            atomic_add(&own_counts[low], 1);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < BINS) counts[get_group_id(0) * BINS + item] = own_counts[item];
}

#define ORDER 8

__kernel void btree_find(int queries, uint height, __global const uint* restrict keys,
                         __global const uint* restrict children, __global const uint* restrict wanted,
                         __global uint* restrict found) {
    int i = get_global_id(0), node = 0;
    if (i >= queries) return;
    uint key = wanted[i];
    for (uint level = 0; level < height; level++) {
        int child = 0;
        for (int k = 1; k < ORDER; k++) child += keys[node * ORDER + k] <= key;
        node = children[node * ORDER + child];
    }
    found[i] = node;
}

#define PARTICLES 64
#define NEIGHBOURS 9

__kernel __attribute__((reqd_work_group_size(PARTICLES, 1, 1)))
void box_forces(__global const uint* restrict neighbours, __global const float4* restrict particles,
                __global float* restrict forces) {
    __local float4 staged[PARTICLES];
    int i = get_global_id(0), item = get_local_id(0), box = get_group_id(0);
    float4 own = particles[i];
    float fx = 0, fy = 0, fz = 0;
    for (int k = 0; k < NEIGHBOURS; k++) {
        staged[item] = particles[neighbours[box * NEIGHBOURS + k] * PARTICLES + item];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < PARTICLES; j++) {
            float4 other = staged[j];
            float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z;
            float strength = other.w / (x * x + y * y + z * z + 0.1f);
            fx += strength * x;
            fy += strength * y;
            fz += strength * z;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    forces[3 * i] = fx;
    forces[3 * i + 1] = fy;
    forces[3 * i + 2] = fz;
}

#define PIXEL(at) row[(at) < width ? (at) : 2 * (width - 1) - (at)]
#define DETAIL(pair) (PIXEL(2 * (pair) + 1) - ((PIXEL(2 * (pair)) + PIXEL(2 * (pair) + 2)) >> 1))

__kernel void wavelet_rows(int height, int width, __global const int* restrict image, __global int* restrict out) {
    int pair = get_global_id(0), y = get_global_id(1);
    if (pair >= width / 2 || y >= height) return;
    __global const int* row = image + y * width;
    int before = max(pair - 1, 0), detail = DETAIL(pair);
    out[y * width + pair] = PIXEL(2 * pair) + ((DETAIL(before) + detail + 2) >> 2);
    out[y * width + width / 2 + pair] = detail;
}

/* The twins of the kernels in stencils.rs. */
#pragma OPENCL FP_CONTRACT OFF

typedef struct {
    float step, capacitance, resistance_x, resistance_y, resistance_z, ambient;
} Chip;

__kernel void hotspot(Chip chip, int rows, int cols, __global const float* restrict power,
                      __global const float* restrict temperature, __global float* restrict next) {
    int col = get_global_id(0), row = get_global_id(1), at = row * cols + col;
    if (col >= cols || row >= rows) return;
    float here = temperature[at];
    float north = temperature[max(row - 1, 0) * cols + col];
    float south = temperature[min(row + 1, rows - 1) * cols + col];
    float west = temperature[row * cols + max(col - 1, 0)];
    float east = temperature[row * cols + min(col + 1, cols - 1)];
    float heat = power[at] + (north + south - 2.0f * here) / chip.resistance_y +
                 (west + east - 2.0f * here) / chip.resistance_x + (chip.ambient - here) / chip.resistance_z;
    next[at] = here + chip.step / chip.capacitance * heat;
}

__kernel void srad(int width, int height, float speckle, __global const float* restrict image,
                   __global float4* restrict differences, __global float* restrict diffusion) {
    int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
    if (x >= width || y >= height) return;
    float centre = image[at];
    float north = image[max(y - 1, 0) * width + x] - centre;
    float south = image[min(y + 1, height - 1) * width + x] - centre;
    float west = image[y * width + max(x - 1, 0)] - centre;
    float east = image[y * width + min(x + 1, width - 1)] - centre;

    float gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
    float laplacian = (north + south + west + east) / centre;
    float mean = 1.0f + 0.25f * laplacian;
    float variation = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (mean * mean);
    float excess = (variation - speckle) / (speckle * (1.0f + speckle));

    differences[at] = (float4)(north, south, west, east);
    diffusion[at] = clamp(1.0f / (1.0f + excess), 0.0f, 1.0f);
}

__kernel void fdtd_2d(int ny, uint nx, uint time, __global const float* restrict source,
                      __global const float* restrict hz, __global float* restrict ex, __global float* restrict ey) {
    int x = get_global_id(0), y = get_global_id(1), width = nx, cell = y * width + x;
    if (x >= width || y >= ny) return;
    if (y == 0) ey[cell] = source[time];
    else ey[cell] -= 0.5f * (hz[cell] - hz[cell - width]);
    if (x > 0) ex[cell] -= 0.5f * (hz[cell] - hz[cell - 1]);
}

#define STRIP 256

__kernel __attribute__((reqd_work_group_size(STRIP, 1, 1)))
void pathfinder(int cols, __global const int* restrict wall, __global const int* restrict previous,
                __global int* restrict next) {
    __local int strip[STRIP + 2];
    int col = get_global_id(0), item = get_local_id(0);
    strip[item + 1] = previous[min(col, cols - 1)];
    if (item == 0) {
        strip[0] = previous[max(col - 1, 0)];
        strip[STRIP + 1] = previous[min(col + STRIP, cols - 1)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (col < cols) next[col] = wall[col] + min(min(strip[item], strip[item + 1]), strip[item + 2]);
}

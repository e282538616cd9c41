/* The twins of the kernels in basics.rs. */
#pragma OPENCL FP_CONTRACT OFF
#define TAPS 32
#define GROUP 256
#define ARGUMENTS(T) int n, __global const T* restrict x, __global T* restrict out

__kernel void saxpy(ARGUMENTS(float)) {
    int i = get_global_id(0);
    if (i < n) out[i] = 2.0f * x[i] + x[n - 1 - i];
}

__kernel void stencil(ARGUMENTS(float)) {
    int col = get_global_id(0), row = get_global_id(1), at = row * n + col;
    if (row == 0 || col == 0 || row >= n - 1 || col >= n - 1) return;
    out[at] = 0.2f * (x[at] + x[at - 1] + x[at + 1] + x[at - n] + x[at + n]);
}

__kernel void naive_gemm(ARGUMENTS(float)) {
    int col = get_global_id(0), row = get_global_id(1);
    if (col >= n || row >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += x[row * n + k] * x[k * n + col];
    out[row * n + col] = sum;
}

__kernel void n_body(ARGUMENTS(float4)) {
    int i = get_global_id(0);
    if (i >= n) return;
    float4 own = x[i], pull = 0;
    for (int j = 0; j < n; j++) {
        float4 other = x[j];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float squared = dx * dx + dy * dy + dz * dz + 0.01f, scale = other.w / (squared * sqrt(squared));
        pull.x += dx * scale;
        pull.y += dy * scale;
        pull.z += dz * scale;
    }
    out[i] = pull;
}

__kernel void histogram(ARGUMENTS(uint)) {
    int i = get_global_id(0);
    if (i < n) atomic_add(&out[x[n - 1 - i] >> 20], 1u);
}

__kernel void hash(ARGUMENTS(uint)) {
    int i = get_global_id(0);
    if (i >= n) return;
    uint state = x[i] ^ n;
    for (uint round = 0; round < 64; round++) state = rotate((state ^ state >> 15) * 0x2c1b3c6du, 7u) + round;
    out[i] = state;
}

__kernel void mandelbrot(int n, __global uint* restrict out) {
    int col = get_global_id(0), row = get_global_id(1);
    if (col >= n || row >= n) return;
    float c_re = (float)col / n * 3.0f - 2.0f, c_im = (float)row / n * 2.0f - 1.0f, re = 0, im = 0;
    uint steps = 0;
    for (; steps < 256 && re * re + im * im <= 4.0f; steps++) {
        float next = re * re - im * im + c_re;
        im = 2.0f * re * im + c_im;
        re = next;
    }
    out[row * n + col] = steps;
}

__kernel void fir_filter(ARGUMENTS(float)) {
    int i = get_global_id(0);
    if (i >= n - TAPS) return;
    float sum = 0;
    for (int tap = 0; tap < TAPS; tap++) sum += x[i + tap] * x[n - TAPS + tap];
    out[i] = sum;
}

__kernel void binary_search(ARGUMENTS(uint)) {
    int i = get_global_id(0), low = 0, high = n;
    if (i >= n) return;
    uint key = i * 0x9e3779b9u;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (x[middle] < key) low = middle + 1; else high = middle;
    }
    out[i] = low;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void block_sums(ARGUMENTS(float)) {
    __local float tile[GROUP];
    int i = get_global_id(0), item = get_local_id(0);
    tile[item] = i < n ? x[i] : 0;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step) tile[item] += tile[item + step];
    }
    if (item == 0) out[get_group_id(0)] = tile[0];
}

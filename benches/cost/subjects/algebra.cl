/* The twins of the kernels in algebra.rs. */
#pragma OPENCL FP_CONTRACT OFF

__kernel void lu_step(int n, int pivot, __global float* restrict a) {
    int row = pivot + 1 + get_global_id(1), col = pivot + 1 + get_global_id(0);
    if (row >= n || col >= n) return;
    float factor = a[row * n + pivot] / a[pivot * n + pivot];
    a[row * n + col] -= factor * a[pivot * n + col];
}

__kernel void bicg(int n, __global const float* restrict a, __global const float* restrict p,
                   __global const float* restrict r, __global float* restrict q, __global float* restrict s) {
    int i = get_global_id(0);
    if (i >= n) return;
    float along_row = 0, along_column = 0;
    for (int j = 0; j < n; j++) along_row += a[i * n + j] * p[j];
    q[i] = along_row;
    for (int j = 0; j < n; j++) along_column += a[j * n + i] * r[j];
    s[i] = along_column;
}

__kernel void syrk(int n, int depth, float alpha, float beta, __global const float* restrict a,
                   __global float* restrict c) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i >= n || j > i) return;
    float sum = 0;
    for (int k = 0; k < depth; k++) sum += a[i * depth + k] * a[j * depth + k];
    c[i * n + j] = alpha * sum + beta * c[i * n + j];
}

__kernel void correlation(int rows, int cols, __global const float* restrict data, __global const float* restrict means,
                          __global const float* restrict deviations, __global float* restrict out) {
    int a = get_global_id(1), b = get_global_id(0);
    if (b >= cols || b < a) return;
    float sum = 0;
    for (int row = 0; row < rows; row++) sum += (data[row * cols + a] - means[a]) * (data[row * cols + b] - means[b]);
    float value = sum / (rows * deviations[a] * deviations[b]);
    out[a * cols + b] = value;
    out[b * cols + a] = value;
}

__kernel void spmv(int rows, __global const uint* restrict offsets, __global const uint* restrict columns,
                   __global const float* restrict values, __global const float* restrict x,
                   __global float* restrict y) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int entry = offsets[row], end = offsets[row + 1]; entry < end; entry++)
        sum += values[entry] * x[columns[entry]];
    y[row] = sum;
}

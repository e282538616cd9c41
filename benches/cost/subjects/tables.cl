/* The twins of the kernels in tables.rs. */
#pragma OPENCL FP_CONTRACT OFF

__kernel void align_diagonal(int pairs, int side, int penalty, __global const int* restrict similarity,
                             __global int* restrict scores) {
    int row = get_global_id(0) + 1, pair = get_global_id(1);
    if (row >= side || pair >= pairs) return;
    int at = pair * side * side + row * side + side - row;
    scores[at] = max(max(scores[at - side - 1] + similarity[at], scores[at - 1] - penalty), scores[at - side] - penalty);
}

__kernel void floyd_warshall(int n, int via, __global const uint* restrict paths, __global uint* restrict shorter) {
    int to = get_global_id(0), from = get_global_id(1);
    if (to >= n || from >= n) return;
    shorter[from * n + to] = min(paths[from * n + to], add_sat(paths[from * n + via], paths[via * n + to]));
}

__kernel void convolve_3d(int n, __global const float* restrict weights, __global const float* restrict x,
                          __global float* restrict out) {
    int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2), tap = 0;
    if (i == 0 || j == 0 || k == 0 || i >= n - 1 || j >= n - 1 || k >= n - 1) return;
    float sum = 0;
    for (int dk = -1; dk <= 1; dk++)
        for (int dj = -1; dj <= 1; dj++)
            for (int di = -1; di <= 1; di++) sum += weights[tap++] * x[((k + dk) * n + j + dj) * n + i + di];
    out[(k * n + j) * n + i] = sum;
}

__kernel void doitgen(int lines, int n, __global const float* restrict tensor, __global const float* restrict matrix,
                      __global float* restrict out) {
    int col = get_global_id(0), line = get_global_id(1);
    if (col >= n || line >= lines) return;
    float sum = 0;
    for (int row = 0; row < n; row++) sum += tensor[line * n + row] * matrix[row * n + col];
    out[line * n + col] = sum;
}

__kernel void trmm(int n, float alpha, __global const float* restrict lower, __global const float* restrict x,
                   __global float* restrict out) {
    int col = get_global_id(0), row = get_global_id(1);
    if (col >= n || row >= n) return;
    float sum = x[row * n + col];
    for (int k = row + 1; k < n; k++) sum += lower[k * n + row] * x[k * n + col];
    out[row * n + col] = alpha * sum;
}

#pragma OPENCL FP_CONTRACT OFF
__kernel void smooth_kernel(
    ulong n,
    __global const float* restrict x, ulong x_len,
    __global float* restrict out, ulong out_len,
    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm
) {
    int row = get_global_id(1);
    int col = get_global_id(0);
    int t1 = row * (int)n; // snapshots.rs:52
    int around = col < 1 ? 0 : col - 1; // snapshots.rs:53
    int around_2 = min(col + 1, (int)n - 1);
    int t2 = t1 + col; // snapshots.rs:54
    out[t2] = (-0.0f + x[t1 + around] + x[t2] + x[t1 + around_2]) / 3.0f;
}

#pragma OPENCL FP_CONTRACT OFF
__kernel void saxpy_kernel(
    float a,
    __global const float* restrict x, ulong x_len,
    __global float* restrict y, ulong y_len,
    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm
) {
    int i = get_global_id(0);
    if (i >= (int)cl_launch.x) return;
    y[i] = y[i] + a * x[i]; // snapshots.rs:46
}

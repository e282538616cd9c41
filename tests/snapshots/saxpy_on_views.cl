#pragma OPENCL FP_CONTRACT OFF
__kernel void saxpy_kernel(
    float a,
    __global const float* restrict x_memory, ulong x_len, ulong x_start,
    __global float* restrict y_memory, ulong y_len, ulong y_start,
    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm
) {
    __global const float* x = (__global const float*)((__global char*)x_memory + (x_start & -16UL));
    __global float* y = (__global float*)((__global char*)y_memory + (y_start & -16UL));
    int i = get_global_id(0);
    if (i >= (int)cl_launch.x) return;
    y[i] = y[i] + a * x[i]; // snapshots.rs:46
}

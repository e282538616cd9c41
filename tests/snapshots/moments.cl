#pragma OPENCL FP_CONTRACT OFF
typedef struct { float at[3]; } rs_array_f32;

typedef struct { rs_array_f32 position; float mass; } rs_Body;
typedef char cl_size_of_rs_Body[sizeof(rs_Body) == 16 ? 1 : -1];

__kernel void moments_kernel(
    __global const rs_Body* restrict bodies, ulong bodies_len,
    __global float* restrict out, ulong out_len,
    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm
) {
    int global_x = get_global_id(0);
    if (global_x >= (int)cl_launch.x) return;
    float2 t1 = *(__global float2*)((__global float*)bodies + global_x * 4); // snapshots.rs:66
    float t2 = t1.s0;
    float t3 = t1.s1;
    float t4 = bodies[global_x].position.at[2];
    for (int t5 = 0; t5 < (int)bodies_len; t5++) { // snapshots.rs:67
        float4 t6 = *(__global float4*)((__global float*)bodies + t5 * 4); // snapshots.rs:68
        float b = t6.s0;
        float b_2 = t6.s1;
        float b_3 = t6.s2;
        float distance = -0.0f + fabs(t2 - b) + fabs(t3 - b_2) + fabs(t4 - b_3);
        out[global_x] = out[global_x] + t6.s3 * distance; // snapshots.rs:69
    }
}

/* Given 100, the result is 107 if the driver's compiler is right. Rusticl 25.0 makes both mistakes. */
#pragma OPENCL FP_CONTRACT OFF

typedef struct { float x, y, z; } point;

/* The store into the original must not disturb the copy. */
static inline float after_a_copy(float x) {
    point original = {x, 1.0f, 2.0f};
    point copy = original;
    original.x = 7.0f;
    return original.x + copy.x;
}

__kernel void self_test(__global float* numbers) {
    float x = numbers[0];
    /* A product with zero keeps its sign. */
    numbers[0] = signbit(-x * 0.0f) ? after_a_copy(x) : 0.0f;
}

/* Each result is 107 if the driver's compiler is right. */
typedef struct { float at[3]; } triple;

/* Rusticl 25.0 lets the store into the copy change the original. */
static inline float after_a_copy(float x) {
    triple original = {{x, 1.0f, 2.0f}};
    triple copy = original;
    original.at[0] = 7.0f;
    return original.at[0] + copy.at[0];
}

__kernel void self_test(__global float* numbers) {
    numbers[0] = after_a_copy(numbers[0]);
}

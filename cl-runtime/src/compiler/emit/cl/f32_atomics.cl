/* On global memory, NVIDIA's addition flushes subnormals to zero. Beside a term of 2^-100 or more, a subnormal is lost
   in the rounding anyway, and the sum is either 0 or normal. */
CL_FLOAT_ATOMICS(global, float, uint, atomic_cmpxchg, CL_NATIVE_ADD(!(fabs(value) < 0x1p-100f), "atom.global.add.f32", "f"))
CL_FLOAT_ATOMICS(local, float, uint, atomic_cmpxchg, CL_NATIVE_ADD(true, "atom.shared.add.f32", "f"))

#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

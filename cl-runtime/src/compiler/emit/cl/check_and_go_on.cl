#define CL_CHECK(holds, at, text, a, b) if (__builtin_expect(!(holds), 0)) cl_fault(cl, at, text, a, b)

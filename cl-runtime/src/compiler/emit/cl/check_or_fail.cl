#define CL_CHECK(holds, at, text, a, b) if (__builtin_expect(!(holds), 0)) CL_FAIL(at, text, a, b)

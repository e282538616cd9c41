/* `sin`, `cos` and `tan` for Rusticl on a device without `fma`. Its library's own need that, and then cannot be linked. */

/* The binary digits of 2 / pi, after 64 zeros. */
__constant uint cl_two_over_pi[] = {
    0, 0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561
};

static inline ulong cl_word_of_two_over_pi(int bit) {
    return (uint)(upsample(cl_two_over_pi[bit / 32], cl_two_over_pi[bit / 32 + 1]) >> (32 - bit % 32));
}

/* The sine of `|x|` and so many quarter turns, by Payne and Hanek's reduction. `|x|` is finite and at least 2^-12. */
static inline float cl_turned_sine(float x, uint quarters) {
    /* Earlier digits would only add whole turns. */
    int first = max((int)(as_uint(x) >> 23 & 0xff) - 88, 0);
    ulong digits = (as_uint(x) & 0x7fffff) | 0x800000;
    /* In units of 2^-62 quarter turns. */
    ulong angle = (digits * cl_word_of_two_over_pi(first) << 32) + digits * cl_word_of_two_over_pi(first + 32)
        + (digits * cl_word_of_two_over_pi(first + 64) >> 32);
    uint nearest = (uint)((angle + (1UL << 61)) >> 62) + quarters;
    float half_turns = (float)as_long(angle << 2) * 0x1p-65f;
    float size = nearest & 1 ? cospi(half_turns) : sinpi(half_turns);
    return nearest & 2 ? -size : size;
}

#define CL_OVERLOAD static inline __attribute__((overloadable))
CL_OVERLOAD float cl_sin(float x) { return !isfinite(x) ? NAN : fabs(x) < 0x1p-12f ? x : cl_turned_sine(x, x < 0 ? 2 : 0); }
CL_OVERLOAD float cl_cos(float x) { return !isfinite(x) ? NAN : fabs(x) < 0x1p-12f ? 1.0f : cl_turned_sine(x, 1); }
CL_OVERLOAD float cl_tan(float x) { return fabs(x) < 0x1p-12f ? x : cl_sin(x) / cl_cos(x); }

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CL_OVERLOAD double cl_sin(double x) { return sin(x); }
CL_OVERLOAD double cl_cos(double x) { return cos(x); }
CL_OVERLOAD double cl_tan(double x) { return tan(x); }
#endif

#undef sin
#undef cos
#undef tan
#define sin(x) cl_sin(x)
#define cos(x) cl_cos(x)
#define tan(x) cl_tan(x)

/* A fused multiply-add in integers, for Rusticl on a device that has none. Its library's own takes minutes to build
   in an unrolled loop, and some distributions' cannot be linked. */
#define CL_OVERLOAD static inline __attribute__((overloadable))

/* A finite number is `cl_digits * 2^(cl_exponent - 150)`. */
static inline uint cl_digits(uint bits) { return (bits & 0x7fffff) | (bits & 0x7f800000 ? 0x800000 : 0); }
static inline int cl_exponent(uint bits) { return max((int)(bits >> 23 & 0xff), 1); }

CL_OVERLOAD float cl_fma(float a, float b, float c) {
    uint x = as_uint(a), y = as_uint(b), z = as_uint(c);
    /* Both terms get their first digit in bit 61. */
    ulong product = (ulong)cl_digits(x) * cl_digits(y), term = cl_digits(z);
    int product_shift = (int)clz(product) - 2, term_shift = (int)clz(term) - 2;
    int product_scale = cl_exponent(x) + cl_exponent(y) - 300 - product_shift;
    int term_scale = term ? cl_exponent(z) - 150 - term_shift : -1000;
    product <<= product_shift;
    term <<= term_shift;

    bool term_leads = (term_scale > product_scale) | ((term_scale == product_scale) & (term > product));
    ulong large = term_leads ? term : product, small = term_leads ? product : term;
    int gap = min((int)abs(product_scale - term_scale), 63);
    /* The last bit says whether any was shifted out, which breaks a tie. */
    small = small >> gap | (small >> gap << gap != small);
    ulong sum = (x ^ y ^ z) >> 31 ? large - small : large + small;

    int shift = (int)clz(sum) - 1, exponent = max(product_scale, term_scale) - shift + 62 + 127;
    int dropped = 39 + max(1 - exponent, 0);
    sum <<= shift;
    uint digits = dropped > 63 ? 0 : (sum + (1UL << (dropped - 1)) - 1 + (sum >> dropped & 1)) >> dropped;
    uint size = min(((uint)(clamp(exponent, 1, 255) - 1) << 23) + digits, 0x7f800000u);
    float rounded = as_float(sum ? size | ((term_leads ? z : x ^ y) & 0x80000000) : 0);

    /* A factor that is zero or not finite leaves nothing to round. All this is in bits, since the device may take a
       subnormal number for zero. */
    uint greater = max(x & 0x7fffffff, y & 0x7fffffff), sign = (x ^ y) & 0x80000000;
    float unbounded = ((greater > 0x7f800000) | !product ? NAN : as_float(sign | 0x7f800000)) + c;
    float bounded = !product & !term ? as_float(sign & z) : !product | !isfinite(c) ? c : rounded;
    return greater >= 0x7f800000 ? unbounded : bounded;
}

CL_OVERLOAD float2 cl_fma(float2 a, float2 b, float2 c) { return (float2)(cl_fma(a.x, b.x, c.x), cl_fma(a.y, b.y, c.y)); }
CL_OVERLOAD float3 cl_fma(float3 a, float3 b, float3 c) { return (float3)(cl_fma(a.xy, b.xy, c.xy), cl_fma(a.z, b.z, c.z)); }
#define CL_BY_HALVES(T) CL_OVERLOAD T cl_fma(T a, T b, T c) { return (T)(cl_fma(a.lo, b.lo, c.lo), cl_fma(a.hi, b.hi, c.hi)); }
CL_BY_HALVES(float4) CL_BY_HALVES(float8) CL_BY_HALVES(float16)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CL_DRIVERS_FMA(T) CL_OVERLOAD T cl_fma(T a, T b, T c) { return fma(a, b, c); }
CL_DRIVERS_FMA(double) CL_DRIVERS_FMA(double2) CL_DRIVERS_FMA(double3)
CL_DRIVERS_FMA(double4) CL_DRIVERS_FMA(double8) CL_DRIVERS_FMA(double16)
#endif

#undef fma
#define fma cl_fma

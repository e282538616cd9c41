//! Wide loads and stores.

use super::REF;

snippets! {
    ALIGNED = "CL_ALIGNED" needs [REF] {
"/* A GPU moves a vector in one instruction only if it is aligned. A compiler looks only a few operations deep for
   that, so each term has its own remainder. */
#ifdef CL_ANY_ALIGNMENT
#define CL_ALIGNED(T, N, ref, index) false
#else
#define CL_ALIGNED(T, N, ref, index) (((ref).offset % sizeof(T##N) + (index) % N * sizeof(T)) % sizeof(T##N) == 0)
#endif
"
    }

    VECTOR_LOAD = "CL_VECTOR_LOAD" needs [REF] {
"#define CL_VECTOR_LOAD(T, N, space, ref, aligned) \\
    (aligned ? *CL_IN(T##N, space, ref) : vload##N(0, CL_IN(T, space, ref)))
"
    }

    VECTOR_STORE = "CL_VECTOR_STORE" needs [REF] {
"#define CL_VECTOR_STORE(T, N, space, ref, aligned, value) \\
    if (aligned) *CL_IN(T##N, space, ref) = value; else vstore##N(value, 0, CL_IN(T, space, ref))
"
    }

    WORDS = "cl_words" needs [] {
"/* Keeps the compiler from turning an access of four words back into one of narrower lanes. */
CL_INLINE uint4 cl_words(uint4 words) {
    uint x = words.x, y = words.y, z = words.z, w = words.w;
#ifdef __NV_CL_C_VERSION
    __asm__(\"\" : \"+r\"(x), \"+r\"(y), \"+r\"(z), \"+r\"(w));
#endif
    return (uint4)(x, y, z, w);
}
"
    }
}

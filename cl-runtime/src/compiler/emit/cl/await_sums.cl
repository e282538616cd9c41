#define CL_AWAIT_SUMS CL_AWAIT_PRODUCTS(0)
/* Keeps a use of the sum behind the wait. */
CL_INLINE float cl_finished(float sum) {
#ifdef CL_SM_90A
    __asm__ volatile("" : "+f"(sum));
#endif
    return sum;
}

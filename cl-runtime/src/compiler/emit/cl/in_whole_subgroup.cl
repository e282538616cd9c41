#if CL_SM + 0 >= 80
CL_INLINE bool cl_in_whole_subgroup(bool holds) {
    uint all;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.all.pred p, p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(all) : "r"((uint)holds));
    return all;
}

/* Of two lanes, the lower gives up its second word and the upper its first. */
CL_INLINE uint2 cl_trade(uint first, uint second, uint distance) {
    bool upper = cl_rank() & distance;
    uint got;
    __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(got) : "r"(upper ? first : second), "r"(distance));
    return (uint2)(upper ? got : first, upper ? second : got);
}

/* The 4 x 4 words of four lanes. */
CL_INLINE uint4 cl_transposed_in_fours(uint4 words) {
    uint2 low = cl_trade(words.x, words.y, 1), high = cl_trade(words.z, words.w, 1);
    uint2 even = cl_trade(low.x, high.x, 2), odd = cl_trade(low.y, high.y, 2);
    return (uint4)(even.x, odd.x, even.y, odd.y);
}
#endif

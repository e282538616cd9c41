CL_INLINE ulong cl_successor(ulong bound) { return add_sat(bound, 1UL); }

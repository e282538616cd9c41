CL_INLINE cl_wide cl_wide_negate(cl_wide a, bool negate) { return negate ? (cl_wide){-a.lo, ~a.hi + (a.lo == 0)} : a; }

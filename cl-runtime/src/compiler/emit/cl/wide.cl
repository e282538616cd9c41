typedef struct { ulong lo, hi; } cl_wide;
/* Keeps the low bits, and stays too large if it was. */
static inline ulong cl_shift_amount(cl_wide a) { return a.lo | (ulong)(a.hi != 0) << 63; }

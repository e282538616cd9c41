/* In optimised code, a failed check jumps to the one place that reports it. */
#define CL_FAIL(at, text, a, b) { cl_at = at; cl_text = text; cl_a = a; cl_b = b; goto cl_failed; }

#if defined(CL_COPIES) && CL_SM + 0 >= 80
#define CL_AWAIT_COPIES(lag) __asm__ volatile("cp.async.commit_group; cp.async.wait_group " #lag ";" ::: "memory")
#else
#define CL_AWAIT_COPIES(lag)
#endif
#ifdef CL_SM_90A
/* The driver compiles for sm_90, so the runtime takes these comments out of the PTX and has it assembled for sm_90a. */
#define CL_90A(instruction) "//cl_sm_90a " instruction "\n"
#define CL_AWAIT_PRODUCTS(lag) __asm__ volatile(CL_90A("wgmma.wait_group.sync.aligned " #lag ";") ::: "memory")
#else
#define CL_AWAIT_PRODUCTS(lag)
#endif
#define CL_BARRIER(cl, copies, products) { CL_AWAIT_COPIES(copies); CL_SHOW_TILES; CL_AWAIT_PANELS(cl, copies); CL_AWAIT_PRODUCTS(products); cl_barrier(); }

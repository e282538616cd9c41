//! Work that NVIDIA's GPUs do in the background, and the barrier that waits for it. `CL_SM` is their compute capability.

use super::{AWAIT_PANELS, BARRIER, REF};

/// Opens a program that has [`START_COPY`], since its barriers may be defined before that is.
pub(crate) const WITH_COPIES: &str = "#define CL_COPIES\n";

snippets! {
    ADDRESS = "cl_address" needs [REF] {
r#"#ifdef __NV_CL_C_VERSION
CL_INLINE ulong cl_address(cl_ref ref) {
    ulong address;
    if (ref.is_local) __asm__("cvta.shared.u64 %0, %1;" : "=l"(address) : "l"((ulong)CL_IN(char, local, ref)));
    else __asm__("cvta.global.u64 %0, %1;" : "=l"(address) : "l"((ulong)CL_IN(char, global, ref)));
    return address;
}
#endif
"#
    }

    START_COPY = "cl_start_copy" needs [REF] {
r#"#if CL_SM + 0 >= 80
#define CL_DEFINE_COPY(bytes, cache) CL_INLINE bool cl_start_copy##bytes(cl_ref to, cl_ref from, uint available) { \
    if (!(to.is_local && from.is_global && to.valid && from.valid)) return false; \
    __asm__ volatile("cp.async." cache ".shared.global [%0], [%1], " #bytes ", %2;" \
        :: "r"((uint)(size_t)to.in_local + (uint)to.offset), "l"(CL_IN(char, global, from)), "r"(available) : "memory"); \
    return true; \
}
#else
#define CL_DEFINE_COPY(bytes, cache) CL_INLINE bool cl_start_copy##bytes(cl_ref to, cl_ref from, uint available) { return false; }
#endif
CL_DEFINE_COPY(4, "ca")
CL_DEFINE_COPY(8, "ca")
CL_DEFINE_COPY(16, "cg")
"#
    }

    LAGGING_BARRIER = "CL_BARRIER" needs [BARRIER AWAIT_PANELS] {
r#"#if defined(CL_COPIES) && CL_SM + 0 >= 80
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
"#
    }
}

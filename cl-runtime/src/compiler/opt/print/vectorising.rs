//! Which kernels the vectoriser of Intel's CPU runtime gets wrong. Those are built without it.
//!
//! It reads a private array even on a path that no work-item takes, where the index can be anything.

use crate::compiler::opt::ssa::{Kernel, Space, any};

pub fn may_index_private_arrays(kernel: &Kernel) -> bool {
    let code = &kernel.code;
    any(&code.body, &|instruction| {
        let is_indexed = |at: &usize| {
            let (base, offset) = (code.base(instruction.operands[*at]), instruction.operands[at + 1]);
            base.is_some_and(|base| kernel.objects[base.object()].space() == Space::Private)
                && code.bits(offset).is_none()
        };
        // A helper that has stayed a function can have arrays of its own.
        instruction.calls_helper() || instruction.addresses().iter().any(is_indexed)
    })
}

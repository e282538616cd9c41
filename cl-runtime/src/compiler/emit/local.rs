//! Local memory. It is one array, used like a stack: a function's allocations lie above those of all that it calls, and
//! each lies above those that are still in scope. The slices follow, where the launch's options put them.

use super::{Emitter, support};
use crate::compiler::ir::hash::mix;
use crate::compiler::ir::{Function, Layout, Slot, Statement, Type, in_local_memory};

/// The item under which a function's `local_top` is kept.
const fn top_of(function: &Function) -> u64 {
    mix(function.id, 7)
}

impl Emitter<'_> {
    /// Starts a function whose callees are defined. Returns what [`Self::close_local_frame`] needs.
    pub const fn open_local_frame(&mut self, function: &Function) -> (usize, usize) {
        let (outer, mut floor, mut slot) = ((self.local_floor, self.local_top), 0, 0 as Slot);
        while self.local_bytes > 0 && slot < function.slots() {
            if let Some(callee) = function.dependency(slot, false)
                && let Some(top) = self.items.get(top_of(callee))
                && top as usize > floor
            {
                floor = top as usize;
            }
            slot += 1;
        }
        (self.local_floor, self.local_top) = (floor, floor);
        outer
    }

    pub const fn close_local_frame(&mut self, function: &Function, outer: (usize, usize)) {
        if self.local_top > 0 {
            self.items.insert(
                top_of(function),
                if self.local_top > u32::MAX as usize { u32::MAX } else { self.local_top as u32 },
            );
        }
        (self.local_floor, self.local_top) = outer;
    }

    pub const fn local_memory(&mut self, f: &Function, statement: &Statement) {
        let Statement::Local { name, reference, live, slice, repeats } = *statement else { unreachable!() };
        let ty = f.ty(reference).deref(1);
        if repeats {
            self.support(support::BARRIER);
            self.text.put("(); ");
        }
        self.type_name(f.ty(reference));
        self.variable(name);
        self.support(support::LOCAL);
        self.text.put("(cl, ");
        if let Some(number) = slice {
            return self.local_slice(in_local_memory(ty.element()), number);
        }
        let (start, end) = Layout::in_local_memory(in_local_memory(ty), f.local_bytes_of(live, self.local_floor));
        self.reserve(end);
        self.text.number(start as u64);
        self.text.put(", sizeof");
        self.parenthesised_type(ty);
        self.text.put(", ");
        self.fixed_len(ty);
        self.text.put(")");
    }

    const fn local_slice(&mut self, element: &'static Type, number: usize) {
        // So that the array exists.
        self.reserve(Layout::in_local_memory(Type::BOOL, 0).1);
        self.require(support::LOCAL_SLICES);
        self.slice_option("CL_SLICE_START_", number);
        self.text.put(", sizeof");
        self.parenthesised_type(element);
        self.slice_option(" * CL_SLICE_LEN_", number);
        self.slice_option(", CL_SLICE_LEN_", number);
        self.text.put(")");
    }

    const fn slice_option(&mut self, name: &str, number: usize) {
        self.text.put(name);
        self.text.number(number as u64);
    }

    const fn reserve(&mut self, end: usize) {
        if end > self.local_top {
            self.local_top = end;
        }
        if end > self.local_bytes {
            self.local_bytes = end;
        }
    }
}

//! Atomic operations on an element of a buffer or of local memory.

use std::sync::atomic::Ordering;

use cl_macros::builtin;

use super::bits::transmute;
use super::convert::replace;
use super::number::Integer;
use super::vector_device::{lane_add, lane_sub};
use crate::compiler::ir::{AtomicOp, Type, Variant};
use crate::host::races::{Use, note};
use crate::{ClType, Num};

/// A number that work-items can change at the same time: `counts[bin].atomic_add(1)`.
///
/// Each method returns the value that was there before. Integers wrap. They order no other memory access: that
/// takes [`fence`](std::sync::atomic::fence).
pub trait Atomic: Num {
    /// Adds `value`. The order of float additions, and so their rounding, can differ from run to run.
    #[track_caller]
    fn atomic_add(&mut self, value: Self) -> Self {
        let new = self.lane_add(value);
        update(self, new)
    }

    /// Subtracts `value`.
    #[track_caller]
    fn atomic_sub(&mut self, value: Self) -> Self {
        let new = self.lane_sub(value);
        update(self, new)
    }

    /// Stores `value` if it is less.
    #[track_caller]
    fn atomic_min(&mut self, value: Self) -> Self {
        let new = if value < *self { value } else { *self };
        update(self, new)
    }

    /// Stores `value` if it is greater.
    #[track_caller]
    fn atomic_max(&mut self, value: Self) -> Self {
        let new = if value > *self { value } else { *self };
        update(self, new)
    }

    /// Stores `value`.
    #[track_caller]
    fn atomic_swap(&mut self, value: Self) -> Self {
        update(self, value)
    }

    /// Reads it whole, as the latest atomic operation has left it.
    #[track_caller]
    fn atomic_load(&mut self) -> Self {
        note(self, Use::Atomic);
        *self
    }

    /// Stores `value`, and returns nothing.
    #[track_caller]
    fn atomic_store(&mut self, value: Self) {
        update(self, value);
    }

    /// Stores `value` if the bits there are those of `expected`.
    #[track_caller]
    fn atomic_compare_exchange(&mut self, expected: Self, value: Self) -> Self {
        let new = if bytemuck::bytes_of(self) == bytemuck::bytes_of(&expected) { value } else { *self };
        update(self, new)
    }
}

/// The atomic operations that only integers have. Each returns the value that was there before.
pub trait AtomicBits: Atomic + Integer {
    /// Clears the bits that `mask` lacks.
    #[track_caller]
    fn atomic_and(&mut self, mask: Self) -> Self {
        update(self, *self & mask)
    }

    /// Sets the bits of `mask`.
    #[track_caller]
    fn atomic_or(&mut self, mask: Self) -> Self {
        update(self, *self | mask)
    }

    /// Flips the bits of `mask`.
    #[track_caller]
    fn atomic_xor(&mut self, mask: Self) -> Self {
        update(self, *self ^ mask)
    }
}

impl<T: Atomic + Integer> AtomicBits for T {}

#[inline]
#[track_caller]
fn update<T>(place: &mut T, value: T) -> T {
    note(place, Use::Atomic);
    std::mem::replace(place, value)
}

macro_rules! atomics {
    ($($ty:ty)*) => { $(impl Atomic for $ty {})* };
}
atomics!(u32 i32 u64 i64 usize isize f32 f64);

#[builtin]
#[c(IsPrivate)]
fn is_private<T>(place: &T) -> bool {
    "return place.is_private;"
}

/// Each operation on shared memory, with the name that OpenCL gives it, the snippet for 64 bits, and its operands.
macro_rules! shared {
    ($($function:ident $op:ident $name:literal $wide:literal $operands:literal ($($operand:ident),*);)*) => {$(
        #[builtin]
        #[c(Atomic(AtomicOp::$op))]
        fn $function<T: Num>(place: &mut T, $($operand: T),*) -> T {
            "if (!place.valid || cl->faulted) return 0;";
            if T::IS_FLOAT && size_of::<T>() == 8 {
                concat!("if (place.is_local) return @{F64_ATOMIC}_", $name, "_local_$T(CL_IN($T, local, place), ", $operands, ");");
                concat!("return cl_atomic_", $name, "_global_$T(CL_IN($T, global, place), ", $operands, ");")
            } else if T::IS_FLOAT {
                concat!("if (place.is_local) return @{F32_ATOMIC}_", $name, "_local_$T(CL_IN($T, local, place), ", $operands, ");");
                concat!("return cl_atomic_", $name, "_global_$T(CL_IN($T, global, place), ", $operands, ");")
            } else if size_of::<T>() == 8 {
                concat!("if (place.is_local) return @{", $wide, "}_", $name, "(CL_IN($T, local, place), ", $operands, ");");
                concat!("return atom_", $name, "(CL_IN($T, global, place), ", $operands, ");")
            } else {
                concat!("if (place.is_local) return atomic_", $name, "(CL_IN($T, local, place), ", $operands, ");");
                concat!("return atomic_", $name, "(CL_IN($T, global, place), ", $operands, ");")
            }
        }
    )*};
}

shared! {
    shared_add Add "add" "WIDE_ATOMIC" "value" (value);
    shared_sub Sub "sub" "WIDE_ATOMIC" "value" (value);
    shared_min Min "min" "EXTENDED_ATOMIC" "value" (value);
    shared_max Max "max" "EXTENDED_ATOMIC" "value" (value);
    shared_and And "and" "EXTENDED_ATOMIC" "value" (value);
    shared_or Or "or" "EXTENDED_ATOMIC" "value" (value);
    shared_xor Xor "xor" "EXTENDED_ATOMIC" "value" (value);
    shared_swap Swap "xchg" "WIDE_ATOMIC" "value" (value);
    shared_compare_exchange CompareExchange "cmpxchg" "WIDE_ATOMIC" "expected, value" (expected, value);
}

/// OpenCL has no atomics on private memory, which needs none.
#[builtin(extension)]
impl<T: Atomic> AtomicMethods for T {
    fn atomic_add(&mut self, value: T) -> T {
        if is_private(self) { replace(self, lane_add(*self, value)) } else { shared_add(self, value) }
    }

    fn atomic_sub(&mut self, value: T) -> T {
        if is_private(self) { replace(self, lane_sub(*self, value)) } else { shared_sub(self, value) }
    }

    fn atomic_min(&mut self, value: T) -> T {
        if is_private(self) {
            replace(self, if value < *self { value } else { *self })
        } else {
            shared_min(self, value)
        }
    }

    fn atomic_max(&mut self, value: T) -> T {
        if is_private(self) {
            replace(self, if value > *self { value } else { *self })
        } else {
            shared_max(self, value)
        }
    }

    fn atomic_swap(&mut self, value: T) -> T {
        if is_private(self) { replace(self, value) } else { shared_swap(self, value) }
    }

    /// OpenCL 1.2 has no atomic load. Replacing a zero by itself changes nothing.
    fn atomic_load(&mut self) -> T {
        self.atomic_compare_exchange(T::ZERO, T::ZERO)
    }

    fn atomic_store(&mut self, value: T) {
        self.atomic_swap(value);
    }

    fn atomic_compare_exchange(&mut self, expected: T, value: T) -> T {
        if !is_private(self) {
            return shared_compare_exchange(self, expected, value);
        }
        let is_expected = transmute::<T, T::Bits>(*self) == transmute::<T, T::Bits>(expected);
        replace(self, if is_expected { value } else { *self })
    }
}

#[builtin(extension)]
impl<T: AtomicBits> AtomicBitMethods for T {
    fn atomic_and(&mut self, mask: T) -> T {
        if is_private(self) { replace(self, *self & mask) } else { shared_and(self, mask) }
    }

    fn atomic_or(&mut self, mask: T) -> T {
        if is_private(self) { replace(self, *self | mask) } else { shared_or(self, mask) }
    }

    fn atomic_xor(&mut self, mask: T) -> T {
        if is_private(self) { replace(self, *self ^ mask) } else { shared_xor(self, mask) }
    }
}

macro_rules! orderings {
    ($($name:ident)*) => {
        // SAFETY: the size and the discriminants are rustc's.
        unsafe impl ClType for Ordering {
            const TYPE: &'static Type = &Type::enumeration(
                "MemoryOrdering",
                size_of::<Self>(),
                &[$(Variant { name: stringify!($name), discriminant: Self::$name as i64, fields: &[] }),*],
            );
        }
    };
}
orderings!(Relaxed Release Acquire AcqRel SeqCst);

#[builtin]
#[c(Effectful)]
fn full_fence() {
    "@FENCE();"
}

#[builtin(host = std::sync::atomic::fence)]
pub fn fence(order: Ordering) {
    assert!(!matches!(order, Ordering::Relaxed), "there is no such thing as a relaxed fence");
    full_fence();
}

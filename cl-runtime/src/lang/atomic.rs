//! Atomic operations on an element of a buffer or of local memory.

use cl_macros::builtin;

use crate::Num;
use crate::host::races::{Use, note};

/// A number that work-items can change at the same time: `counts[bin].atomic_add(1)`.
///
/// Each method returns the value that was there before. Integers wrap. They order no other memory access.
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

    /// Stores `value` if the bits there are those of `expected`.
    #[track_caller]
    fn atomic_compare_exchange(&mut self, expected: Self, value: Self) -> Self {
        let new = if bytemuck::bytes_of(self) == bytemuck::bytes_of(&expected) { value } else { *self };
        update(self, new)
    }
}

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

/// OpenCL's own function on the bits, which has one name for 32 and another for 64. Private memory needs none.
#[builtin]
#[c]
fn compare_exchange<T: Num>(place: &mut T, expected: T::Bits, value: T::Bits) -> T::Bits {
    if size_of::<T>() == 8 {
        "if (place.is_global) return @WIDE_ATOMIC(cmpxchg)(CL_IN(ulong, global, place), expected, value);";
        "if (place.is_local) return @WIDE_ATOMIC(cmpxchg)(CL_IN(ulong, local, place), expected, value);"
    } else {
        "if (place.is_global) return atomic_cmpxchg(CL_IN(uint, global, place), expected, value);";
        "if (place.is_local) return atomic_cmpxchg(CL_IN(uint, local, place), expected, value);"
    }
    "$(T::Bits) old = as_$(T::Bits)(*CL_IN($T, private, place));";
    "if (old == expected) *CL_IN($T, private, place) = as_$T(value);";
    "return old;"
}

/// Each method's function in OpenCL, and the new value for a float, which has only the exchange to build on.
macro_rules! atomic_methods {
    ($($method:ident $call:literal $new:literal;)*) => {
        #[builtin(extension)]
        impl<T: Atomic> AtomicMethods for T {
            $(#[c]
            fn $method(&mut self, value: T) -> T {
                "if (!self.valid || cl->faulted) return 0;";
                if T::IS_FLOAT {
                    // A first guess. Only PTX defines a load beside another work-item's exchange.
                    "$T old = 0;";
                    "#ifdef __NV_CL_C_VERSION";
                    "if (self.is_global) old = *CL_IN(volatile $T, global, self);";
                    "#endif";
                    "for (;;) {";
                    concat!("    $(T::Bits) expected = as_$(T::Bits)(old), wanted = as_$(T::Bits)(", $new, ");");
                    "    $(T::Bits) found = @(compare_exchange::<T>)(self, expected, wanted);";
                    "    if (found == expected) return old;";
                    "    old = as_$T(found);";
                    "}"
                } else {
                    if size_of::<T>() == 8 {
                        concat!("if (self.is_global) return @WIDE_ATOMIC(", $call, ")(CL_IN($T, global, self), value);");
                        concat!("if (self.is_local) return @WIDE_ATOMIC(", $call, ")(CL_IN($T, local, self), value);")
                    } else {
                        concat!("if (self.is_global) return atomic_", $call, "(CL_IN($T, global, self), value);");
                        concat!("if (self.is_local) return atomic_", $call, "(CL_IN($T, local, self), value);")
                    }
                    "$T old = *CL_IN($T, private, self);";
                    concat!("*CL_IN($T, private, self) = ", $new, ";");
                    "return old;"
                }
            })*

            #[c]
            fn atomic_compare_exchange(&mut self, expected: T, value: T) -> T {
                "if (!self.valid || cl->faulted) return expected;";
                "return as_$T(@(compare_exchange::<T>)(self, as_$(T::Bits)(expected), as_$(T::Bits)(value)));"
            }
        }
    };
}

atomic_methods! {
    atomic_add "add" "($(T::Word))old + value";
    atomic_sub "sub" "($(T::Word))old - value";
    atomic_min "min" "value < old ? value : old";
    atomic_max "max" "value > old ? value : old";
    atomic_swap "xchg" "value";
}

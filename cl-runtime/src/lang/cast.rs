//! `as`.

use std::cmp::Ordering;
use std::marker::PhantomData;

use cl_macros::builtin;

use super::operators::{builtin_function, c_operator};
use super::{Num, Scalar};
use crate::compiler::ir::Function;
use crate::compiler::witness::{Call, Callee};

#[diagnostic::on_unimplemented(
    message = "a kernel can cast only numbers, `bool` and enums, not `{Self}`",
    label = "leave out the cast"
)]
pub trait Castable {
    /// The scalar that C converts it to first.
    type Source: Scalar;
}

impl Castable for Ordering {
    type Source = i8;
}

pub struct Cast<F, T>(PhantomData<(F, T)>);

impl<F: Scalar, T: Scalar> Callee for Cast<F, T> {
    const FUNCTION: &'static Function = match F::IS_WIDE || T::IS_WIDE || F::IS_FLOAT && !T::IS_FLOAT {
        true => builtin_function!(cast<F, T>),
        false => c_operator!(Cast, T, F),
    };
}

pub trait CastMethod: Num {
    fn cast_marked_with_cl_fn<U: Num>(self) -> Call<U, Cast<Self, U>> {
        Call::NAMED
    }
}

impl<T: Num> CastMethod for T {}

/// The casts that C lacks, or defines otherwise.
#[builtin]
#[c(Cast)]
fn cast<F: Scalar, T: Scalar>(value: F) -> T {
    if F::IS_WIDE && T::IS_WIDE {
        "return value;"
    } else if F::IS_WIDE && T::IS_FLOAT {
        "bool negative = ${F::IS_SIGNED} && (long)value.hi < 0;";
        "value = @WIDE_NEGATE(value, negative);";
        "uint zeros = clz(value.hi);";
        "/* The lowest bit stands for all those cut off, so that the one rounding is right. */";
        "ulong top = value.hi ? value.hi << zeros | value.lo >> 1 >> (63 - zeros) | (value.lo << zeros != 0) : value.lo;";
        "$T magnitude = ldexp(($T)top, (int)(64 - zeros));";
        "return negative ? -magnitude : magnitude;"
    } else if F::IS_WIDE {
        "return value.lo;"
    } else if F::IS_FLOAT && T::IS_WIDE {
        "bool negative = value < 0;";
        "if (isnan(value) || (negative && !${T::IS_SIGNED})) return ($T){0, 0};";
        "$F magnitude = fabs(value), high = trunc(magnitude * 0x1p-64f);";
        if T::IS_SIGNED {
            "if (high >= 0x1p63f) return negative ? ($T){0, 1UL << 63} : ($T){~0UL, ~0UL >> 1};"
        } else {
            "if (high >= 0x1p64f) return ($T){~0UL, ~0UL};"
        }
        "return @WIDE_NEGATE(($T){(ulong)(magnitude - high * 0x1p64f), (ulong)high}, negative);"
    } else if T::IS_WIDE {
        "return ($T){value, value < 0 ? ~0UL : 0};"
    } else if !T::IS_SIGNED {
        "#ifdef CL_CPU /* where the saturating conversion is a long routine */";
        "return value >= 0x1p${8 * size_of::<T>()}f ? ($T)~0UL : ($T)(value > 0 ? value : 0);";
        "#else";
        "return isnan(value) ? 0 : convert_$(T)_sat(value);";
        "#endif"
    } else {
        "return isnan(value) ? 0 : convert_$(T)_sat(value);"
    }
}

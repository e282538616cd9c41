//! The types that inline PTX can have as operands.

#[diagnostic::on_unimplemented(
    message = "PTX has no register for `{Self}`",
    note = "an operand is a float, an integer of 16, 32 or 64 bits, or a reference; `$pair.0` picks one from a tuple"
)]
pub trait Register {
    /// Its letter in an `asm` statement.
    const CONSTRAINT: &'static str;
}

macro_rules! registers {
    ($($constraint:literal: $($ty:ty)*;)*) => {
        $($(impl Register for $ty { const CONSTRAINT: &'static str = $constraint; })*)*
    };
}

registers! {
    "h": u16 i16;
    "r": u32 i32;
    "l": u64 i64 usize isize;
    "f": f32;
    "d": f64;
}

/// The constraint of the part of a parameter that the closure picks.
pub const fn constraint<T, R: Register>(_: &impl FnOnce(T) -> R) -> &'static str {
    R::CONSTRAINT
}

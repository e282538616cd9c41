//! The integer operators, from C's and with Rust's checks. The rest of the integer library is built on these.

use cl_macros::builtin;

use super::number::Integer;

/// Whether the code that called into the library was compiled with overflow checks.
#[builtin]
#[c(ChecksOverflow)]
pub fn checks_overflow() -> bool {
    "return cl_site >> 31;"
}

#[builtin(extension)]
impl<T: Integer> WrappingMethods for T {
    #[c(Add)]
    fn wrapping_add(self, other: T) -> T {
        if T::IS_WIDE {
            "return ($T){self.lo + other.lo, self.hi + other.hi + (self.lo + other.lo < self.lo)};"
        } else {
            "return ($(T::Word))self + ($(T::Word))other;"
        }
    }

    #[c(Sub)]
    fn wrapping_sub(self, other: T) -> T {
        if T::IS_WIDE {
            "return ($T){self.lo - other.lo, self.hi - other.hi - (self.lo < other.lo)};"
        } else {
            "return ($(T::Word))self - ($(T::Word))other;"
        }
    }

    #[c(Mul)]
    fn wrapping_mul(self, other: T) -> T {
        if T::IS_WIDE {
            "return ($T){self.lo * other.lo, mul_hi(self.lo, other.lo) + self.lo * other.hi + self.hi * other.lo};"
        } else {
            "return ($(T::Word))self * ($(T::Word))other;"
        }
    }

    #[c(Neg)]
    fn wrapping_neg(self) -> T {
        if T::IS_WIDE { "return @WIDE_NEGATE(self, true);" } else { "return -($(T::Word))self;" }
    }
}

#[builtin]
#[c(AddOverflows)]
pub fn add_overflows<T: Integer>(a: T, b: T) -> bool {
    "$T sum = @(T::wrapping_add)(a, b);";
    if T::IS_WIDE && T::IS_SIGNED {
        "return (long)((sum.hi ^ a.hi) & (sum.hi ^ b.hi)) < 0;"
    } else if T::IS_WIDE {
        "return @WIDE_ORDER(false, sum, a) < 0;"
    } else if T::IS_SIGNED {
        "return ((sum ^ a) & (sum ^ b)) < 0;"
    } else {
        // Not `sum < a`: see `opt::print::wrap_tests`.
        "return b > ($T)~a;"
    }
}

#[builtin]
#[c(SubOverflows)]
pub fn sub_overflows<T: Integer>(a: T, b: T) -> bool {
    if T::IS_WIDE && T::IS_SIGNED {
        "return (long)((a.hi ^ b.hi) & (a.hi ^ @(T::wrapping_sub)(a, b).hi)) < 0;"
    } else if T::IS_WIDE {
        "return @WIDE_ORDER(false, a, b) < 0;"
    } else if T::IS_SIGNED {
        "return ((a ^ b) & (a ^ @(T::wrapping_sub)(a, b))) < 0;"
    } else {
        // The borrow out of the top bit. Not `a < b`, for the same reason.
        "return (((~a & b) | (~(a ^ b) & (a - b))) >> ${8 * size_of::<T>() - 1} & 1) != 0;"
    }
}

#[builtin]
#[c(MulOverflows)]
pub fn mul_overflows<T: Integer>(a: T, b: T) -> bool {
    if T::IS_WIDE {
        "bool negative = ${T::IS_SIGNED} && (long)(a.hi ^ b.hi) < 0;";
        "a = @WIDE_NEGATE(a, ${T::IS_SIGNED} && (long)a.hi < 0);";
        "b = @WIDE_NEGATE(b, ${T::IS_SIGNED} && (long)b.hi < 0);";
        "$T product = @(T::wrapping_mul)(a, b);";
        "if ((a.hi && b.hi) || mul_hi(a.hi, b.lo) || mul_hi(a.lo, b.hi) || product.hi < mul_hi(a.lo, b.lo)) return true;";
        "return ${T::IS_SIGNED} && product.hi >> 63 && !(negative && product.lo == 0 && product.hi << 1 == 0);"
    } else if T::IS_SIGNED {
        "return mul_hi(a, b) != @(T::wrapping_mul)(a, b) >> ${T::BITS - 1};"
    } else {
        "return mul_hi(a, b) != 0;"
    }
}

#[builtin]
pub fn div_overflows<T: Integer>(a: T, b: T) -> bool {
    T::IS_SIGNED && a == T::MIN && b == !T::ZERO
}

/// The divisor is not 0, and the result fits.
#[builtin]
#[c(Div)]
pub fn quotient<T: Integer>(a: T, b: T) -> T {
    if T::IS_WIDE { "return @WIDE_DIVIDE(${T::IS_SIGNED}, a, b, false);" } else { "return a / b;" }
}

#[builtin]
#[c(Rem)]
pub fn remainder<T: Integer>(a: T, b: T) -> T {
    if T::IS_WIDE { "return @WIDE_DIVIDE(${T::IS_SIGNED}, a, b, true);" } else { "return a % b;" }
}

#[builtin]
#[c(Shl)]
pub fn shift_left<T: Integer>(a: T, amount: u64) -> T {
    if T::IS_WIDE {
        "uint by = amount & 63;";
        "return amount & 64 ? ($T){0, a.lo << by} : ($T){a.lo << by, a.hi << by | a.lo >> 1 >> (63 - by)};"
    } else {
        "return ($(T::Word))a << ((uint)amount & ${T::BITS - 1});"
    }
}

#[builtin]
#[c(Shr)]
pub fn shift_right<T: Integer>(a: T, amount: u64) -> T {
    if T::IS_WIDE {
        "uint by = amount & 63;";
        "ulong fill = ${T::IS_SIGNED} ? (long)a.hi >> 63 : 0, hi = a.hi >> by | fill << 1 << (63 - by);";
        "return amount & 64 ? ($T){hi, fill} : ($T){a.lo >> by | a.hi << 1 << (63 - by), hi};"
    } else {
        "return a >> ((uint)amount & ${T::BITS - 1});"
    }
}

macro_rules! checked {
    ($($name:ident $overflows:ident $wrapping:ident $message:literal;)*) => {$(
        #[builtin]
        pub fn $name<T: Integer>(a: T, b: T) -> T {
            assert!(!(checks_overflow() && $overflows(a, b)), $message);
            a.$wrapping(b)
        }
    )*};
}

checked! {
    add add_overflows wrapping_add "attempt to add with overflow";
    sub sub_overflows wrapping_sub "attempt to subtract with overflow";
    mul mul_overflows wrapping_mul "attempt to multiply with overflow";
}

#[builtin]
pub fn neg<T: Integer>(a: T) -> T {
    assert!(!(checks_overflow() && a == T::MIN), "attempt to negate with overflow");
    a.wrapping_neg()
}

#[builtin]
pub fn div<T: Integer>(a: T, b: T) -> T {
    if b == T::ZERO {
        panic!("attempt to divide by zero")
    } else if div_overflows(a, b) {
        panic!("attempt to divide with overflow")
    } else {
        quotient(a, b)
    }
}

#[builtin]
pub fn rem<T: Integer>(a: T, b: T) -> T {
    if b == T::ZERO {
        panic!("attempt to calculate the remainder with a divisor of zero")
    } else if div_overflows(a, b) {
        panic!("attempt to calculate the remainder with overflow")
    } else {
        remainder(a, b)
    }
}

#[builtin]
pub fn shl<T: Integer>(a: T, amount: u64) -> T {
    assert!(!(checks_overflow() && amount >= T::BITS as u64), "attempt to shift left with overflow");
    shift_left(a, amount)
}

#[builtin]
pub fn shr<T: Integer>(a: T, amount: u64) -> T {
    assert!(!(checks_overflow() && amount >= T::BITS as u64), "attempt to shift right with overflow");
    shift_right(a, amount)
}

macro_rules! wide_bitwise {
    ($($name:ident $symbol:literal)*) => {$(
        #[builtin]
        #[c(Pure)]
        pub fn $name<T: Integer>(a: T, b: T) -> T {
            concat!("return ($T){a.lo ", $symbol, " b.lo, a.hi ", $symbol, " b.hi};")
        }
    )*};
}
wide_bitwise!(and "&" or "|" xor "^");

#[builtin]
#[c(Pure)]
pub fn not<T: Integer>(a: T) -> T {
    "return ($T){~a.lo, ~a.hi};"
}

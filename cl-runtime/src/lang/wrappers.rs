//! The standard library's `Reverse` and `Wrapping`.

use std::cmp::{Ordering, Reverse};
use std::num::Wrapping;

use cl_macros::builtin;

use super::number::Integer;
use super::{CmpMethod, Stored, TotalOrder, mirror};
use crate::ClType;
use crate::compiler::ir::{Field, Type};

macro_rules! wrappers {
    ($($name:ident: |$this:ident, $other:ident| $left:ident, $right:ident;)*) => {$(
        // SAFETY: it is `repr(transparent)`.
        unsafe impl<T: ClType> ClType for $name<T> {
            const TYPE: &'static Type = &Type::structure(
                stringify!($name),
                size_of::<Self>(),
                const { &[Field { name: "_0", ty: T::TYPE, offset: 0 }] },
            );
            const CLONE_IS_A_COPY: () = T::CLONE_IS_A_COPY;
        }

        // SAFETY: it has the layout of its only field, on a device too.
        unsafe impl<T: Stored> Stored for $name<T> {
            const IS_PLAIN: bool = T::IS_PLAIN;

            fn encode(&self, bytes: &mut [u8]) {
                self.0.encode(bytes);
            }

            fn decode(bytes: &[u8]) -> Self {
                Self(T::decode(bytes))
            }
        }

        #[builtin]
        impl<T: mirror::Default> mirror::Default for $name<T> {
            fn default() -> Self {
                $name(T::default())
            }
        }

        #[builtin]
        impl<T: PartialEq> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0.eq(&other.0)
            }
        }

        #[builtin]
        impl<T: PartialOrd> PartialOrd for $name<T> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                let ($this, $other) = (self, other);
                $left.0.partial_cmp(&$right.0)
            }
        }

        #[builtin]
        impl<T: TotalOrder + PartialOrd> Ord for $name<T> {
            fn cmp(&self, other: &Self) -> Ordering {
                let ($this, $other) = (self, other);
                CmpMethod::cmp(&$left.0, &$right.0)
            }
        }
    )*};
}

wrappers! {
    Reverse: |a, b| b, a;
    Wrapping: |a, b| a, b;
}

macro_rules! operators {
    ($($name:ident $method:ident $update:ident $assign:ident: |$a:ident, $b:ident| $value:expr;)*) => {$(
        operators!(@one $name $method $update $assign Wrapping<T>, |$a, other| { let $b = other.0; $value });

        #[builtin]
        impl<T: Integer> $update<T> for Wrapping<T> {
            fn $assign(&mut self, $b: T) {
                let $a = self.0;
                self.0 = $value;
            }
        }
    )*};
    (@one $name:ident $method:ident $update:ident $assign:ident $right:ty, |$a:ident, $b:ident| $value:expr) => {
        #[builtin]
        impl<T: Integer> $name<$right> for Wrapping<T> {
            fn $method(self, $b: $right) -> Self {
                let $a = self.0;
                Wrapping($value)
            }
        }

        #[builtin]
        impl<T: Integer> $update<$right> for Wrapping<T> {
            fn $assign(&mut self, $b: $right) {
                let $a = self.0;
                self.0 = $value;
            }
        }
    };
}

operators! {
    Add add AddAssign add_assign: |a, b| a.wrapping_add(b);
    Sub sub SubAssign sub_assign: |a, b| a.wrapping_sub(b);
    Mul mul MulAssign mul_assign: |a, b| a.wrapping_mul(b);
    Div div DivAssign div_assign: |a, b| a.wrapping_div(b);
    Rem rem RemAssign rem_assign: |a, b| a.wrapping_rem(b);
    BitAnd bitand BitAndAssign bitand_assign: |a, b| a & b;
    BitOr bitor BitOrAssign bitor_assign: |a, b| a | b;
    BitXor bitxor BitXorAssign bitxor_assign: |a, b| a ^ b;
}
operators!(@one Shl shl ShlAssign shl_assign usize, |a, amount| a.wrapping_shl(amount as u32));
operators!(@one Shr shr ShrAssign shr_assign usize, |a, amount| a.wrapping_shr(amount as u32));

#[builtin]
impl<T: Integer> Neg for Wrapping<T> {
    fn neg(self) -> Self {
        Wrapping(self.0.wrapping_neg())
    }
}

#[builtin]
impl<T: Integer> Not for Wrapping<T> {
    fn not(self) -> Self {
        Wrapping(!self.0)
    }
}

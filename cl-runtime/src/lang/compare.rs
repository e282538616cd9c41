//! `==`, `<` and their kin.

use std::cmp::Ordering;
use std::marker::PhantomData;

use cl_macros::builtin;

use super::operators::builtin_function;
use super::{Applied, ClType, Scalar, op};
use crate::compiler::ir::Function;
use crate::compiler::witness::{Call, Callee, Derivable};

#[diagnostic::on_unimplemented(
    message = "a kernel cannot compare `{Self}` with `{R}`",
    note = "derive `PartialEq` beside `ClType`, or put `#[cl_fn]` on its `impl`"
)]
pub trait Equality<R: ClType + ?Sized = Self>: ClType {
    const EQ: &'static Function;
    const NE: &'static Function = builtin_function!(ne<Self, R>);
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot order `{Self}` and `{R}`",
    note = "derive `PartialOrd` beside `ClType`, or put `#[cl_fn]` on its `impl`"
)]
pub trait Order<R: ClType + ?Sized = Self>: Equality<R> {
    const PARTIAL_CMP: &'static Function;
    const LT: &'static Function = builtin_function!(lt<Self, R>);
    const LE: &'static Function = builtin_function!(le<Self, R>);
    const GT: &'static Function = builtin_function!(gt<Self, R>);
    const GE: &'static Function = builtin_function!(ge<Self, R>);
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot use `Ord` on `{Self}`",
    note = "derive `PartialOrd` and `Ord` beside `ClType`, or put `#[cl_fn]` on their impls"
)]
pub trait TotalOrder: Order {
    const CMP: &'static Function = builtin_function!(cmp<Self>);
}

pub trait CmpMethod: TotalOrder {
    fn cmp_marked_with_cl_fn(&self, _: &Self) -> Call<Ordering, Cmp<Self>, Derivable<Self>> {
        Call::NAMED
    }
}

impl<T: TotalOrder + ?Sized> CmpMethod for T {}

pub struct Cmp<T: ?Sized>(PhantomData<T>);

impl<T: TotalOrder + ?Sized> Callee for Cmp<T> {
    const FUNCTION: &'static Function = T::CMP;
}

macro_rules! operator_methods {
    ($name:ident: $bound:ident { $($twin:ident $marker:ident -> $result:ty;)* }) => {
        pub trait $name<R: ClType + ?Sized>: $bound<R> {
            $(fn $twin(&self, _: &R) -> Call<$result, Applied<op::$marker, Self, R>, Derivable<Self, R>> { Call::NAMED })*
        }

        impl<L: $bound<R> + ?Sized, R: ClType + ?Sized> $name<R> for L {}
    };
}

operator_methods!(EqualityMethods: Equality { eq_marked_with_cl_fn Eq -> bool; ne_marked_with_cl_fn Ne -> bool; });
operator_methods!(OrderMethods: Order {
    partial_cmp_marked_with_cl_fn PartialCmp -> Option<Ordering>;
    lt_marked_with_cl_fn Lt -> bool; le_marked_with_cl_fn Le -> bool; gt_marked_with_cl_fn Gt -> bool; ge_marked_with_cl_fn Ge -> bool;
});

#[builtin]
fn ne<L: Equality<R> + ?Sized, R: ?Sized>(a: &L, b: &R) -> bool {
    !a.eq(b)
}

macro_rules! order_tests {
    ($($name:ident $($holds:ident)|*;)*) => {$(
        #[builtin]
        fn $name<L: Order<R> + ?Sized, R: ?Sized>(a: &L, b: &R) -> bool {
            matches!(a.partial_cmp(b), Some($(Ordering::$holds)|*))
        }
    )*};
}
order_tests!(lt Less; le Less | Equal; gt Greater; ge Greater | Equal;);

macro_rules! wide_tests {
    ($($name:ident $symbol:literal)*) => {$(
        #[builtin]
        #[c(Pure)]
        pub fn $name<T: Scalar>(a: T, b: T) -> bool {
            concat!("return @WIDE_ORDER(${T::IS_SIGNED}, a, b) ", $symbol, " 0;")
        }
    )*};
}
wide_tests!(wide_eq "==" wide_ne "!=" wide_lt "<" wide_le "<=" wide_gt ">" wide_ge ">=");

#[builtin]
pub fn scalar_cmp<T: Scalar>(a: T, b: T) -> Option<Ordering> {
    if a < b {
        Some(Ordering::Less)
    } else if a > b {
        Some(Ordering::Greater)
    } else if a == b {
        Some(Ordering::Equal)
    } else {
        None
    }
}

macro_rules! scalar_comparisons {
    ($ty:ty) => {
        const _: () = {
            use $crate::lang::compare::{self, scalar_comparisons};
            use $crate::lang::operators::{builtin_function, c_operator};
            use $crate::compiler::ir::Function;

            impl compare::Equality for $ty {
                scalar_comparisons!(EQ wide_eq Eq NE wide_ne Ne);
            }
            impl compare::Order for $ty {
                const PARTIAL_CMP: &'static Function = builtin_function!(compare::scalar_cmp<Self>);
                scalar_comparisons!(LT wide_lt Lt LE wide_le Le GT wide_gt Gt GE wide_ge Ge);
            }
        };
    };
    ($($constant:ident $wide:ident $operator:ident)+) => {$(
        const $constant: &'static Function =
            if Self::IS_WIDE { builtin_function!(compare::$wide<Self>) } else { c_operator!($operator, bool, Self, Self) };
    )+};
}
pub(super) use scalar_comparisons;

/// The linker dereferences each operand until it fits the function.
macro_rules! through_references {
    ($bound:ident [$($constant:ident)*] $left:ty, $right:ty) => {
        impl<L: $bound<R> + ?Sized, R: ClType + ?Sized> $bound<$right> for $left {
            $(const $constant: &'static Function = L::$constant;)*
        }
    };
}
through_references!(Equality [EQ NE] &L, &R);
through_references!(Equality [EQ NE] &L, &mut R);
through_references!(Equality [EQ NE] &mut L, &R);
through_references!(Equality [EQ NE] &mut L, &mut R);
through_references!(Order [PARTIAL_CMP LT LE GT GE] &L, &R);
through_references!(Order [PARTIAL_CMP LT LE GT GE] &mut L, &mut R);

impl<T: TotalOrder + ?Sized> TotalOrder for &T {
    const CMP: &'static Function = T::CMP;
}

impl<T: TotalOrder> TotalOrder for [T] {
    const CMP: &'static Function = builtin_function!(slice_total_cmp<T>);
}

impl<T: TotalOrder, const N: usize> TotalOrder for [T; N] {
    const CMP: &'static Function = builtin_function!(slice_total_cmp<T>);
}

#[builtin]
fn slice_eq<L: Equality<R>, R>(a: &[L], b: &[R]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    for at in 0..a.len() {
        if !a[at].eq(&b[at]) {
            return false;
        }
    }
    true
}

#[builtin]
fn slice_cmp<T: Order>(a: &[T], b: &[T]) -> Option<Ordering> {
    for at in 0..a.len().min(b.len()) {
        match a[at].partial_cmp(&b[at]) {
            Some(Ordering::Equal) => {}
            decided => return decided,
        }
    }
    a.len().partial_cmp(&b.len())
}

#[builtin]
fn slice_total_cmp<T: TotalOrder>(a: &[T], b: &[T]) -> Ordering {
    for at in 0..a.len().min(b.len()) {
        match CmpMethod::cmp(&a[at], &b[at]) {
            Ordering::Equal => {}
            decided => return decided,
        }
    }
    a.len().cmp(&b.len())
}

macro_rules! slice_equality {
    ($($(const $len:ident)? [$left:ty, $right:ty])*) => {$(
        impl<L: Equality<R>, R: ClType, $(const $len: usize)?> Equality<$right> for $left {
            const EQ: &'static Function = builtin_function!(slice_eq<L, R>);
        }
    )*};
}
slice_equality!([[L], [R]] const N [[L; N], [R; N]] const N [[L], [R; N]] const N [[L; N], [R]] const N [&[L], [R; N]] const N [[L; N], &[R]]);

impl<T: Order> Order for [T] {
    const PARTIAL_CMP: &'static Function = builtin_function!(slice_cmp<T>);
}

impl<T: Order, const N: usize> Order for [T; N] {
    const PARTIAL_CMP: &'static Function = builtin_function!(slice_cmp<T>);
}

#[builtin]
impl<T: PartialEq> PartialEq for Option<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(left), Some(right)) => left.eq(right),
            _ => self.is_none() && other.is_none(),
        }
    }
}

#[builtin]
impl<T: PartialOrd> PartialOrd for Option<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Some(left), Some(right)) => left.partial_cmp(right),
            _ => self.is_some().partial_cmp(&other.is_some()),
        }
    }
}

#[builtin]
impl<T: TotalOrder + PartialOrd> Ord for Option<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Some(left), Some(right)) => CmpMethod::cmp(left, right),
            _ => self.is_some().cmp(&other.is_some()),
        }
    }
}

#[builtin]
impl PartialEq for Ordering {
    fn eq(&self, other: &Self) -> bool {
        *self as i8 == *other as i8
    }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt)*))*) => {$(
        #[builtin]
        impl<$($part: PartialEq),*> PartialEq for ($($part,)*) {
            fn eq(&self, other: &Self) -> bool {
                $(self.$position.eq(&other.$position) &&)* true
            }
        }

        #[builtin]
        impl<$($part: PartialOrd),*> PartialOrd for ($($part,)*) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                $(match self.$position.partial_cmp(&other.$position) {
                    Some(Ordering::Equal) => {}
                    decided => return decided,
                })*
                Some(Ordering::Equal)
            }
        }

        #[builtin]
        impl<$($part: TotalOrder + PartialOrd),*> Ord for ($($part,)*) {
            fn cmp(&self, other: &Self) -> Ordering {
                $(match CmpMethod::cmp(&self.$position, &other.$position) {
                    Ordering::Equal => {}
                    decided => return decided,
                })*
                Ordering::Equal
            }
        }
    )*};
}
tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));

#[builtin]
fn cmp<T: Order + ?Sized>(a: &T, b: &T) -> Ordering {
    if a.lt(b) {
        Ordering::Less
    } else if a.gt(b) {
        Ordering::Greater
    } else {
        Ordering::Equal
    }
}

#[builtin(host = std::cmp::min)]
pub fn min<T: Ord>(a: T, b: T) -> T {
    a.min(b)
}

#[builtin(host = std::cmp::max)]
pub fn max<T: Ord>(a: T, b: T) -> T {
    a.max(b)
}

#[builtin(extension)]
impl<T: Ord> OrdMethods for T {
    fn min(self, other: T) -> T {
        if other < self { other } else { self }
    }

    fn max(self, other: T) -> T {
        if other < self { self } else { other }
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

#[builtin(extension)]
impl OrderingMethods for Ordering {
    fn is_eq(self) -> bool {
        self as i8 == 0
    }

    fn is_ne(self) -> bool {
        self as i8 != 0
    }

    fn is_lt(self) -> bool {
        (self as i8) < 0
    }

    fn is_le(self) -> bool {
        self as i8 <= 0
    }

    fn is_gt(self) -> bool {
        self as i8 > 0
    }

    fn is_ge(self) -> bool {
        self as i8 >= 0
    }

    fn reverse(self) -> Ordering {
        0i8.cmp(&(self as i8))
    }

    fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}

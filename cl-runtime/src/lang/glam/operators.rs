//! The operators and the standard traits.

use cl_macros::builtin;
use glam::{BVec2, BVec3, BVec4, DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4};
use glam::{Mat2, Mat3, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};

use super::matrices::{product, transformed};
use super::quaternions::{composed, rotated};
use super::types::{Matrix, Parts, Vector, from_array};
use crate::compiler::ir::Function;
use crate::lang::number::Integer;
use crate::lang::operators::builtin_function;
use crate::lang::{Equality, Indexing, Operator, mirror, op};
use crate::{ClType, Num};

/// A side of an operator that works part by part on a `P`: a `P` itself, or one number for all parts.
#[builtin]
pub trait Operand<P: Parts>: ClType + Copy {
    fn at(self, index: usize) -> P::Part;
}

#[builtin]
impl<P: Parts> Operand<P> for P {
    fn at(self, index: usize) -> P::Part {
        *self.part(index)
    }
}

macro_rules! number_operands {
    ($($number:ty)*) => {$(
        #[builtin]
        impl<P: Parts<Part = $number>> Operand<P> for $number {
            fn at(self, _: usize) -> $number {
                self
            }
        }
    )*};
}
number_operands!(f32 f64 i32 u32);

/// The function of the operator `O` between an `A` and a `B`, whose result is a `P`.
pub trait PartByPart<P, A, B> {
    const FUNCTION: &'static Function;
}

/// Keeps the impls below apart from those for the comparisons.
pub trait Arithmetic {}

macro_rules! part_by_part {
    ($($function:ident $symbol:tt where $bound:ident: $($marker:ident)*;)*) => {$(
        #[builtin]
        pub fn $function<P: Parts<Part: $bound>, A: Operand<P>, B: Operand<P>>(left: A, right: B) -> P {
            P::from_parts(|at| left.at(at) $symbol right.at(at))
        }

        $(impl Arithmetic for op::$marker {})*

        $(impl<P: Parts<Part: $bound>, A: Operand<P>, B: Operand<P>> PartByPart<P, A, B> for op::$marker {
            const FUNCTION: &'static Function = builtin_function!($function<P, A, B>);
        })*
    )*};
}

part_by_part! {
    add + where Num: Add AddAssign;
    sub - where Num: Sub SubAssign;
    mul * where Num: Mul MulAssign;
    div / where Num: Div DivAssign;
    rem % where Num: Rem RemAssign;
    and & where Integer: BitAnd BitAndAssign;
    or | where Integer: BitOr BitOrAssign;
    xor ^ where Integer: BitXor BitXorAssign;
}

/// An operand as a value. The linker reads through a reference to it.
pub trait Value {
    type Own;
}

impl<T: Value> Value for &T {
    type Own = T::Own;
}

macro_rules! values {
    ($($ty:ty)*) => { $(impl Value for $ty { type Own = Self; })* };
}
values!(f32 f64 i32 u32);

/// Unlike `0 - x`, a product keeps the sign of a zero.
#[builtin]
pub fn negated<P: Parts<Part: Num>>(value: P) -> P {
    P::from_parts(|at| *value.part(at) * (P::Part::ZERO - P::Part::ONE))
}

#[builtin]
fn equal<P: Parts<Part: Equality>>(left: &P, right: &P) -> bool {
    (0..P::LEN).all(|at| (*left).part(at).eq((*right).part(at)))
}

#[builtin]
fn indexed<P: Parts>(whole: &P, index: usize) -> &P::Part {
    assert!(index < P::LEN, "index out of bounds");
    (*whole).part(index)
}

macro_rules! equality {
    ($($ty:ty)*) => {$(
        impl Equality for $ty {
            const EQ: &'static Function = builtin_function!(equal<$ty>);
        }
    )*};
}
equality!(BVec2 BVec3 BVec4);

macro_rules! vectors {
    ($($len:literal $names:tt: $($ty:ident of $lane:ident),*;)*) => { $($(vectors!(@one $ty $lane $len $names);)*)* };
    (@one $ty:ident $lane:ident $len:literal ($($name:ident)*)) => {
        values!($ty);
        equality!($ty);
        vectors!(@operators $ty $lane: [$ty] [&$ty]);
        vectors!(@numbers $ty $lane: [$lane, $ty] [$lane, &$ty] [&$lane, $ty] [&$lane, &$ty]);

        impl<Mode> Indexing<Mode, usize> for $ty {
            const FUNCTION: &'static Function = builtin_function!(indexed<$ty>);
        }

        #[builtin]
        impl mirror::Default for $ty {
            fn default() -> Self {
                crate::lang::array::blank()
            }
        }

        #[builtin]
        impl mirror::From<[$lane; $len]> for $ty {
            fn from(lanes: [$lane; $len]) -> Self {
                from_array(lanes)
            }
        }

        #[builtin]
        impl mirror::From<$ty> for [$lane; $len] {
            fn from(vector: $ty) -> Self {
                [$(vector.$name),*]
            }
        }

        #[builtin]
        impl mirror::Sum for $ty {
            fn sum<I: Iterator<Item = $ty>>(items: I) -> Self {
                total(items)
            }
        }

        #[builtin]
        impl<'a> mirror::Sum<&'a $ty> for $ty {
            fn sum<I: Iterator<Item = &'a $ty>>(items: I) -> Self {
                total(items.copied())
            }
        }
    };
    (@operators $ty:ident $lane:ident: $([$left:ty])*) => {$(
        impl<O: Arithmetic + PartByPart<$ty, $ty, R::Own>, R: Value> Operator<O, R> for $left {
            const FUNCTION: &'static Function = O::FUNCTION;
        }

        impl Operator<op::Neg> for $left {
            const FUNCTION: &'static Function = builtin_function!(negated<$ty>);
        }
    )*};
    (@numbers $ty:ident $lane:ident: $([$left:ty, $right:ty])*) => {$(
        impl<O: Arithmetic + PartByPart<$ty, $lane, $ty>> Operator<O, $right> for $left {
            const FUNCTION: &'static Function = O::FUNCTION;
        }
    )*};
}

#[builtin]
fn total<V: Vector, I: Iterator<Item = V>>(items: I) -> V {
    items.fold(crate::lang::array::blank(), |sum: V, item: V| add(sum, item))
}

vectors! {
    2 (x y): Vec2 of f32, DVec2 of f64, IVec2 of i32, UVec2 of u32;
    3 (x y z): Vec3 of f32, Vec3A of f32, DVec3 of f64, IVec3 of i32, UVec3 of u32;
    4 (x y z w): Vec4 of f32, DVec4 of f64, IVec4 of i32, UVec4 of u32;
}

#[builtin]
pub fn matrix_sum<M: Matrix>(left: M, right: M) -> M {
    M::from_parts(|at| add(*left.part(at), *right.part(at)))
}

#[builtin]
pub fn matrix_difference<M: Matrix>(left: M, right: M) -> M {
    M::from_parts(|at| sub(*left.part(at), *right.part(at)))
}

#[builtin]
pub fn scaled<P: Parts<Part: Num>>(value: P, factor: P::Part) -> P {
    P::from_parts(|at| *value.part(at) * factor)
}

#[builtin]
pub fn scaled_matrix<M: Matrix>(matrix: M, factor: M::Number) -> M {
    M::from_parts(|at| scaled(*matrix.part(at), factor))
}

#[builtin]
fn matrix_scaled<M: Matrix>(factor: M::Number, matrix: M) -> M {
    scaled_matrix(matrix, factor)
}

/// Each operator between values or references, and its assigning form.
macro_rules! operators {
    ($($left:ty, $($marker:ident)|+, $right:ty => $function:expr;)*) => {$($(
        operators!(@each $marker $function, [$left, $right] [$left, &$right] [&$left, $right] [&$left, &$right]);
    )+)*};
    (@each $marker:ident $function:expr, $([$left:ty, $right:ty])*) => {$(
        impl Operator<op::$marker, $right> for $left {
            const FUNCTION: &'static Function = $function;
        }
    )*};
}

macro_rules! matrices {
    ($($matrix:ident of $column:ident of $real:ident),*) => {$(
        equality!($matrix);
        operators! {
            $matrix, Add | AddAssign, $matrix => builtin_function!(matrix_sum<$matrix>);
            $matrix, Sub | SubAssign, $matrix => builtin_function!(matrix_difference<$matrix>);
            $matrix, Mul | MulAssign, $matrix => builtin_function!(product<$matrix>);
            $matrix, Mul | MulAssign, $real => builtin_function!(scaled_matrix<$matrix>);
            $matrix, Mul, $column => builtin_function!(transformed<$matrix>);
            $real, Mul, $matrix => builtin_function!(matrix_scaled<$matrix>);
        }
    )*};
}
matrices!(Mat2 of Vec2 of f32, Mat3 of Vec3 of f32, Mat4 of Vec4 of f32);
matrices!(DMat2 of DVec2 of f64, DMat3 of DVec3 of f64, DMat4 of DVec4 of f64);

macro_rules! quaternions {
    ($($quaternion:ident of $real:ident turns $vector:ident),*) => {$(
        equality!($quaternion);
        operators! {
            $quaternion, Add | AddAssign, $quaternion => builtin_function!(add<$quaternion, $quaternion, $quaternion>);
            $quaternion, Sub | SubAssign, $quaternion => builtin_function!(sub<$quaternion, $quaternion, $quaternion>);
            $quaternion, Mul | MulAssign, $quaternion => builtin_function!(composed<$quaternion>);
            $quaternion, Mul | MulAssign, $real => builtin_function!(mul<$quaternion, $quaternion, $real>);
            $quaternion, Div | DivAssign, $real => builtin_function!(div<$quaternion, $quaternion, $real>);
            $quaternion, Mul, $vector => builtin_function!(rotated<$quaternion, $vector>);
        }

        impl Operator<op::Neg> for $quaternion {
            const FUNCTION: &'static Function = builtin_function!(negated<$quaternion>);
        }
    )*};
}
quaternions!(Quat of f32 turns Vec3, DQuat of f64 turns DVec3);

//! Each type's layout, and the few operations that all generic code is built on.

use cl_macros::builtin;
use glam::{BVec2, BVec3, BVec4, DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4};
use glam::{Mat2, Mat3, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};

use crate::compiler::ir::{Field, Type};
use crate::lang::array::blank;
use crate::lang::element::plain;
use crate::{ClType, Float, Num};

/// A type whose fields are `LEN` of one type: a vector's lanes, a mask's flags or a matrix's columns.
#[builtin]
pub trait Parts: ClType + Copy + 'static {
    type Part: Copy + 'static;
    const LEN: usize;

    /// The caller has checked `index`.
    fn part(&self, index: usize) -> &Self::Part;
    fn from_parts<F: FnMut(usize) -> Self::Part>(make: F) -> Self;
}

/// glam's vector of `N` lanes of this type.
pub trait Lane: Num {
    type Two: Vector<Part = Self> + Dimensions<2>;
    type Three: Vector<Part = Self> + Dimensions<3>;
    type Four: Vector<Part = Self> + Dimensions<4>;
}

pub trait Vector: Parts<Part: Lane> {}

pub trait Dimensions<const N: usize> {}

/// A vector whose comparisons give a struct of `bool`s.
pub trait Masked: Vector {
    type Mask: Mask;
}

pub trait Mask: Parts<Part = bool> {}

pub trait Matrix: Parts<Part: Vector<Part = Self::Number>> {
    type Number: Lane + Float;
}

pub trait Quaternion: Parts<Part = Self::Number> {
    type Number: Real;
}

/// `f32` or `f64`, with its quaternion.
pub trait Real: Lane + Float {
    type Quaternion: Quaternion<Number = Self>;
}

/// The SIMD types reach their fields through `Deref`, so the offsets are counted: the fields lie in order.
macro_rules! parts {
    ($($fields:tt: $($ty:ident of $part:ty),*;)*) => { $($(parts!(@one $ty $part, $fields);)*)* };
    (@one $ty:ident $part:ty, [$first:ident $($field:ident $index:literal)*]) => {
        // SAFETY: glam states this layout, and the size is rustc's.
        unsafe impl ClType for $ty {
            const TYPE: &'static Type = &Type::structure(
                stringify!($ty),
                size_of::<Self>(),
                &[
                    Field { name: stringify!($first), ty: <$part>::TYPE, offset: 0 },
                    $(Field { name: stringify!($field), ty: <$part>::TYPE, offset: $index * size_of::<$part>() }),*
                ],
            );
        }

        #[builtin]
        impl Parts for $ty {
            type Part = $part;
            const LEN: usize = [0, $($index),*].len();

            fn part(&self, index: usize) -> &$part {
                match index {
                    $($index => &self.$field,)*
                    _ => &self.$first,
                }
            }

            fn from_parts<F: FnMut(usize) -> $part>(make: F) -> Self {
                let mut whole = blank::<Self>();
                whole.$first = make(0);
                $(whole.$field = make($index);)*
                whole
            }
        }
    };
}

parts! {
    [x y 1]: Vec2 of f32, DVec2 of f64, IVec2 of i32, UVec2 of u32, BVec2 of bool;
    [x y 1 z 2]: Vec3 of f32, Vec3A of f32, DVec3 of f64, IVec3 of i32, UVec3 of u32, BVec3 of bool;
    [x y 1 z 2 w 3]: Vec4 of f32, DVec4 of f64, IVec4 of i32, UVec4 of u32, BVec4 of bool, Quat of f32, DQuat of f64;
    [x_axis y_axis 1]: Mat2 of Vec2, DMat2 of DVec2;
    [x_axis y_axis 1 z_axis 2]: Mat3 of Vec3, DMat3 of DVec3;
    [x_axis y_axis 1 z_axis 2 w_axis 3]: Mat4 of Vec4, DMat4 of DVec4;
}

macro_rules! vectors {
    ($($len:literal $lanes:tt: $($ty:ident $function:ident of $lane:ident $(masked $mask:ident)?),*;)*) => {$($(
        plain!([] $ty);
        impl Vector for $ty {}
        impl Dimensions<$len> for $ty {}
        $(impl Masked for $ty { type Mask = $mask; })?
        constructor!($ty $function $lane $lanes);
    )*)*};
}

macro_rules! constructor {
    ($ty:ident $function:ident $lane:ident ($($name:ident)*)) => {
        #[builtin(host = glam::$function)]
        pub fn $function($($name: $lane),*) -> $ty {
            from_array([$($name),*])
        }
    };
}

#[builtin]
pub fn from_array<P: Parts, const N: usize>(parts: [P::Part; N]) -> P {
    P::from_parts(|at| parts[at])
}

vectors! {
    2 (x y): Vec2 vec2 of f32 masked BVec2, DVec2 dvec2 of f64 masked BVec2, IVec2 ivec2 of i32 masked BVec2,
        UVec2 uvec2 of u32 masked BVec2;
    3 (x y z): Vec3 vec3 of f32 masked BVec3, Vec3A vec3a of f32, DVec3 dvec3 of f64 masked BVec3,
        IVec3 ivec3 of i32 masked BVec3, UVec3 uvec3 of u32 masked BVec3;
    4 (x y z w): Vec4 vec4 of f32, DVec4 dvec4 of f64 masked BVec4, IVec4 ivec4 of i32 masked BVec4,
        UVec4 uvec4 of u32 masked BVec4;
}

impl Mask for BVec2 {}
impl Mask for BVec3 {}
impl Mask for BVec4 {}

macro_rules! lanes {
    ($($lane:ident: $two:ident $three:ident $four:ident;)*) => {$(
        impl Lane for $lane {
            type Two = $two;
            type Three = $three;
            type Four = $four;
        }
    )*};
}
lanes!(f32: Vec2 Vec3 Vec4; f64: DVec2 DVec3 DVec4; i32: IVec2 IVec3 IVec4; u32: UVec2 UVec3 UVec4;);

macro_rules! reals {
    ($($real:ident: $quaternion:ident $function:ident, $($matrix:ident $len:literal),*;)*) => {$(
        impl Real for $real {
            type Quaternion = $quaternion;
        }
        impl Quaternion for $quaternion {
            type Number = $real;
        }
        plain!([] $quaternion $(, [] $matrix)*);
        constructor!($quaternion $function $real (x y z w));
        $(
            impl Matrix for $matrix {
                type Number = $real;
            }
            impl Dimensions<$len> for $matrix {}
        )*
    )*};
}
reals!(f32: Quat quat, Mat2 2, Mat3 3, Mat4 4; f64: DQuat dquat, DMat2 2, DMat3 3, DMat4 4;);

//! The methods of vectors and of their masks.

use cl_macros::builtin;
use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};

use super::operators::{add, scaled, sub};
use super::types::{Dimensions, Lane, Mask, Masked, Parts, Vector, from_array};
use crate::{Float, Num};

#[builtin]
fn each<P: Parts, Q: Parts, F: Fn(P::Part) -> Q::Part>(value: P, change: F) -> Q {
    Q::from_parts(|at| change(*value.part(at)))
}

#[builtin]
fn pairwise<P: Parts, Q: Parts, F: Fn(P::Part, P::Part) -> Q::Part>(left: P, right: P, combine: F) -> Q {
    Q::from_parts(|at| combine(*left.part(at), *right.part(at)))
}

/// From the first part to the last.
#[builtin]
fn folded<P: Parts, F: Fn(P::Part, P::Part) -> P::Part>(value: P, combine: F) -> P::Part {
    (1..P::LEN).fold(*value.part(0), |total, at| combine(total, *value.part(at)))
}

#[builtin]
pub fn dot<P: Parts<Part: Num>>(left: P, right: P) -> P::Part {
    folded(pairwise::<P, P, _>(left, right, |a, b| a * b), |a, b| a + b)
}

#[builtin]
pub fn length<P: Parts<Part: Float>>(value: P) -> P::Part {
    dot(value, value).sqrt()
}

#[builtin]
pub fn divided<P: Parts<Part: Num>>(value: P, divisor: P::Part) -> P {
    each(value, |part| part / divisor)
}

/// Its first parts as another type, with `rest` for those that it lacks.
#[builtin]
pub fn resized<P: Parts, Q: Parts<Part = P::Part>>(value: P, rest: P::Part) -> Q {
    Q::from_parts(|at| if at < P::LEN { *value.part(at) } else { rest })
}

#[builtin]
pub fn cross<V: Vector>(left: V, right: V) -> V {
    V::from_parts(|at| {
        let (next, last) = ((at + 1) % 3, (at + 2) % 3);
        *left.part(next) * *right.part(last) - *right.part(next) * *left.part(last)
    })
}

#[builtin]
fn converted<V: Vector, W: Vector>(vector: V) -> W {
    each(vector, |lane| lane.cast())
}

#[builtin(extension)]
impl<T: Lane, V: Vector<Part = T>> VectorMethods for V {
    fn splat(value: T) -> V {
        V::from_parts(|_| value)
    }

    fn from_slice(lanes: &[T]) -> V {
        V::from_parts(|at| lanes[at])
    }

    fn write_to_slice(self, lanes: &mut [T]) {
        for at in 0..V::LEN {
            lanes[at] = *self.part(at);
        }
    }

    fn map<F: Fn(T) -> T>(self, change: F) -> V {
        each(self, change)
    }

    fn with_x(self, x: T) -> V {
        V::from_parts(|at| if at == 0 { x } else { *self.part(at) })
    }

    fn with_y(self, y: T) -> V {
        V::from_parts(|at| if at == 1 { y } else { *self.part(at) })
    }

    fn with_z(self, z: T) -> V {
        V::from_parts(|at| if at == 2 { z } else { *self.part(at) })
    }

    fn xy(self) -> T::Two {
        resized(self, T::ZERO)
    }

    fn yx(self) -> T::Two {
        from_array([*self.part(1), *self.part(0)])
    }

    fn xz(self) -> T::Two {
        from_array([*self.part(0), *self.part(2)])
    }

    fn yz(self) -> T::Two {
        from_array([*self.part(1), *self.part(2)])
    }

    fn dot(self, other: V) -> T {
        dot(self, other)
    }

    fn length_squared(self) -> T {
        dot(self, self)
    }

    fn distance_squared(self, other: V) -> T {
        sub::<V, V, V>(self, other).length_squared()
    }

    fn min(self, other: V) -> V {
        pairwise(self, other, |a, b| if a < b { a } else { b })
    }

    fn max(self, other: V) -> V {
        pairwise(self, other, |a, b| if a > b { a } else { b })
    }

    fn clamp(self, min: V, max: V) -> V {
        self.max(min).min(max)
    }

    fn min_element(self) -> T {
        folded(self, |a, b| if a < b { a } else { b })
    }

    fn max_element(self) -> T {
        folded(self, |a, b| if a > b { a } else { b })
    }

    fn element_sum(self) -> T {
        folded(self, |a, b| a + b)
    }

    fn element_product(self) -> T {
        folded(self, |a, b| a * b)
    }

    /// Adding to 0 turns a float's -0 into 0.
    fn abs(self) -> V {
        each(self, |lane| if lane < T::ZERO { T::ZERO - lane } else { T::ZERO + lane })
    }
}

macro_rules! lane_by_lane {
    ($($unary:ident)*; $($binary:ident)*; $($other:tt)*) => {
        #[builtin(extension)]
        impl<T: Lane + Float, V: Vector<Part = T>> FloatVectorMethods for V {
            $(fn $unary(self) -> V { each(self, |lane| lane.$unary()) })*
            $(fn $binary(self, other: V) -> V { pairwise(self, other, |a, b| a.$binary(b)) })*
            $($other)*
        }
    };
}

lane_by_lane! {
    signum floor ceil round trunc fract recip sqrt exp exp2 ln log2 sin cos;
    copysign div_euclid rem_euclid;

    fn fract_gl(self) -> V {
        each(self, |lane| lane - lane.floor())
    }

    fn powf(self, exponent: T) -> V {
        each(self, |lane| lane.powf(exponent))
    }

    fn mul_add(self, factor: V, term: V) -> V {
        V::from_parts(|at| (*self.part(at)).mul_add(*factor.part(at), *term.part(at)))
    }

    fn is_finite(self) -> bool {
        (0..V::LEN).all(|at| (*self.part(at)).is_finite())
    }

    fn is_nan(self) -> bool {
        (0..V::LEN).any(|at| (*self.part(at)).is_nan())
    }

    fn abs_diff_eq(self, other: V, tolerance: T) -> bool {
        (0..V::LEN).all(|at| (*self.part(at) - *other.part(at)).abs() <= tolerance)
    }

    fn length(self) -> T {
        length(self)
    }

    fn length_recip(self) -> T {
        length(self).recip()
    }

    fn distance(self, other: V) -> T {
        length::<V>(sub(self, other))
    }

    fn normalize(self) -> V {
        scaled(self, self.length_recip())
    }

    fn try_normalize(self) -> Option<V> {
        let factor = self.length_recip();
        (factor.is_finite() && factor > T::ZERO).then_some(scaled(self, factor))
    }

    fn normalize_or(self, fallback: V) -> V {
        self.try_normalize().unwrap_or(fallback)
    }

    fn normalize_or_zero(self) -> V {
        self.normalize_or(V::splat(T::ZERO))
    }

    fn is_normalized(self) -> bool {
        (dot(self, self) - T::ONE).abs() <= 2u8.cast::<T>() / 10000u16.cast::<T>()
    }

    fn project_onto(self, other: V) -> V {
        scaled(other, dot(self, other) / dot(other, other))
    }

    fn reject_from(self, other: V) -> V {
        sub(self, self.project_onto(other))
    }

    fn lerp(self, other: V, share: T) -> V {
        add(scaled(self, T::ONE - share), scaled(other, share))
    }

    fn midpoint(self, other: V) -> V {
        pairwise(self, other, |a, b| (a + b) / (T::ONE + T::ONE))
    }

    fn clamp_length_max(self, max: T) -> V {
        if dot(self, self) > max * max { scaled(divided(self, length(self)), max) } else { self }
    }

    fn clamp_length_min(self, min: T) -> V {
        if dot(self, self) < min * min { scaled(divided(self, length(self)), min) } else { self }
    }

    fn clamp_length(self, min: T, max: T) -> V {
        if dot(self, self) < min * min { self.clamp_length_min(min) } else { self.clamp_length_max(max) }
    }

    fn reflect(self, normal: V) -> V {
        sub(self, scaled(normal, (T::ONE + T::ONE) * dot(self, normal)))
    }

    fn refract(self, normal: V, ratio: T) -> V {
        let incident = dot(normal, self);
        let squared = T::ONE - ratio * ratio * (T::ONE - incident * incident);
        let bent = sub(scaled(self, ratio), scaled(normal, ratio * incident + squared.sqrt()));
        if squared >= T::ZERO { bent } else { V::splat(T::ZERO) }
    }
}

/// The methods whose signatures depend on the number of lanes.
macro_rules! dimensions {
    ($($name:ident $len:literal ($($lane:ident)*) [$($cast:ident $target:ty),*] { $($other:tt)* })*) => {$(
        #[builtin(extension)]
        impl<T: Lane, V: Vector<Part = T> + Dimensions<$len>> $name for V {
            fn new($($lane: T),*) -> V {
                from_array([$($lane),*])
            }

            fn from_array(lanes: [T; $len]) -> V {
                from_array(lanes)
            }

            fn to_array(&self) -> [T; $len] {
                crate::lang::array::from_fn(|at| *(*self).part(at))
            }

            $(fn $cast(self) -> $target { converted(self) })*
            $($other)*
        }
    )*};
}

dimensions! {
    Vector2Methods 2 (x y) [as_vec2 Vec2, as_dvec2 DVec2, as_ivec2 IVec2, as_uvec2 UVec2] {
        fn extend(self, z: T) -> T::Three {
            resized(self, z)
        }

        fn perp(self) -> V {
            from_array([*self.part(1) * (T::ZERO - T::ONE), *self.part(0)])
        }

        fn perp_dot(self, other: V) -> T {
            *self.part(0) * *other.part(1) - *self.part(1) * *other.part(0)
        }

        fn rotate(self, other: V) -> V {
            let ([cos, sin], [x, y]) = (self.to_array(), other.to_array());
            from_array([cos * x - sin * y, sin * x + cos * y])
        }
    }
    Vector3Methods 3 (x y z) [as_vec3 Vec3, as_vec3a Vec3A, as_dvec3 DVec3, as_ivec3 IVec3, as_uvec3 UVec3] {
        fn extend(self, w: T) -> T::Four {
            resized(self, w)
        }

        fn truncate(self) -> T::Two {
            resized(self, T::ZERO)
        }

        fn cross(self, other: V) -> V {
            cross(self, other)
        }
    }
    Vector4Methods 4 (x y z w) [as_vec4 Vec4, as_dvec4 DVec4, as_ivec4 IVec4, as_uvec4 UVec4] {
        fn truncate(self) -> T::Three {
            resized(self, T::ZERO)
        }

        fn xyz(self) -> T::Three {
            resized(self, T::ZERO)
        }

        fn with_w(self, w: T) -> V {
            V::from_parts(|at| if at == 3 { w } else { *self.part(at) })
        }
    }
}

#[builtin(extension)]
impl<T: Lane + Float, V: Vector<Part = T> + Dimensions<2>> FloatVector2Methods for V {
    fn from_angle(angle: T) -> V {
        from_array([angle.cos(), angle.sin()])
    }

    fn to_angle(self) -> T {
        (*self.part(1)).atan2(*self.part(0))
    }
}

macro_rules! comparisons {
    ($($name:ident $symbol:tt)*) => {
        #[builtin(extension)]
        impl<V: Masked> MaskedMethods for V {
            $(fn $name(self, other: V) -> V::Mask { pairwise(self, other, |a, b| a $symbol b) })*

            fn select(mask: V::Mask, chosen: V, other: V) -> V {
                V::from_parts(|at| if *mask.part(at) { *chosen.part(at) } else { *other.part(at) })
            }
        }
    };
}
comparisons!(cmpeq == cmpne != cmplt < cmple <= cmpgt > cmpge >=);

#[builtin(extension)]
impl<M: Mask> MaskMethods for M {
    fn any(self) -> bool {
        folded(self, |a, b| a | b)
    }

    fn all(self) -> bool {
        folded(self, |a, b| a & b)
    }
}

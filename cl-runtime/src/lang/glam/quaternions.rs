//! The methods of quaternions.

use cl_macros::builtin;

use super::operators::{add, negated, scaled};
use super::types::{Lane, Quaternion, Real, Vector, from_array};
use super::vectors::{cross, divided, dot, length, resized};
use crate::lang::array::from_fn;

#[builtin]
pub fn components<Q: Quaternion>(rotation: Q) -> [Q::Number; 4] {
    from_fn(|at| *rotation.part(at))
}

/// The rotation by `right`, and then by `left`.
#[builtin]
pub fn composed<Q: Quaternion>(left: Q, right: Q) -> Q {
    let ([i, j, k, real], [x, y, z, w]) = (components(left), components(right));
    from_array([
        real * x + i * w + j * z - k * y,
        real * y - i * z + j * w + k * x,
        real * z + i * y - j * x + k * w,
        real * w - i * x - j * y - k * z,
    ])
}

#[builtin]
pub fn rotated<Q: Quaternion, V: Vector<Part = Q::Number>>(rotation: Q, point: V) -> V {
    let (axis, real): (V, _) = (resized(rotation, *rotation.part(3)), *rotation.part(3));
    let (kept, along) = (scaled(point, real * real - dot(axis, axis)), dot(point, axis));
    add(add::<V, V, V>(kept, scaled(axis, along + along)), scaled(cross(axis, point), real + real))
}

#[builtin]
fn about<T: Real, Q: Quaternion<Number = T>>(axis: T::Three, angle: T) -> Q {
    let (sin, cos) = (angle / (T::ONE + T::ONE)).sin_cos();
    resized(scaled(axis, sin), cos)
}

#[builtin]
fn about_axis<T: Real, Q: Quaternion<Number = T>>(axis: usize, angle: T) -> Q {
    let (sin, cos) = (angle / (T::ONE + T::ONE)).sin_cos();
    Q::from_parts(|at| {
        if at == 3 {
            cos
        } else if at == axis {
            sin
        } else {
            T::ZERO
        }
    })
}

#[builtin(extension)]
impl<T: Real, Q: Quaternion<Number = T>> QuaternionMethods for Q {
    fn from_xyzw(x: T, y: T, z: T, w: T) -> Q {
        from_array([x, y, z, w])
    }

    fn from_array(components: [T; 4]) -> Q {
        from_array(components)
    }

    fn to_array(&self) -> [T; 4] {
        components(*self)
    }

    fn xyz(self) -> <T as Lane>::Three {
        resized(self, T::ZERO)
    }

    fn from_axis_angle(axis: <T as Lane>::Three, angle: T) -> Q {
        about(axis, angle)
    }

    fn from_scaled_axis(axis: <T as Lane>::Three) -> Q {
        let angle = length(axis);
        if angle == T::ZERO { about_axis(0, T::ZERO) } else { about(divided(axis, angle), angle) }
    }

    fn from_rotation_x(angle: T) -> Q {
        about_axis(0, angle)
    }

    fn from_rotation_y(angle: T) -> Q {
        about_axis(1, angle)
    }

    fn from_rotation_z(angle: T) -> Q {
        about_axis(2, angle)
    }

    fn conjugate(self) -> Q {
        Q::from_parts(|at| if at == 3 { *self.part(at) } else { -*self.part(at) })
    }

    fn inverse(self) -> Q {
        self.conjugate()
    }

    fn dot(self, other: Q) -> T {
        dot(self, other)
    }

    fn length(self) -> T {
        length(self)
    }

    fn length_squared(self) -> T {
        dot(self, self)
    }

    fn normalize(self) -> Q {
        scaled(self, length(self).recip())
    }

    fn mul_quat(self, other: Q) -> Q {
        composed(self, other)
    }

    fn mul_vec3(self, point: <T as Lane>::Three) -> <T as Lane>::Three {
        rotated(self, point)
    }

    fn lerp(self, end: Q, share: T) -> Q {
        let nearer = if dot(self, end) >= T::ZERO { end } else { negated(end) };
        add::<Q, Q, Q>(scaled(self, T::ONE - share), scaled(nearer, share)).normalize()
    }

    fn slerp(self, end: Q, share: T) -> Q {
        let (cos, nearer) = (dot(self, end).abs(), if dot(self, end) < T::ZERO { negated(end) } else { end });
        if cos > T::ONE - T::EPSILON {
            return self.lerp(end, share);
        }
        let angle = cos.acos();
        let (from, to) = (scaled(self, (angle * (T::ONE - share)).sin()), scaled(nearer, (angle * share).sin()));
        scaled(add(from, to), angle.sin().recip())
    }
}

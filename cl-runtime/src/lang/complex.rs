//! `num_complex::Complex`. Each formula rounds in the order that the host's does, so the results have the same bits.

use std::mem::offset_of;

use cl_macros::builtin;
use num_complex::Complex;

use super::{ClType, Float, Num, mirror};
use crate::compiler::ir::{Field, Type};

// SAFETY: the size and the offsets are rustc's.
unsafe impl<T: Num> ClType for Complex<T> {
    const TYPE: &'static Type = &Type::structure(
        "Complex",
        size_of::<Self>(),
        const {
            &[
                Field { name: "re", ty: T::TYPE, offset: offset_of!(Self, re) },
                Field { name: "im", ty: T::TYPE, offset: offset_of!(Self, im) },
            ]
        },
    );
}

super::element::plain!([T: Num] Complex<T>);

#[builtin]
fn complex<T: Num>(re: T, im: T) -> Complex<T> {
    Complex { re, im }
}

#[builtin]
fn squared_norm<T: Num>(z: Complex<T>) -> T {
    z.re * z.re + z.im * z.im
}

/// An operator whose operands may each be a value or a reference. The body gets values.
macro_rules! operator {
    ($name:ident $method:ident ($a:ident: $left:ty, $b:ident: $right:ty) $body:block) => {
        operator!(@one [] $name $method ($a, $left, $b, $right) $body);
        operator!(@one ['a,] $name $method (&$a, &'a $left, $b, $right) $body);
        operator!(@one ['b,] $name $method ($a, $left, &$b, &'b $right) $body);
        operator!(@one ['a, 'b,] $name $method (&$a, &'a $left, &$b, &'b $right) $body);
    };
    (@one [$($lifetimes:tt)*] $name:ident $method:ident ($a:pat, $left:ty, $b:pat, $right:ty) $body:block) => {
        #[builtin]
        impl<$($lifetimes)* T: Num> $name<$right> for $left {
            fn $method(self, other: $right) -> Complex<T> {
                let ($a, $b) = (self, other);
                $body
            }
        }
    };
}

/// The same with a complex number on the left, and its assigning form.
macro_rules! assigning {
    ($($name:ident $method:ident $update:ident $update_method:ident ($a:ident, $b:ident: $right:ty) $body:block)*) => {$(
        operator!($name $method ($a: Complex<T>, $b: $right) $body);
        update!([] $update $update_method ($a, $b, $right) $body);
        update!(['b,] $update $update_method ($a, &$b, &'b $right) $body);
    )*};
}

macro_rules! update {
    ([$($lifetimes:tt)*] $name:ident $method:ident ($a:ident, $b:pat, $right:ty) $body:block) => {
        #[builtin]
        impl<$($lifetimes)* T: Num> $name<$right> for Complex<T> {
            fn $method(&mut self, other: $right) {
                let ($a, $b) = (*self, other);
                *self = $body;
            }
        }
    };
}

assigning! {
    Add add AddAssign add_assign (a, b: Complex<T>) { complex(a.re + b.re, a.im + b.im) }
    Sub sub SubAssign sub_assign (a, b: Complex<T>) { complex(a.re - b.re, a.im - b.im) }
    Mul mul MulAssign mul_assign (a, b: Complex<T>) { complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re) }
    Div div DivAssign div_assign (a, b: Complex<T>) {
        let divisor = squared_norm(b);
        complex((a.re * b.re + a.im * b.im) / divisor, (a.im * b.re - a.re * b.im) / divisor)
    }
    Add add AddAssign add_assign (z, x: T) { complex(z.re + x, z.im) }
    Sub sub SubAssign sub_assign (z, x: T) { complex(z.re - x, z.im) }
    Mul mul MulAssign mul_assign (z, x: T) { complex(z.re * x, z.im * x) }
    Div div DivAssign div_assign (z, x: T) { complex(z.re / x, z.im / x) }
}

operator!(Add add (x: T, z: Complex<T>) { complex(x + z.re, z.im) });
operator!(Sub sub (x: T, z: Complex<T>) { complex(x - z.re, T::ZERO - z.im) });
operator!(Mul mul (x: T, z: Complex<T>) { complex(x * z.re, x * z.im) });
operator!(Div div (x: T, z: Complex<T>) { complex(x * z.re / squared_norm(z), T::ZERO - x * z.im / squared_norm(z)) });

#[builtin]
impl<T: Float> Neg for Complex<T> {
    fn neg(self) -> Self {
        complex(-self.re, -self.im)
    }
}

#[builtin]
impl<'a, T: Float> Neg for &'a Complex<T> {
    fn neg(self) -> Complex<T> {
        complex(-self.re, -self.im)
    }
}

#[builtin]
impl<T: Num> PartialEq for Complex<T> {
    fn eq(&self, other: &Self) -> bool {
        self.re == other.re && self.im == other.im
    }
}

#[builtin]
impl<T: Num> mirror::Default for Complex<T> {
    fn default() -> Self {
        complex(T::ZERO, T::ZERO)
    }
}

#[builtin]
impl<T: Num> mirror::From<T> for Complex<T> {
    fn from(re: T) -> Self {
        complex(re, T::ZERO)
    }
}

#[builtin]
impl<T: Num> mirror::Sum<Complex<T>> for Complex<T> {
    fn sum<I: Iterator<Item = Complex<T>>>(items: I) -> Self {
        items.fold(complex(T::ZERO, T::ZERO), |sum, z| complex(sum.re + z.re, sum.im + z.im))
    }
}

#[builtin]
impl<'a, T: Num> mirror::Sum<&'a Complex<T>> for Complex<T> {
    fn sum<I: Iterator<Item = &'a Complex<T>>>(items: I) -> Self {
        items.copied().sum()
    }
}

#[builtin(extension)]
impl<T: Num> ComplexMethods for Complex<T> {
    fn new(re: T, im: T) -> Self {
        complex(re, im)
    }

    fn i() -> Self {
        complex(T::ZERO, T::ONE)
    }

    fn norm_sqr(&self) -> T {
        squared_norm(*self)
    }

    fn scale(&self, factor: T) -> Self {
        complex(self.re * factor, self.im * factor)
    }

    fn unscale(&self, divisor: T) -> Self {
        complex(self.re / divisor, self.im / divisor)
    }
}

#[builtin(extension)]
impl<T: Float> ComplexFloatMethods for Complex<T> {
    fn conj(&self) -> Self {
        complex(self.re, -self.im)
    }

    fn inv(&self) -> Self {
        complex(self.re, -self.im).unscale(squared_norm(*self))
    }

    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn cis(angle: T) -> Self {
        complex(angle.cos(), angle.sin())
    }

    fn from_polar(radius: T, angle: T) -> Self {
        complex(radius * angle.cos(), radius * angle.sin())
    }

    fn exp(self) -> Self {
        // Where the polar form would give a NaN, C's rules for infinities hold.
        let (vanishes, explodes) =
            (self.re.is_infinite() && self.re < T::ZERO, self.re.is_infinite() && self.re > T::ZERO);
        if self.im == T::ZERO && (explodes || self.re.is_nan()) {
            self
        } else if !self.im.is_finite() && vanishes {
            complex(T::ZERO, T::ZERO)
        } else if !self.im.is_finite() && explodes {
            complex(self.re, self.im * T::ZERO)
        } else {
            Complex::<T>::from_polar(self.re.exp(), self.im)
        }
    }

    fn ln(self) -> Self {
        complex(self.norm().ln(), self.arg())
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }
}

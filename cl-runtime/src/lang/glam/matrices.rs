//! The methods of square matrices.

use cl_macros::builtin;

use super::operators::{add, matrix_difference, matrix_sum, scaled, scaled_matrix};
use super::quaternions::components;
use super::types::{Dimensions, Lane, Matrix, Parts, Real, from_array};
use super::vectors::{divided, resized};

#[builtin]
fn entry<M: Matrix>(matrix: M, col: usize, row: usize) -> M::Number {
    *(*matrix.part(col)).part(row)
}

/// `make` takes a column and a row.
#[builtin]
fn from_entries<M: Matrix, F: Fn(usize, usize) -> M::Number>(make: F) -> M {
    M::from_parts(|col| M::Part::from_parts(|row| make(col, row)))
}

#[builtin]
fn of_identity<T: Lane>(col: usize, row: usize) -> T {
    if col == row { T::ONE } else { T::ZERO }
}

/// The first `cols` columns, each times its lane of `factors`, added in order.
#[builtin]
fn combined<M: Matrix, V: Parts<Part = M::Number>>(matrix: M, factors: V, cols: usize) -> M::Part {
    let first = scaled(*matrix.part(0), *factors.part(0));
    (1..cols).fold(first, |sum, at| add(sum, scaled(*matrix.part(at), *factors.part(at))))
}

#[builtin]
pub fn transformed<M: Matrix>(matrix: M, vector: M::Part) -> M::Part {
    combined(matrix, vector, M::LEN)
}

/// A point has one lane fewer, which counts as 1.
#[builtin]
fn moved<M: Matrix, V: Parts<Part = M::Number>>(matrix: M, point: V) -> M::Part {
    add(combined(matrix, point, V::LEN), *matrix.part(V::LEN))
}

#[builtin]
pub fn product<M: Matrix>(left: M, right: M) -> M {
    M::from_parts(|at| transformed(left, *right.part(at)))
}

/// The signed determinant of what is left without a column and a row.
#[builtin]
fn cofactor<M: Matrix>(matrix: M, col: usize, row: usize) -> M::Number {
    let left = |x: usize, y: usize| entry(matrix, x + (x >= col) as usize, y + (y >= row) as usize);
    let square = |x: usize, next: usize, y: usize| left(x, y) * left(next, y + 1) - left(next, y) * left(x, y + 1);
    let minor = match M::LEN {
        2 => left(0, 0),
        3 => square(0, 1, 0),
        _ => left(0, 0) * square(1, 2, 1) - left(1, 0) * square(0, 2, 1) + left(2, 0) * square(0, 1, 1),
    };
    if (col + row) % 2 == 0 { minor } else { -minor }
}

/// A turn about one of three axes. In two dimensions that is axis 2.
#[builtin]
fn rotation<T: Real, M: Matrix<Number = T>>(axis: usize, angle: T) -> M {
    let ((sin, cos), from, to) = (angle.sin_cos(), (axis + 1) % 3, (axis + 2) % 3);
    from_entries(|col, row| match (col == from, col == to, row == from, row == to) {
        (true, _, true, _) | (_, true, _, true) => cos,
        (true, _, _, true) => sin,
        (_, true, true, _) => -sin,
        _ => of_identity(col, row),
    })
}

#[builtin]
fn of_quaternion<T: Real, M: Matrix<Number = T>>(turn: T::Quaternion) -> M {
    let parts = components(turn);
    let twice = |first: usize, second: usize| parts[first] * (parts[second] + parts[second]);
    from_entries(|col, row| {
        let (next, last) = ((col + 1) % 3, (col + 2) % 3);
        if col == 3 || row == 3 {
            of_identity(col, row)
        } else if row == col {
            T::ONE - (twice(next, next) + twice(last, last))
        } else if row == next {
            twice(col, row) + twice(3, last)
        } else {
            twice(col, row) - twice(3, next)
        }
    })
}

#[builtin]
fn of_axis_and_angle<T: Real, M: Matrix<Number = T>>(axis: T::Three, angle: T) -> M {
    let (sin, cos) = angle.sin_cos();
    from_entries(|col, row| {
        let (next, last) = ((col + 1) % 3, (col + 2) % 3);
        let outer = *axis.part(col) * *axis.part(row) * (T::ONE - cos);
        if col == 3 || row == 3 {
            of_identity(col, row)
        } else if row == col {
            outer + cos
        } else if row == next {
            outer + *axis.part(last) * sin
        } else {
            outer - *axis.part(next) * sin
        }
    })
}

#[builtin]
fn diagonal<M: Matrix>(entries: M::Part) -> M {
    from_entries(|col, row| if col == row { *entries.part(col) } else { of_identity(col, row) })
}

#[builtin]
fn translation<M: Matrix, V: Parts<Part = M::Number>>(offset: V) -> M {
    from_entries(|col, row| if col == V::LEN && row < col { *offset.part(row) } else { of_identity(col, row) })
}

#[builtin(extension)]
impl<T: Real, M: Matrix<Number = T>> MatrixMethods for M {
    fn from_diagonal(entries: M::Part) -> M {
        diagonal(entries)
    }

    fn col(&self, index: usize) -> M::Part {
        assert!(index < M::LEN, "index out of bounds");
        *(*self).part(index)
    }

    fn row(&self, index: usize) -> M::Part {
        self.transpose().col(index)
    }

    fn transpose(&self) -> M {
        from_entries(|col, row| entry(*self, row, col))
    }

    fn determinant(&self) -> T {
        let term = |row: usize| entry(*self, 0, row) * cofactor(*self, 0, row);
        (1..M::LEN).fold(term(0), |sum, row| sum + term(row))
    }

    fn inverse(&self) -> M {
        scaled_matrix(from_entries(|col, row| cofactor(*self, row, col)), self.determinant().recip())
    }

    fn mul_scalar(&self, factor: T) -> M {
        scaled_matrix(*self, factor)
    }
}

/// The methods whose names or signatures depend on the size.
macro_rules! dimensions {
    ($($name:ident $len:literal ($($col:ident)*) $on_vector:ident $mul:ident $add:ident $sub:ident { $($other:tt)* })*) => {$(
        #[builtin(extension)]
        impl<T: Real, M: Matrix<Number = T> + Dimensions<$len>> $name for M {
            fn from_cols($($col: M::Part),*) -> M {
                from_array([$($col),*])
            }

            fn from_cols_array(entries: &[T; $len * $len]) -> M {
                from_entries(|col, row| entries[col * $len + row])
            }

            fn to_cols_array(&self) -> [T; $len * $len] {
                crate::lang::array::from_fn(|at| entry(*self, at / $len, at % $len))
            }

            fn $on_vector(&self, vector: M::Part) -> M::Part {
                transformed(*self, vector)
            }

            fn $mul(&self, other: &M) -> M {
                product(*self, *other)
            }

            fn $add(&self, other: &M) -> M {
                matrix_sum(*self, *other)
            }

            fn $sub(&self, other: &M) -> M {
                matrix_difference(*self, *other)
            }

            $($other)*
        }
    )*};
}

/// The same, for the two sizes that turn three dimensions.
macro_rules! spatial {
    ($($name:ident $len:literal $cols:tt $on_vector:ident $mul:ident $add:ident $sub:ident { $($other:tt)* })*) => {
        dimensions! {$(
            $name $len $cols $on_vector $mul $add $sub {
                fn from_quat(turn: T::Quaternion) -> M { of_quaternion(turn) }
                fn from_axis_angle(axis: <T as Lane>::Three, angle: T) -> M { of_axis_and_angle(axis, angle) }
                fn from_rotation_x(angle: T) -> M { rotation(0, angle) }
                fn from_rotation_y(angle: T) -> M { rotation(1, angle) }
                fn from_rotation_z(angle: T) -> M { rotation(2, angle) }
                $($other)*
            }
        )*}
    };
}

dimensions! {
    Matrix2Methods 2 (x y) mul_vec2 mul_mat2 add_mat2 sub_mat2 {
        fn from_angle(angle: T) -> M {
            rotation(2, angle)
        }
    }
}

spatial! {
    Matrix3Methods 3 (x y z) mul_vec3 mul_mat3 add_mat3 sub_mat3 {
        fn from_angle(angle: T) -> M {
            rotation(2, angle)
        }

        fn from_translation(offset: <T as Lane>::Two) -> M {
            translation(offset)
        }

        fn from_scale(factors: <T as Lane>::Two) -> M {
            diagonal(resized(factors, T::ONE))
        }

        fn transform_point2(&self, point: <T as Lane>::Two) -> <T as Lane>::Two {
            resized(moved(*self, point), T::ZERO)
        }

        fn transform_vector2(&self, vector: <T as Lane>::Two) -> <T as Lane>::Two {
            resized(combined(*self, vector, 2), T::ZERO)
        }
    }
    Matrix4Methods 4 (x y z w) mul_vec4 mul_mat4 add_mat4 sub_mat4 {
        fn from_translation(offset: <T as Lane>::Three) -> M {
            translation(offset)
        }

        fn from_scale(factors: <T as Lane>::Three) -> M {
            diagonal(resized(factors, T::ONE))
        }

        fn from_rotation_translation(turn: T::Quaternion, offset: <T as Lane>::Three) -> M {
            let turned: M = of_quaternion(turn);
            M::from_parts(|col| if col == 3 { resized(offset, T::ONE) } else { *turned.part(col) })
        }

        fn transform_point3(&self, point: <T as Lane>::Three) -> <T as Lane>::Three {
            resized(moved(*self, point), T::ZERO)
        }

        fn transform_vector3(&self, vector: <T as Lane>::Three) -> <T as Lane>::Three {
            resized(combined(*self, vector, 3), T::ZERO)
        }

        fn project_point3(&self, point: <T as Lane>::Three) -> <T as Lane>::Three {
            let projected = moved(*self, point);
            resized(divided(projected, *projected.part(3)), T::ZERO)
        }
    }
}

//! The dense product that we and the peers share, with its check against f64.

use std::{fmt, thread};

use fastrand::Rng;

use crate::data::{Real, random, relative_error};

/// `count` products, back to back, of row-major matrices with no gaps: C is `m` x `n`.
#[derive(Clone, Copy)]
pub struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub count: usize,
    /// Whether A and B are stored as their transposes.
    pub transposed: [bool; 2],
}

impl Shape {
    pub const fn new(m: usize, n: usize, k: usize) -> Self {
        Self { m, n, k, count: 1, transposed: [false; 2] }
    }

    pub const fn cube(size: usize) -> Self {
        Self::new(size, size, size)
    }

    /// The rows and columns of A, B and C as they are stored.
    pub fn stored(self) -> [(usize, usize); 3] {
        let flip = |transposed, rows, cols| if transposed { (cols, rows) } else { (rows, cols) };
        [flip(self.transposed[0], self.m, self.k), flip(self.transposed[1], self.k, self.n), (self.m, self.n)]
    }

    /// The elements of all A, all B and all C.
    pub fn lens(self) -> [usize; 3] {
        self.stored().map(|(rows, cols)| self.count * rows * cols)
    }

    pub fn flops(self) -> usize {
        2 * self.count * self.m * self.n * self.k
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { m, n, k, count, transposed } = *self;
        if count > 1 {
            write!(f, "{count} of ")?;
        }
        if m == n && n == k { write!(f, "{m} cubed") } else { write!(f, "{m} x {n}, k = {k}") }?;
        ["A", "B"]
            .iter()
            .zip(transposed)
            .filter(|(_, is)| *is)
            .try_for_each(|(name, _)| write!(f, ", {name} transposed"))
    }
}

/// C = A B.
pub struct Product<T> {
    pub shape: Shape,
    pub a: Vec<T>,
    pub b: Vec<T>,
    probe: Vec<f64>,
    reference: Vec<f64>,
}

impl<T: Real + Send + Sync> Product<T> {
    pub fn random(shape: Shape) -> Self {
        let [a, b] = thread::scope(|scope| {
            let makers = [0, 1].map(|i| scope.spawn(move || random(&mut Rng::with_seed(i as u64), shape.lens()[i])));
            makers.map(|maker| maker.join().expect("making numbers does not panic"))
        });
        Self::new(shape, a, b)
    }
}

impl<T: Real> Product<T> {
    /// Comparing C x with A (B x), for a random x, covers all of C in quadratic time.
    pub fn new(shape: Shape, a: Vec<T>, b: Vec<T>) -> Self {
        let probe = random(&mut Rng::with_seed(2), shape.n);
        let pairs = a.chunks(shape.m * shape.k).zip(b.chunks(shape.k * shape.n));
        let [a_transposed, b_transposed] = shape.transposed;
        let reference =
            pairs.flat_map(|(a, b)| times_vector(a, a_transposed, &times_vector(b, b_transposed, &probe))).collect();
        Self { shape, a, b, probe, reference }
    }

    pub fn error(&self, c: &[T]) -> f64 {
        relative_error(&times_vector(c, false, &self.probe), &self.reference)
    }
}

fn times_vector<T: Real>(matrix: &[T], transposed: bool, vector: &[f64]) -> Vec<f64> {
    if !transposed {
        return matrix.chunks(vector.len()).map(|row| dot(row, vector)).collect();
    }
    let mut sums = vec![0.0; matrix.len() / vector.len()];
    for (column, factor) in matrix.chunks(sums.len()).zip(vector) {
        sums.iter_mut().zip(column).for_each(|(sum, &element)| *sum += element.into() * factor);
    }
    sums
}

/// With several sums, so that it runs at the speed of memory.
fn dot<T: Real>(row: &[T], vector: &[f64]) -> f64 {
    let ((row, row_end), (vector, vector_end)) = (row.as_chunks::<8>(), vector.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (elements, factors) in row.iter().zip(vector) {
        sums = std::array::from_fn(|i| sums[i] + elements[i].into() * factors[i]);
    }
    sums.into_iter().chain(row_end.iter().zip(vector_end).map(|(&element, factor)| element.into() * factor)).sum()
}

//! Conjugate gradients with a diagonal preconditioner. On one device, an iteration never waits for the host.

use anyhow::{Result, ensure};
use cl_runtime::kernels::{self, HostCsr, Over};
use cl_runtime::prelude::*;
use cl_runtime::split::{Split, SplitBuffer, SplitCsr};

/// Iterations between two looks at the residual, each of which waits for the devices.
const ITERATIONS_PER_CHECK: usize = 25;

type Vector = SplitBuffer<f64>;

/// One number, with a copy on each device.
type Scalar = SplitBuffer<f64>;

pub struct Solver {
    a: SplitCsr<f64>,
    diagonal: Vector,
    b: Vector,
    x: Vector,
    /// The residual `b - A x`, and that over the diagonal.
    r: Vector,
    z: Vector,
    /// The direction of the next step, and `A` times it.
    p: Vector,
    ap: Vector,
    rz: Scalar,
    last_rz: Scalar,
    pap: Scalar,
    /// Becomes 1 if a direction shows that `A` is not positive definite.
    is_indefinite: SplitBuffer<u32>,
}

#[cl_kernel]
fn precondition(z: &mut f64, r: &f64, diagonal: &f64) {
    *z = *r / *diagonal;
}

/// An exact solution makes both numbers 0, and the iterations up to the next check must then change nothing.
#[cl_fn]
fn ratio(above: &[f64], below: &[f64]) -> f64 {
    if below[0] > 0.0 { above[0] / below[0] } else { 0.0 }
}

#[cl_kernel]
fn step(x: &mut f64, r: &mut f64, z: &mut f64, p: &f64, ap: &f64, diagonal: &f64, rz: &[f64], pap: &[f64]) {
    let alpha = ratio(rz, pap);
    *x += alpha * *p;
    *r -= alpha * *ap;
    *z = *r / *diagonal;
}

#[cl_kernel]
fn turn(p: &mut f64, z: &f64, rz: &[f64], last_rz: &[f64], pap: &[f64], is_indefinite: &mut [u32]) {
    *p = *z + ratio(rz, last_rz) * *p;
    if global_id(0) == 0 && pap[0] <= 0.0 && last_rz[0] > TINY {
        is_indefinite[0] = 1;
    }
}

/// Near the end of `f64`'s range, a product can be 0 though its factors are not.
const TINY: f64 = 1e-280;

fn dot(split: &Split, x: &Vector, y: &Vector, sum: &mut Scalar) -> Result<()> {
    split.launch(|q, i| kernels::dot.launch(q, &x[i], &y[i], &mut sum[i], Over::All))?;
    Ok(sum.sum_parts()?)
}

impl Solver {
    pub fn new(queues: &[Queue], matrix: &HostCsr<f64>, b: &[f64]) -> Result<Self> {
        let mut diagonal = Vec::new();
        for (row, right) in b.iter().enumerate() {
            let (cols, values) = matrix.row(row);
            let (i, value) = (row + 1, cols.iter().position(|&col| col as usize == row).map_or(0.0, |at| values[at]));
            ensure!(value > 0.0, "the matrix is not positive definite: the entry at ({i}, {i}) is {value}");
            ensure!(right.is_finite(), "element {i} of the right-hand side is {right}");
            diagonal.push(value);
        }
        let a = SplitCsr::new(queues, matrix)?;
        let rows = a.rows();
        Ok(Self {
            diagonal: rows.upload(&diagonal)?,
            b: rows.upload(b)?,
            x: rows.zeros()?,
            r: rows.zeros()?,
            z: rows.zeros()?,
            p: rows.zeros()?,
            ap: rows.zeros()?,
            rz: rows.replicate(&[0.0])?,
            last_rz: rows.replicate(&[0.0])?,
            pap: rows.replicate(&[0.0])?,
            is_indefinite: rows.replicate(&[0])?,
            a,
        })
    }

    pub fn matrix(&self) -> &SplitCsr<f64> {
        &self.a
    }

    pub fn solution(&self) -> Result<Vec<f64>> {
        Ok(self.x.gather()?)
    }

    /// Starts from `x = 0`, and gives the iterations done and the true relative residual. `progress` gets the same now
    /// and then, as estimated.
    pub fn solve(
        &mut self,
        tolerance: f64,
        limit: usize,
        mut progress: impl FnMut(usize, f64),
    ) -> Result<(usize, f64)> {
        self.x = self.a.rows().zeros()?;
        let (b_norm, mut iterations) = (self.norm(&self.b)?, 0);
        if b_norm == 0.0 {
            ensure!(self.b.gather()?.iter().all(|&b| b == 0.0), "the right-hand side underflows f64: scale it up");
            return Ok((0, 0.0));
        }
        // The residual that the iterations update drifts from the true one, so they go on until both are small.
        loop {
            self.restart()?;
            let mut residual = self.norm(&self.r)? / b_norm;
            if residual <= tolerance || iterations == limit {
                return Ok((iterations, residual));
            }
            while residual > tolerance && iterations < limit {
                let count = ITERATIONS_PER_CHECK.min(limit - iterations);
                (0..count).try_for_each(|_| self.iterate())?;
                iterations += count;
                ensure!(!self.is_indefinite.gather()?.contains(&1), "the matrix is not positive definite");
                residual = self.norm(&self.r)? / b_norm;
                progress(iterations, residual);
            }
        }
    }

    /// Computes the residual from `x`, and forgets the directions so far.
    fn restart(&mut self) -> Result<()> {
        let Self { a, diagonal, b, x, r, z, p, rz, .. } = self;
        a.rows().launch(|q, i| q.copy(&b[i], &mut r[i]))?;
        a.multiply(x, r, -1.0, 1.0)?;
        a.rows().launch(|q, i| precondition.launch(q, &mut z[i], &r[i], &diagonal[i]))?;
        a.rows().launch(|q, i| q.copy(&z[i], &mut p[i]))?;
        dot(a.rows(), r, z, rz)
    }

    fn iterate(&mut self) -> Result<()> {
        let Self { a, diagonal, x, r, z, p, ap, rz, last_rz, pap, is_indefinite, .. } = self;
        let rows = a.rows();
        a.multiply(p, ap, 1.0, 0.0)?;
        dot(rows, p, ap, pap)?;
        rows.launch(|q, i| {
            step.launch(q, &mut x[i], &mut r[i], &mut z[i], &p[i], &ap[i], &diagonal[i], &rz[i], &pap[i])
        })?;
        std::mem::swap(rz, last_rz);
        dot(rows, r, z, rz)?;
        Ok(rows.launch(|q, i| turn.launch(q, &mut p[i], &z[i], &rz[i], &last_rz[i], &pap[i], &mut is_indefinite[i]))?)
    }

    fn norm(&self, vector: &Vector) -> Result<f64> {
        let mut square = self.a.rows().replicate(&[0.0])?;
        dot(self.a.rows(), vector, vector, &mut square)?;
        let norm = square.gather()?[0].sqrt();
        ensure!(norm.is_finite(), "the numbers overflow f64: scale the system down");
        Ok(norm)
    }
}

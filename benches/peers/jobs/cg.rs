//! The `cg` example's solver on a Poisson problem, for a fixed number of iterations from x = 0.

#[allow(dead_code, reason = "the example uses the rest")]
#[path = "../../../examples/cg/problem.rs"]
mod problem;
#[allow(dead_code, reason = "the example uses the rest")]
#[path = "../../../examples/cg/solver.rs"]
mod solver;

use anyhow::{Result, ensure};
use cl_runtime::kernels::HostCsr;

use self::solver::Solver;
use super::Bench;
use crate::measure::{Absent, Case, Contender, Outcome, Target, Work};
use crate::peers::{Hardware, pytorch};

const CUPY: &str = "CuPy";

/// It runs in PyTorch's process, and so needs that too.
const SCRIPT: pytorch::Family = pytorch::Family(include_str!("cg.py"));

const ITERATIONS: usize = 100;

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let is_gpu = matches!(bench.hardware(), Hardware::Gpu(_));
    let side = if bench.quick {
        128
    } else if is_gpu {
        2048
    } else {
        512
    };
    let matrix = problem::poisson(side)?;
    let b = problem::row_sums(&matrix);
    let mut solver = Solver::new(std::slice::from_ref(&bench.queue), &matrix, &b)?;
    let solve = |solver: &mut Solver| -> Result<()> {
        let (iterations, _) = solver.solve(0.0, ITERATIONS, |_, _| ())?;
        ensure!(iterations == ITERATIONS, "it stopped after {iterations} iterations");
        Ok(())
    };
    solve(&mut solver)?;
    let error = error_of(&solver.solution()?, &matrix, &b);
    let ours = Contender::new("", error, move || solve(&mut solver), || Ok(bench.queue.finish()?));

    let cupy = match is_gpu {
        true => SCRIPT.start(bench.hardware(), "cg", &[side as usize, ITERATIONS]),
        false => Err(Absent("it needs an NVIDIA GPU".into()).into()),
    };
    let case = Case {
        name: format!("{ITERATIONS} iterations of conjugate gradients, f64, Poisson on {side} x {side}"),
        work: Work::Launch,
        tolerance: 1e-9,
        targets: bench.gpu_targets(&[(CUPY, Target::SpeedAtLeast(1.0))]),
    };
    Ok(vec![case.race(ours, vec![(CUPY, cupy)])?])
}

/// Conjugate gradients keep the residual at right angles to `x`, which a wrong step or direction would not.
fn error_of(x: &[f64], matrix: &HostCsr<f64>, b: &[f64]) -> f64 {
    let (mut x_r, mut x_ax) = (0.0, 0.0);
    for row in 0..matrix.rows() {
        let (cols, values) = matrix.row(row);
        let ax: f64 = cols.iter().zip(values).map(|(&col, value)| value * x[col as usize]).sum();
        x_r += x[row] * (b[row] - ax);
        x_ax += x[row] * ax;
    }
    (x_r / x_ax).abs()
}

//! Solves a sparse symmetric positive definite system by conjugate gradients, on one device or several.

mod problem;
mod solver;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cl_runtime::kernels::HostCsr;
use cl_runtime::prelude::*;
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};

use solver::Solver;

/// Solves A x = b in f64 by conjugate gradients, with A's diagonal as the preconditioner.
///
/// A must be symmetric and positive definite. The command fails unless |b - A x| / |b|, computed afresh from the last
/// x, is within the tolerance.
#[derive(Parser)]
struct Options {
    /// A, as a Matrix Market file
    #[arg(value_name = "FILE", required_unless_present = "poisson")]
    matrix: Option<PathBuf>,

    /// Generate A instead: the 5-point Laplacian on a grid of SIDE x SIDE
    #[arg(long, value_name = "SIDE", conflicts_with = "matrix", value_parser = clap::value_parser!(u32).range(1..=20_000))]
    poisson: Option<u32>,

    /// b, as a Matrix Market file of one column [default: A times a vector of ones]
    #[arg(long, value_name = "FILE")]
    rhs: Option<PathBuf>,

    /// Write x there, as a Matrix Market file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The relative residual to reach
    #[arg(long, default_value = "1e-8", value_parser = fraction)]
    tolerance: f64,

    /// Give up after this many
    #[arg(long, default_value_t = 100_000)]
    max_iterations: usize,

    /// host, gpu, cpu, PLATFORM:DEVICE or part of a name. Repeat it to split the rows over several
    /// [default: CL_DEVICE, or the best]
    #[arg(long = "device", value_name = "DEVICE")]
    devices: Vec<String>,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number| number > 0.0 && number < 1.0).ok_or("it must be a number between 0 and 1")
}

fn main() -> ExitCode {
    match run(&Options::parse(), &mut io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options, report: &mut impl Write) -> Result<()> {
    let queues = match &options.devices[..] {
        [] => vec![Queue::auto()?],
        selectors => selectors.iter().map(|selector| Queue::select(selector)).collect::<Result<_, _>>()?,
    };
    let matrix = match (&options.matrix, options.poisson) {
        (Some(path), _) => problem::symmetric(HostCsr::from_matrix_market(path)?)?,
        (None, side) => problem::poisson(side.context("name a file, or --poisson")?)?,
    };
    let b = match &options.rhs {
        Some(path) => problem::column(path, matrix.rows())?,
        None => problem::row_sums(&matrix),
    };
    writeln!(report, "matrix: {} unknowns, {} entries", matrix.rows(), matrix.nnz())?;
    let mut solver = Solver::new(&queues, &matrix, &b)?;
    for (part, queue) in queues.iter().enumerate() {
        writeln!(report, "rows {:?}: {}", solver.matrix().rows().range(part), queue.device())?;
    }
    if queues.len() > 1 {
        writeln!(report, "moved for each product: {} bytes", solver.matrix().bytes_per_product())?;
    }

    // The bar shows the digits gained, since the number of iterations is not known beforehand.
    let bar = ProgressBar::new(1000).with_style(ProgressStyle::with_template("{bar:40} {elapsed} {msg}")?);
    let start = Instant::now();
    let outcome = solver.solve(options.tolerance, options.max_iterations, |iterations, residual| {
        bar.set_position((1000.0 * residual.ln() / options.tolerance.ln()) as u64);
        bar.set_message(format!("iteration {iterations}, residual {residual:.1e}"));
    });
    bar.finish_and_clear();
    let (iterations, residual) = outcome?;
    writeln!(report, "iterations: {iterations} in {:.3} s", start.elapsed().as_secs_f64())?;
    writeln!(report, "true relative residual: {residual:.3e}")?;
    ensure!(
        residual <= options.tolerance,
        "the residual is still above {:e} after {iterations} iterations; raise --max-iterations or --tolerance",
        options.tolerance
    );
    if let Some(path) = &options.output {
        let x = solver.solution()?;
        write_column(path, &x).map_err(|error| anyhow::anyhow!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}

fn write_column(path: &Path, values: &[f64]) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "%%MatrixMarket matrix array real general\n{} 1", values.len())?;
    values.iter().try_for_each(|value| writeln!(file, "{value:e}"))?;
    file.flush()
}

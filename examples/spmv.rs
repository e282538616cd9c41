//! Multiplies Matrix Market files by `x = 1, 2, ..` in f64 and prints a line for each.

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cl_runtime::kernels::{Csr, SpmvVariant, spmv};
use cl_runtime::prelude::*;
use clap::{Parser, ValueEnum};

/// Computes y = A x in f64 for each Matrix Market file, with x = 1, 2, .., columns.
///
/// Prints a tab-separated table: the file's name, its rows, columns and stored entries, and the sum of |y|.
/// The device is the best one there is; set CL_DEVICE to host, gpu, cpu or part of a name to choose another.
#[derive(Parser)]
struct Options {
    /// Matrix Market files (.mtx), not compressed
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Use this variant, not the one picked for the matrix and the device
    #[arg(long)]
    variant: Option<Variant>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Variant {
    RowPerItem,
    RowPerGroup,
    Vectorized,
    Balanced,
    Sliced,
    ColumnSorted,
}

impl From<Variant> for SpmvVariant {
    fn from(variant: Variant) -> Self {
        match variant {
            Variant::RowPerItem => Self::RowPerItem,
            Variant::RowPerGroup => Self::RowPerGroup,
            Variant::Vectorized => Self::Vectorized,
            Variant::Balanced => Self::Balanced,
            Variant::Sliced => Self::Sliced,
            Variant::ColumnSorted => Self::ColumnSorted,
        }
    }
}

fn main() -> ExitCode {
    run(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

/// A bad file is reported and fails the command, but the files after it are still done.
fn run(options: &Options) -> Result<ExitCode, Box<dyn Error>> {
    let queue = Queue::auto()?;
    eprintln!("device: {}", queue.device().name());
    let mut status = ExitCode::SUCCESS;
    writeln!(io::stdout(), "file\trows\tcols\tnnz\tsum_abs_y")?;
    for path in &options.files {
        match table_line(&queue, path, options.variant) {
            Ok(line) => writeln!(io::stdout(), "{line}")?,
            Err(error) => {
                eprintln!("error: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

fn table_line(queue: &Queue, path: &Path, variant: Option<Variant>) -> cl_runtime::Result<String> {
    let mut a = Csr::<f64>::from_matrix_market(queue, path)?;
    if let Some(variant) = variant {
        a = a.with_variant(queue, variant.into())?;
    }
    let x: Vec<f64> = (1..=a.cols()).map(|col| col as f64).collect();
    let x = queue.upload(&x)?;
    let mut y = queue.zeros::<f64>(a.rows())?;
    spmv.launch(queue, &a, &x, &mut y)?;

    let sum = compensated_sum(queue.read(&y)?.into_iter().map(f64::abs));
    let name = path.file_name().unwrap_or_default().display();
    Ok(format!("{name}\t{}\t{}\t{}\t{}", a.rows(), a.cols(), a.nnz(), fifteen_digits(sum)))
}

/// Kahan's sum: a plain one over thousands of rows would spoil the last digit that is printed.
fn compensated_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut excess) = (0.0, 0.0);
    for term in terms {
        let next: f64 = sum + (term - excess);
        excess = if next.is_finite() { (next - sum) - (term - excess) } else { 0.0 };
        sum = next;
    }
    sum
}

/// As C's `%.15g`.
fn fifteen_digits(value: f64) -> String {
    let scientific = format!("{value:.14e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific };
    let trimmed = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match exponent.parse::<i32>().expect("an exponent is an integer") {
        14 => format!("{value:.0}"),
        exponent @ -4..14 => trimmed(&format!("{value:.*}", (14 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}

//! y = A x for sparse matrices in CSR form.

use anyhow::Result;
use cl_runtime::kernels::{Csr, SpmvVariant, spmv};
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::{Bench, matrices};
use crate::data::{Real, poison};
use crate::measure::{Case, Contender, OURS, Outcome, Target, Work};
use crate::peers::{SparseProduct, cusparse};

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let (side, log_rows) = if bench.quick { (64, 10) } else { (2048, 20) };
    // The heavy tail makes the last matrix's size vary with the seed. This one gives it 16 entries for each row.
    let rng = || Rng::with_seed(21);
    let rows = 1 << log_rows;
    Ok(vec![
        multiply(bench, &format!("5-point Poisson on {side} x {side}"), &matrices::poisson(&mut rng(), side))?,
        multiply(bench, &format!("2^{log_rows} rows of 32"), &matrices::uniform(&mut rng(), rows, 32))?,
        multiply(bench, &format!("2^{log_rows} rows of Zipf(1.9)"), &matrices::power_law(&mut rng(), rows, 1.9))?,
    ])
}

fn multiply(bench: &Bench, matrix: &str, product: &SparseProduct) -> Result<Outcome> {
    let mut others = Vec::new();
    if bench.forced_variants {
        others.extend(SpmvVariant::ALL.iter().map(|&variant| (OURS, ours(bench, product, Some(variant)))));
    }
    for algorithm in cusparse::CSR_ALGORITHMS {
        others.push((cusparse::NAME, cusparse::spmv(bench.hardware(), product, algorithm)));
    }
    let (size, entries) = (product.size(), product.values.len());
    let case = Case {
        name: format!("SpMV, f32, {matrix}, {entries} entries"),
        // The least there is to move: the matrix, x and y, once each.
        work: Work::Bytes(4 * (2 * entries + 3 * size)),
        tolerance: f32::TOLERANCE,
        targets: bench.gpu_targets(&[(cusparse::NAME, Target::SpeedAtLeast(0.9))]),
    };
    case.race(ours(bench, product, None)?, others)
}

fn ours<'a>(bench: &'a Bench, product: &SparseProduct, forced: Option<SpmvVariant>) -> Result<Contender<'a>> {
    let (queue, size) = (&bench.queue, product.size());
    let mut a = Csr::new(queue, size, size, &product.row_ptr, &product.col_idx, &product.values)?;
    if let Some(variant) = forced {
        a = a.with_variant(queue, variant)?;
    }
    let (x, mut y) = (queue.upload(&product.x)?, queue.upload(&poison::<f32>(size))?);
    spmv.launch(queue, &a, &x, &mut y)?;
    let detail = format!("{:?}, {}", a.variant(), if forced.is_some() { "forced" } else { "chosen" });
    Ok(bench.ours(detail, product.error(&queue.read(&y)?), move || spmv.launch(queue, &a, &x, &mut y)))
}

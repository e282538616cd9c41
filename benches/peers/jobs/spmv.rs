//! y = A x for sparse matrices that are given in CSR form.

use std::time::Instant;

use anyhow::Result;
use cl_runtime::kernels::{Csr, SpmvVariant, spmv};
use cl_runtime::prelude::*;

use super::{Bench, matrices};
use crate::data::{Real, poison};
use crate::measure::{Case, Contender, Family, OURS, Outcome, Target, Work};
use crate::peers::sparse_product::{Pattern, SparseProduct};
use crate::peers::{Hardware, cusparse, rust_spmv};

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let shrink = match bench.hardware() {
        _ if bench.quick => 1024,
        Hardware::Gpu(_) => 1,
        _ => 4,
    };
    let mut outcomes = Vec::new();
    for generate in matrices::ALL {
        let (name, pattern) = generate(shrink);
        outcomes.extend([multiply::<f32>(bench, &name, &pattern)?, multiply::<f64>(bench, &name, &pattern)?]);
    }
    Ok(outcomes)
}

fn multiply<T: Real + Float>(bench: &Bench, matrix: &str, pattern: &Pattern) -> Result<Outcome> {
    let product = &SparseProduct::<T>::new(pattern);
    let mut others = Vec::new();
    if bench.forced_variants {
        others.extend(SpmvVariant::ALL.iter().map(|&variant| (OURS, ours(bench, product, Some(variant)))));
    }
    let peer = if let Hardware::Gpu(_) = bench.hardware() {
        let algorithms = cusparse::CSR_ALGORITHMS.into_iter();
        others
            .extend(algorithms.map(|algorithm| (cusparse::NAME, cusparse::spmv(bench.hardware(), product, algorithm))));
        cusparse::NAME
    } else {
        others.push((rust_spmv::NAME, rust_spmv::spmv(product)));
        rust_spmv::NAME
    };
    let (size, entries) = (product.size(), product.values.len());
    let case = Case {
        name: format!("SpMV, {}, {matrix}: {size} rows, {entries} entries", T::NAME),
        // The three arrays, x and y, once each. A layout with shorter indices moves less.
        work: Work::Bytes((size_of::<T>() + 4) * entries + (2 * size_of::<T>() + 4) * size),
        // A plain sum over a row of a million entries loses more than any other job does.
        tolerance: 5.0 * T::TOLERANCE,
        targets: if bench.quick { Vec::new() } else { vec![(peer, Target::SpeedAtLeast(0.9))] },
    };
    let name = if size_of::<T>() == 4 { "f32 SpMV" } else { "f64 SpMV" };
    let family = Family { name, peer, mean_at_least: (peer == cusparse::NAME && !bench.quick).then_some(1.2) };
    Ok(case.race(ours(bench, product, None)?, others)?.in_family(family))
}

fn ours<'a, T: Real + Float>(
    bench: &'a Bench,
    product: &SparseProduct<T>,
    forced: Option<SpmvVariant>,
) -> Result<Contender<'a>> {
    let (queue, size, start) = (&bench.queue, product.size(), Instant::now());
    let mut a = Csr::new(queue, size, size, product.row_ptr, product.col_idx, &product.values)?;
    queue.finish()?;
    let mut how = format!("set up in {} ms", start.elapsed().as_millis());
    if let Some(variant) = forced {
        (a, how) = (a.with_variant(queue, variant)?, "forced".into());
    }
    let (x, mut y) = (queue.upload(&product.x)?, queue.upload(&poison::<T>(size))?);
    spmv.launch(queue, &a, &x, &mut y)?;
    let detail = format!("{:?}, {how}", a.variant());
    Ok(bench.ours(detail, product.error(&queue.read(&y)?), move || spmv.launch(queue, &a, &x, &mut y)))
}

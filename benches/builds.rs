//! The processor time of each standard kernel's first call, which builds it, at sizes that reach each of its variants.
//!
//! `cargo bench --bench builds -- [PART OF A NAME..]`, on Linux, with the caches off: `CL_CACHE=off`, and the driver's
//! own, as by `POCL_KERNEL_CACHE=0` or `MESA_SHADER_CACHE_DISABLE=true`. `tests/spills` runs it to collect the C.

use std::cell::Cell;
use std::process::ExitCode;

use cl_runtime::kernels::views::{AttentionGrads, AttentionOptions};
use cl_runtime::kernels::*;
use cl_runtime::prelude::*;
use cl_runtime::{FloatElement, Result};
use half::f16;

/// The unit of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;
const LONG: usize = 1 << 20;

/// Of all threads, and of the linker that PoCL starts.
fn processor_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").expect("this needs Linux");
    let fields = stat.rsplit(") ").next().unwrap().split(' ');
    fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / TICKS_PER_SECOND
}

struct Bench {
    q: Queue,
    filters: Vec<String>,
    has_failed: Cell<bool>,
}

impl Bench {
    /// Prints the times of the first call and of the second. The difference is not the build's, as Rusticl 25 without its
    /// cache compiles at every launch.
    fn time(&self, name: &str, call: impl Fn(&Queue) -> Result<()>) {
        if self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter)) {
            let seconds = || {
                let start = processor_seconds();
                call(&self.q).and_then(|()| self.q.finish()).map(|()| processor_seconds() - start)
            };
            match seconds().and_then(|first| Ok((first, seconds()?))) {
                Ok((first, second)) => println!("{first:5.1} s, then {second:5.1} s  {name}"),
                Err(error) => {
                    eprintln!("{name}: {error}");
                    self.has_failed.set(true);
                }
            }
        }
    }
}

fn floats(q: &Queue, len: usize) -> Buffer<f32> {
    q.zeros(len).unwrap()
}

fn arrays(bench: &Bench) {
    let long = |q: &Queue| floats(q, LONG);
    bench.time("add", |q| add(q, &long(q), &long(q), &mut long(q)));
    bench.time("adamw", |q| adamw(q, &mut long(q), &long(q), &mut long(q), &mut long(q), &AdamConfig::default(), 1));
    bench.time("transpose", |q| transpose(q, &long(q), &mut long(q), 1024, 1024));
    bench.time("sum", |q| sum(q, &long(q), &mut floats(q, 1), Over::All));
    bench.time("sum of columns", |q| sum(q, &long(q), &mut floats(q, 1024), Over::Columns(1024, 1024)));
    bench.time("argmax", |q| argmax(q, &long(q), &mut q.zeros(1)?, Over::All));
    bench.time("variance", |q| variance(q, &long(q), &mut floats(q, 1), Over::All, 1));
    bench.time("norm", |q| norm(q, &long(q), &mut floats(q, 1), Over::All));
    bench.time("inclusive_sum", |q| inclusive_sum(q, &long(q), &mut long(q)));
    bench.time("sort", |q| sort(q, &mut long(q)));
    bench.time("sort_by_key", |q| sort_by_key(q, &mut long(q), &mut long(q)));
    bench.time("select", |q| select(q, &long(q), &mut long(q), &mut q.zeros(1)?, cl_closure!(|x: f32| x < 1.0)));
    bench.time("histogram", |q| histogram(q, &long(q), &mut q.zeros(256)?, cl_closure!(|x: f32| Some(x as usize))));
    bench.time("fill_normal", |q| fill_normal(q, &mut long(q), 1, 0.0, 1.0));
    for len in [1024, 1000, 1009, 1 << 16] {
        bench
            .time(&format!("fft of {len}"), |q| fft::<[f32; 2]>(q, &q.zeros(8 * len)?, &mut q.zeros(8 * len)?, 8, len));
    }
}

fn sparse(bench: &Bench) {
    use SpmvVariant::*;
    let (n, per_row) = (4096, 16);
    let row_ptr = Vec::from_iter((0..=n as u32).map(|row| row * per_row));
    let col_idx = Vec::from_iter((0..n as u32 * per_row).map(|entry| entry % per_row * 256 + entry / per_row % 256));
    for variant in [RowPerItem, RowPerGroup, Vectorized, Balanced, Sliced, ColumnSorted] {
        bench.time(&format!("spmv, {variant:?}"), |q| {
            let a = Csr::new(q, n, n, &row_ptr, &col_idx, &vec![1.0; col_idx.len()])?.with_variant(q, variant)?;
            spmv(q, &a, &floats(q, n), &mut floats(q, n))
        });
    }
}

fn dense<T: Float>(bench: &Bench, ty: &str) {
    for [m, n, k] in [[64, 64, 4096], [1024, 1024, 64]] {
        bench.time(&format!("gemm, {ty}, {m} x {n} x {k}"), |q| {
            gemm(q, &q.zeros(m * k)?, &q.zeros(k * n)?, &mut q.zeros(m * n)?, m, n, k, T::ONE, T::ZERO)
        });
    }
    bench.time(&format!("gemv, {ty}"), |q| {
        let (a, x) = (q.zeros::<T>(LONG)?, q.zeros(1024)?);
        gemv(q, &a, MatrixLayout::new(1024, 1024), &x, &mut q.zeros(1024)?, Num::ONE, Num::ZERO)
    });
}

fn linear<T: FloatElement<Wide = f32>, W: Weights<f32>>(bench: &Bench, ty: &str) {
    for (rows, outputs, after) in [(1, 4096, ""), (1, 4096, ", after a layer norm"), (64, 256, "")] {
        bench.time(&format!("linear, {ty}, {rows} rows{after}"), |q| {
            let (x, weights) = (q.zeros::<T>(rows * 1024)?, q.zeros::<W>(outputs * 1024 / W::LEN)?);
            let (scale, mut out) = (q.zeros(1024)?, q.zeros(rows * outputs)?);
            let layer = Linear::<T, W, T>::new(weights.shaped([outputs, 1024 / W::LEN])?);
            let layer = if after.is_empty() { layer } else { layer.after_layer_norm(&scale, &scale, 1e-5) };
            layer.launch(q, x.shaped([rows, 1024])?, out.shaped_mut([rows, outputs])?)
        });
    }
}

fn on_rows<T: FloatElement<Wide = f32>>(bench: &Bench, ty: &str, lengths: &[usize]) {
    for &cols in lengths {
        let (rows, matrix) = (8, |q: &Queue| q.zeros::<T>(8 * cols).unwrap());
        bench.time(&format!("softmax, {ty}, rows of {cols}"), |q| softmax(q, &matrix(q), &mut matrix(q), rows, cols));
        bench.time(&format!("layer_norm, {ty}, rows of {cols}"), |q| {
            layer_norm(q, &matrix(q), &q.zeros(cols)?, &q.zeros(cols)?, &mut matrix(q), rows, cols, 1e-5)
        });
    }
}

fn training(bench: &Bench) {
    let (rows, cols) = (256, 4096);
    let (matrix, row) = (|q: &Queue| floats(q, rows * cols), |q: &Queue| floats(q, cols));
    bench.time("rms_norm", |q| rms_norm(q, &matrix(q), &row(q), &mut matrix(q), rows, cols, 1e-5));
    bench.time("softmax_backward", |q| softmax_backward(q, &matrix(q), &matrix(q), &mut matrix(q), rows, cols));
    bench.time("layer_norm_backward", |q| {
        let (x, scale) = (matrix(q), row(q));
        layer_norm_backward(q, &x, &scale, &x, &mut matrix(q), &mut row(q), &mut row(q), rows, cols, 1e-5)
    });
    bench.time("cross_entropy_backward", |q| {
        let targets = q.zeros::<u32>(rows)?;
        cross_entropy_backward(q, matrix(q).shaped_mut([rows, cols])?, &targets, &mut floats(q, rows), 1.0)
    });
    bench.time("embedding_backward", |q| {
        let (ids, shape) = (q.zeros::<u32>(rows)?, [rows, cols]);
        embedding_backward(q, ids.shaped([rows])?, matrix(q).shaped(shape)?, matrix(q).shaped_mut(shape)?)
    });
    bench.time("batch_norm", |q| {
        let ([scale, mut mean, mut variance], shape) = ([(); 3].map(|()| floats(q, 64)), [4, 64, cols]);
        batch_norm(q, &matrix(q), &scale, &scale, &mut mean, &mut variance, &mut matrix(q), shape, 0.1, 1e-5)
    });
    bench.time("attention_backward", |q| {
        let (x, shape, mut grads) = (floats(q, 4096), [1, 1, 64, 64], floats(q, 3 * 4096));
        let (x, grads) = (x.shaped(shape)?, AttentionGrads::Packed(grads.shaped_mut([1, 3, 64, 64])?));
        views::attention_backward(q, [x; 3], x, x, grads, &AttentionOptions::default())
    });
}

fn attending<T: FloatElement>(bench: &Bench, ty: &str, sizes: &[[usize; 4]]) {
    for &[heads, queries, keys, size] in sizes {
        bench.time(&format!("attention, {ty}, {queries} x {keys} x {size}"), |q| {
            let (query, key) = (q.zeros::<T>(heads * queries * size)?, q.zeros(heads * keys * size)?);
            let config = AttentionConfig::new(1, heads, queries, size).key_len(keys);
            attention(q, &query, &key, &key, &mut q.zeros(query.len())?, &config)
        });
    }
}

fn main() -> Result<ExitCode> {
    let filters = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let bench = &Bench { q: Queue::auto()?, filters, has_failed: Cell::new(false) };
    println!("{}", bench.q.device());
    arrays(bench);
    sparse(bench);
    dense::<f32>(bench, "f32");
    linear::<f32, f32>(bench, "f32");
    linear::<f16, f16>(bench, "f16");
    linear::<f16, Block4>(bench, "4 bits");
    on_rows::<f32>(bench, "f32", &[32, 512, 4096, 16384, 32768, 1 << 17]);
    on_rows::<f16>(bench, "f16", &[4096]);
    training(bench);
    attending::<f32>(bench, "f32", &[[128, 128, 32, 64], [128, 64, 32, 128], [1, 1, 4096, 64], [2, 1, 64, 128]]);
    attending::<f16>(bench, "f16", &[[2, 1, 64, 64], [2, 64, 64, 64]]);
    if bench.q.device().has_f64() {
        dense::<f64>(bench, "f64");
        attending::<f64>(bench, "f64", &[[2, 64, 64, 64]]);
    }
    Ok(ExitCode::from(u8::from(bench.has_failed.get())))
}

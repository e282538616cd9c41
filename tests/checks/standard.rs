//! Every standard kernel at a small size, on the checked host and on a device. `tests/oclgrind` and `tests/run-on`
//! run these. The kernels' own tests, which compare with independent references, are too large for an interpreter.

use cl_runtime::Result;
use cl_runtime::kernels::views::{AttentionGrads, AttentionOptions};
use cl_runtime::kernels::*;
use cl_runtime::prelude::*;
use half::f16;

use crate::common::{device, queues};

const ROWS: usize = 5;
const COLS: usize = 36;
const LEN: usize = ROWS * COLS;

fn numbers(q: &Queue, len: usize, seed: u64) -> Buffer<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    q.upload(&Vec::from_iter((0..len).map(|_| 0.5 + random.f32()))).unwrap()
}

/// Converts on the host, which takes no kernel.
fn converted<T: Element, U: Element>(q: &Queue, x: &Buffer<T>, convert: impl Fn(T) -> U) -> Result<Buffer<U>> {
    q.upload(&Vec::from_iter(q.read(x)?.into_iter().map(convert)))
}

/// `launch` gets two inputs of [`LEN`] numbers, and an output of `len`.
#[track_caller]
fn agree(len: usize, launch: impl Fn(&Queue, &Buffer<f32>, &Buffer<f32>, &mut Buffer<f32>) -> Result<()>) {
    agree_within(1e-4, len, launch);
}

/// For a result in halves, which a device may round the other way.
#[track_caller]
fn agree_in_halves(len: usize, launch: impl Fn(&Queue, &Buffer<f16>, &Buffer<f16>, &mut Buffer<f16>) -> Result<()>) {
    agree_within(2e-3, len, |q, x, y, out| {
        let [x, y, mut halves] = [x, y, out].map(|floats| converted(q, floats, f16::from_f32).unwrap());
        launch(q, &x, &y, &mut halves)?;
        q.copy(&converted(q, &halves, f16::to_f32)?, out)
    });
}

#[track_caller]
fn agree_within(
    error: f32,
    len: usize,
    launch: impl Fn(&Queue, &Buffer<f32>, &Buffer<f32>, &mut Buffer<f32>) -> Result<()>,
) {
    let [host, device] = queues().map(|q| {
        let mut out = numbers(&q, len, 3);
        launch(&q, &numbers(&q, LEN, 1), &numbers(&q, LEN, 2), &mut out).and_then(|()| q.read(&out))
    });
    for (host, device) in host.unwrap().into_iter().zip(device.unwrap()) {
        assert!((host - device).abs() <= error * host.abs().max(1.0), "{host} on the host, and {device} on the device");
    }
}

#[test]
#[ignore = "for other drivers"]
fn element_wise() {
    for operator in [add, sub, mul, div] {
        agree(LEN, operator);
    }
    for operator in [add_in_place, sub_in_place, mul_in_place, div_in_place] {
        agree(LEN, |q, x, _, out| operator(q, out, x));
    }
    agree(LEN, |q, x, y, out| scale(q, 2.0, x, out).and(scale_in_place(q, 3.0, out)).and(axpy(q, 0.5, y, out)));
    agree(LEN, |q, x, _, out| {
        map(q, x, out, cl_closure!(|x| x * x)).and(map_in_place(q, out, cl_closure!(|x| x + 1.0)))
    });
    agree(LEN, |q, x, y, out| zip_map(q, x, y, out, cl_closure!(|x, y| x - y)));
    agree(LEN, |q, x, _, out| zip_map_in_place(q, out, x, cl_closure!(|x, y| x - y)));
    agree(LEN, |q, x, y, out| map_gradient(q, x, out, y, cl_closure!(|x| 2.0 * x)));
    agree(LEN + 1, |q, _, _, out| clear(q, out));
    agree(LEN, |q, x, _, out| transpose(q, x, out, ROWS, COLS));
    for step in [adam, adamw] {
        agree(LEN, |q, x, _, out| step(q, out, x, &mut q.zeros(LEN)?, &mut q.zeros(LEN)?, &AdamConfig::default(), 1));
    }
    agree_in_halves(LEN, |q, x, _, out| {
        let ([mut params, mut m, mut v], config) = ([4, 5, 6].map(|seed| numbers(q, LEN, seed)), AdamConfig::default());
        adamw_mixed(q, &mut params, out, x, &mut m, &mut v, &config.lr(0.5), 1)
    });
}

#[test]
#[ignore = "for other drivers"]
fn reductions_and_scans() {
    for (over, len) in [(Over::All, 1), (Over::Rows(ROWS, COLS), ROWS), (Over::Columns(ROWS, COLS), COLS)] {
        agree(len, |q, x, _, out| sum(q, x, out, over));
    }
    for reduction in [min, max, mean, norm] {
        agree(1, |q, x, _, out| reduction(q, x, out, Over::All));
    }
    agree(1, |q, x, y, out| dot(q, x, y, out, Over::All));
    agree(1, |q, x, _, out| variance(q, x, out, Over::All, 1));
    agree(2, |q, x, _, out| mean_variance(q, x, &mut *out.view_as_mut()?, Over::All, 1));
    agree(1, |q, x, _, out| reduce(q, x, out, Over::All, 0.0, cl_closure!(|a, b| a + b)));
    agree(1, |q, x, _, out| map_reduce(q, x, out, Over::All, cl_closure!(|x| x * x), 0.0, cl_closure!(|a, b| a + b)));
    for search in [argmin, argmax] {
        agree(1, |q, x, _, out| {
            let mut at = q.zeros(1)?;
            search(q, x, &mut at, Over::All)?;
            q.write(out, &[q.read(&at)?[0] as f32])
        });
    }
    agree(LEN, |q, x, _, out| inclusive_sum(q, x, out));
    agree(LEN, |q, x, _, out| exclusive_sum(q, x, out));
    agree(LEN, |q, x, _, out| inclusive_scan(q, x, out, 0.0, cl_closure!(|a: f32, b| a.max(b))));
    agree(LEN, |q, x, _, out| exclusive_scan(q, x, out, 0.0, cl_closure!(|a: f32, b| a.max(b))));
}

#[test]
#[ignore = "for other drivers"]
fn algorithms() {
    agree(LEN, |q, x, _, out| q.copy(x, out).and(sort(q, out)));
    agree(LEN, |q, x, _, out| partition(q, x, out, &mut q.zeros(1)?, cl_closure!(|x: f32| x < 1.0)));
    agree(3, |q, x, _, out| {
        let mut counts = q.zeros(3)?;
        histogram(q, x, &mut counts, cl_closure!(|x: f32| Some((2.0 * x) as usize)))?;
        q.copy(&converted(q, &counts, |count| count as f32)?, out)
    });
    agree(LEN, |q, x, y, out| {
        let mut order = q.zeros(LEN)?;
        argsort(q, x, &mut order)?;
        let mut sorted = q.zeros(LEN)?;
        gather(q, x, &order, &mut sorted)?;
        scatter(q, y, &order, out)?;
        lower_bound(q, &sorted, out, &mut order)?;
        q.copy(&converted(q, &order, |at| at as f32)?, out)
    });
    agree(2 * ROWS, |q, x, _, out| top_k(q, x, out, &mut q.zeros(2 * ROWS)?, ROWS, 2));
    agree(LEN, |q, x, y, out| {
        let (keys, mut count) = (converted(q, x, |x| x as u32)?, q.zeros(1)?);
        reduce_by_key(q, &keys, y, &mut q.zeros(LEN)?, out, &mut count, 0.0, cl_closure!(|a, b| a + b))?;
        q.fill(&mut *out.view_mut(q.read(&count)?[0]..)?, 0.0)
    });
    agree(LEN, |q, _, _, out| fill_normal(q, out, 1, 0.0, 1.0));
    agree(LEN, |q, _, _, out| {
        let mut integers = q.zeros(LEN)?;
        fill_integers(q, &mut integers, 1, -50..50)?;
        q.copy(&converted(q, &integers, |integer: i32| integer as f32)?, out)
    });
    agree(LEN, |q, _, _, out| fill_uniform(q, out, 1, 0.0, 1.0));
    agree(LEN, |q, x, _, out| fft::<[f32; 2]>(q, &*x.view_as()?, &mut *out.view_as_mut()?, ROWS, COLS / 2));
    agree(LEN + 2 * ROWS, |q, x, _, out| rfft::<[f32; 2]>(q, x, &mut *out.view_as_mut()?, ROWS, COLS));
}

#[test]
#[ignore = "for other drivers"]
fn neural() {
    agree(LEN, |q, x, _, out| softmax(q, x, out, ROWS, COLS));
    agree(LEN, |q, x, _, out| normalize(q, x, out, 1e-5));
    agree(LEN, |q, x, y, out| layer_norm(q, x, &*y.view(..COLS)?, &*x.view(..COLS)?, out, ROWS, COLS, 1e-5));
    agree(LEN, |q, x, _, out| {
        let ([scale, shift, mut mean, mut variance], shape) =
            ([4, 5, 6, 7].map(|seed| numbers(q, 3, seed)), [ROWS, 3, 12]);
        batch_norm(q, x, &scale, &shift, &mut mean, &mut variance, out, shape, 0.1, 1e-5)?;
        batch_norm_inference(q, x, &scale, &shift, &mean, &variance, out, shape, 1e-5)
    });
    agree(LEN, |q, x, y, out| elementwise_attention(q, x, y, x, out, ROWS, COLS));
    agree(LEN, |q, x, y, out| rms_norm(q, x, &*y.view(..COLS)?, out, ROWS, COLS, 1e-5));
}

#[test]
#[ignore = "for other drivers"]
fn attending() {
    let causal = AttentionConfig::new(1, 1, 15, 12).mask(AttentionMask::Causal);
    agree(LEN, |q, x, y, out| attention(q, x, y, x, out, &causal));
    agree_in_halves(LEN, |q, x, y, out| attention(q, x, y, x, out, &causal));
    agree(8, |q, x, y, out| {
        let (query, cache) = (x.view(..8)?, y.view(..160)?);
        attention(q, &query, &cache, &cache, out, &AttentionConfig::new(1, 1, 1, 8).key_len(20))
    });
}

#[test]
#[ignore = "for other drivers"]
fn linear_layers() {
    fn layer<W: Weights<f32>>(rows: usize, block: fn([f32; 32]) -> W) {
        agree(2 * rows, |q, x, _, out| {
            let weights = q.upload(&Vec::from_iter(q.read(x)?.as_chunks().0.iter().take(2).copied().map(block)))?;
            let x = numbers(q, rows * 32, 4);
            Linear::new(weights.shaped([2, 1])?).launch(q, x.shaped([rows, 32])?, out.shaped_mut([rows, 2])?)
        });
    }
    // Up to 8 rows have a kernel of their own.
    layer(1, Block8::new);
    layer(9, Block4::new);
    agree(ROWS * ROWS, |q, x, y, out| {
        let (bias, scale) = (x.view(..ROWS)?, x.view(..COLS)?);
        let layer = Linear::new(y.shaped([ROWS, COLS])?).bias(&bias).adding_to_out();
        let (x, out) = (x.shaped([ROWS, COLS])?, out.shaped_mut([ROWS, ROWS])?);
        layer.after_layer_norm(&scale, &scale, 1e-5).launch_with(q, x, out, cl_closure!(|sum: f32| sum.max(0.0)))
    });
}

#[test]
#[ignore = "for other drivers"]
fn training() {
    let ids = |q: &Queue| q.upload(&[3u32, 0, 3, 4, 1]).unwrap();
    agree(LEN, |q, x, y, out| {
        let (ids, shape) = (ids(q), [ROWS, COLS]);
        embedding(q, x.shaped(shape)?, ids.shaped([ROWS])?, out.shaped_mut(shape)?)?;
        embedding_backward(q, ids.shaped([ROWS])?, y.shaped(shape)?, out.shaped_mut(shape)?)
    });
    agree(ROWS, |q, x, _, out| cross_entropy(q, x.shaped([ROWS, COLS])?, &ids(q), out));
    agree(LEN, |q, _, _, out| {
        cross_entropy_backward(q, out.shaped_mut([ROWS, COLS])?, &ids(q), &mut q.zeros(ROWS)?, 2.0)
    });
    agree(LEN, |q, x, y, out| softmax_backward(q, x, y, out, ROWS, COLS));
    agree(LEN + 2 * COLS, |q, x, y, out| {
        let (scale, [mut x_grad, mut scale_grad, mut shift_grad]) =
            (x.view(..COLS)?, [LEN, COLS, COLS].map(|len| numbers(q, len, 4)));
        layer_norm_backward(q, x, &scale, y, &mut x_grad, &mut scale_grad, &mut shift_grad, ROWS, COLS, 1e-5)?;
        rms_norm_backward(q, y, &scale, x, &mut x_grad, &mut scale_grad, ROWS, COLS, 1e-5)?;
        q.write(out, &[q.read(&x_grad)?, q.read(&scale_grad)?, q.read(&shift_grad)?].concat())
    });
    agree(3 * 12, |q, x, y, out| {
        let (shape, options, mut result) = ([1, 1, 3, 4], AttentionOptions::default(), q.zeros(12)?);
        let (x, y) = (x.view(..12)?, y.view(..12)?);
        let (x, y) = (x.shaped(shape)?, y.shaped(shape)?);
        views::attention(q, [x, y, x], result.shaped_mut(shape)?, &options)?;
        let grads = AttentionGrads::Packed(out.shaped_mut([1, 3, 3, 4])?);
        views::attention_backward(q, [x, y, x], result.shaped(shape)?, y, grads, &options)
    });
}

#[test]
#[ignore = "for other drivers"]
fn dense() {
    agree(ROWS * ROWS, |q, x, y, out| gemm(q, x, y, out, ROWS, ROWS, COLS, 2.0, 0.5));
    // A long `k` is cut into parts, which a second kernel adds. Oclgrind would take minutes to interpret that.
    let k = if device().device().name().contains("Oclgrind") { 2 } else { 4096 };
    agree(4, |q, _, _, out| gemm(q, &numbers(q, 2 * k, 4), &numbers(q, k * 2, 5), out, 2, 2, k, 2.0, 0.5));
    let (wide, square) = (MatrixLayout::new(ROWS, COLS), MatrixLayout::new(ROWS, ROWS));
    agree(ROWS * ROWS, |q, x, y, out| gemm_strided(q, x, wide, y, wide.transposed(), out, square, 2.0, 0.5));
    // Without tensor cores this is `gemm` between conversions, and `gemm_split` is `gemm`. One step of it is enough.
    agree(ROWS * ROWS, |q, x, _, out| {
        let halves = converted(q, &*x.view(..ROWS)?, f16::from_f32)?;
        gemm_half(q, &halves, &halves, out, ROWS, ROWS, 1, 2.0, 0.5)
    });
    agree(ROWS, |q, x, y, out| gemv(q, x, wide, &*y.view(..COLS)?, out, 2.0, 0.5));
    agree(COLS, |q, x, y, out| gemv(q, x, wide.transposed(), &*y.view(..ROWS)?, out, 2.0, 0.5));
}

#[test]
#[ignore = "for other drivers"]
fn sparse() {
    use SpmvVariant::*;
    let (row_ptr, col_idx) = ([0, 2, 2, 3, 60, 64], Vec::from_iter((0..64).map(|entry| 2 * entry)));
    for variant in [RowPerItem, RowPerGroup, Vectorized, Balanced, Sliced, ColumnSorted] {
        agree(ROWS, |q, x, _, out| {
            let a = Csr::new(q, ROWS, LEN, &row_ptr, &col_idx, &[0.5; 64])?.with_variant(q, variant)?;
            spmv(q, &a, x, out).and(spmv_scaled(q, &a, x, out, 2.0, 0.5))
        });
    }
}

/// `tests/oclgrind` fails unless Oclgrind reports this. The index comes from memory, so the race is not certain and the
/// launch is not refused.
#[test]
#[ignore = "for Oclgrind"]
fn planted_race() {
    #[cl_kernel(grid = 4, group = 4)]
    fn without_a_barrier(g: Group, neighbours: &[usize], out: &mut [usize]) {
        let ring = g.local::<[usize; 4]>();
        ring[g.local_id(0)] = global_id(0);
        out[global_id(0)] = ring[neighbours[g.local_id(0)]];
    }
    let q = device();
    let neighbours = q.upload(&[1, 2, 3, 0]).unwrap();
    without_a_barrier.launch(&q, &neighbours, &mut q.zeros(4).unwrap()).and_then(|()| q.finish()).unwrap();
    assert!(q.device().name().contains("Oclgrind"));
}

//! The complex FFT in f32, beside PyTorch, which calls cuFFT on a GPU, and on a CPU beside rustfft.

use anyhow::Result;
use cl_runtime::kernels::fftn;
use num_complex::{Complex32, Complex64};
use rustfft::FftPlanner;

use super::Bench;
use super::algorithms::TORCH;
use crate::data::Real;
use crate::measure::{Case, Contender, Outcome, Target, Work};
use crate::peers::{Hardware, pytorch};

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let is_large = !bench.quick && matches!(bench.hardware(), Hardware::Gpu(_));
    let points: usize = if is_large { 1 << 24 } else { 1 << if bench.quick { 14 } else { 20 } };
    let rows = |len: usize, target| case(bench, [points / len, len], 1, target);
    Ok(vec![
        rows(256, 0.85)?,
        rows(1024, 0.85)?,
        rows(4096, 0.85)?,
        rows(1000, 0.6)?,
        rows(1009, 0.6)?,
        rows(points.min(1 << 20), 0.6)?,
        case(bench, [points.isqrt(); 2], 2, 0.6)?,
    ])
}

fn reference(x: &[Complex32], [rows, len]: [usize; 2], axes: usize) -> Vec<Complex64> {
    let mut points = Vec::from_iter(x.iter().map(|z| Complex64::new(z.re.into(), z.im.into())));
    let along = FftPlanner::new().plan_fft_forward(len);
    along.process(&mut points);
    if axes == 2 {
        assert_eq!(rows, len);
        let transposed = |x: &[Complex64]| Vec::from_iter((0..x.len()).map(|at| x[at % len * len + at / len]));
        points = transposed(&points);
        along.process(&mut points);
        points = transposed(&points);
    }
    points
}

fn case(bench: &Bench, shape @ [rows, len]: [usize; 2], axes: usize, target: f64) -> Result<Outcome> {
    let (queue, mut rng) = (&bench.queue, fastrand::Rng::with_seed(1));
    let host = Vec::from_iter((0..rows * len).map(|_| Complex32::new(rng.f32() - 0.5, rng.f32() - 0.5)));
    let expected = reference(&host, shape, axes);
    let error = |found: &[Complex32]| {
        let distances = found.iter().zip(&expected).map(|(z, want)| Complex64::new(z.re.into(), z.im.into()) - want);
        (distances.map(|z| z.norm_sqr()).sum::<f64>() / expected.iter().map(|z| z.norm_sqr()).sum::<f64>()).sqrt()
    };
    let (x, mut out) = (queue.upload(&host)?, queue.zeros(host.len())?);
    fftn(queue, &x, &mut out, &shape, axes)?;
    let ours = bench.ours("", error(&queue.read(&out)?), || fftn(queue, &x, &mut out, &shape, axes));

    let mut others = vec![(pytorch::NAME, TORCH.start(bench.hardware(), "fft", &[rows, len, axes]))];
    if axes == 1 && !matches!(bench.hardware(), Hardware::Gpu(_)) {
        let (plan, mut out, host) = (FftPlanner::new().plan_fft_forward(len), host.clone(), &host);
        let mut scratch = vec![Complex32::ZERO; plan.get_immutable_scratch_len()];
        plan.process_immutable_with_scratch(host, &mut out, &mut scratch);
        let error = error(&out);
        let launch = move || {
            plan.process_immutable_with_scratch(host, &mut out, &mut scratch);
            Ok(())
        };
        others.push(("rustfft", Ok(Contender::new("one core", error, launch, || Ok(())))));
    }
    let name = if axes == 1 { format!("FFT, f32, {rows} rows of {len}") } else { format!("FFT, f32, {rows} x {len}") };
    let targets = bench.gpu_targets(&[(pytorch::NAME, Target::SpeedAtLeast(target))]);
    Case { name, work: Work::Bytes(2 * size_of_val(&host[..])), tolerance: f32::TOLERANCE, targets }.race(ours, others)
}

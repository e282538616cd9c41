//! Sorting, selection and random numbers. Their results are exact: the error is 0 or 1.

use anyhow::Result;
use cl_runtime::kernels::{self, Philox};
use cl_runtime::prelude::*;

use super::Bench;
use crate::measure::{Case, Contender, Outcome, Target, Work};
use crate::peers::{Hardware, pytorch};

pub const TORCH: pytorch::Family = pytorch::Family(include_str!("algorithms.py"));
const BINS: u32 = 256;

/// The power of two that a job's length is.
fn power(bench: &Bench) -> u32 {
    match bench.hardware() {
        _ if bench.quick => 16,
        Hardware::Gpu(_) => 26,
        _ => 22,
    }
}

fn keys(bench: &Bench, bound: u32) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    Vec::from_iter((0..1 << power(bench)).map(|_| rng.u32(..bound)))
}

fn case(bench: &Bench, name: &str, target: (&'static str, f64)) -> Case {
    let (name, work) = (format!("{name}, 2^{}", power(bench)), Work::Bytes(size_of::<u32>() << power(bench)));
    Case { name, work, tolerance: 0.0, targets: bench.gpu_targets(&[(target.0, Target::SpeedAtLeast(target.1))]) }
}

fn beside_torch(bench: &Bench, name: &str, ours: Contender, job: &str, sizes: &[usize]) -> Result<Outcome> {
    let torch = TORCH.start(bench.hardware(), job, sizes);
    case(bench, name, (pytorch::NAME, 1.0)).race(ours, vec![(pytorch::NAME, torch)])
}

fn error(is_right: bool) -> f64 {
    f64::from(!is_right)
}

/// Every contender sorts a copy, which is part of its time.
pub fn sorts(bench: &Bench) -> Result<Vec<Outcome>> {
    let (queue, host) = (&bench.queue, keys(bench, u32::MAX));
    let (len, x, mut expected) = (host.len(), queue.upload(&host)?, host.clone());
    expected.sort_unstable();
    let (mut sorted, mut indices) = (queue.zeros(len)?, queue.zeros(len)?);

    let alone = |sorted: &mut _| queue.copy(&x, sorted).and_then(|()| kernels::sort(queue, sorted));
    alone(&mut sorted)?;
    let ours = bench.ours("", error(queue.read(&sorted)? == expected), || alone(&mut sorted));
    let peer = match bench.hardware() {
        Hardware::Gpu(_) => ("CuPy", TORCH.start(bench.hardware(), "sort_in_cupy", &[len])),
        _ => {
            let launch = || {
                std::hint::black_box(host.clone()).sort_unstable();
                Ok(())
            };
            ("std", Ok(Contender::new("sort_unstable, one core", 0.0, launch, || Ok(()))))
        }
    };
    let alone = case(bench, "Sort, u32", ("CuPy", 0.8)).race(ours, vec![peer])?;

    kernels::argsort(queue, &x, &mut indices)?;
    let is_right = queue.read(&indices)?.into_iter().map(|at| host[at as usize]).eq(expected);
    let ours = bench.ours("", error(is_right), || kernels::argsort(queue, &x, &mut indices));
    Ok(vec![alone, beside_torch(bench, "Sort with indices, u32", ours, "sort_pairs", &[len])?])
}

pub fn selections(bench: &Bench) -> Result<Vec<Outcome>> {
    let (queue, host) = (&bench.queue, keys(bench, BINS));
    let (sizes, x) = ([host.len(), BINS as usize], queue.upload(&host)?);
    let compaction = |name, job, expected: Vec<u32>, launch: &dyn Fn(&mut _, &mut _) -> cl_runtime::Result<()>| {
        let (mut out, mut count) = (queue.zeros(x.len())?, queue.zeros(1)?);
        launch(&mut out, &mut count)?;
        let is_right = queue.read(&out)?[..queue.read(&count)?[0]] == expected;
        beside_torch(bench, name, bench.ours("", error(is_right), || launch(&mut out, &mut count)), job, &sizes)
    };
    let is_low = cl_closure!(|x: u32| x < BINS / 2);
    let low = Vec::from_iter(host.iter().copied().filter(|x| is_low(*x)));
    let select =
        compaction("Select half, u32", "select", low, &|out, count| kernels::select(queue, &x, out, count, is_low))?;
    let firsts = Vec::from_iter(host.chunk_by(u32::eq).map(|run| run[0]));
    let unique = compaction("Unique, u32", "unique", firsts, &|out, count| kernels::unique(queue, &x, out, count))?;

    let (mut counts, mut expected) = (queue.zeros(BINS as usize)?, [0; BINS as usize]);
    host.iter().for_each(|x| expected[*x as usize] += 1);
    let launch = |counts: &mut _| kernels::histogram(queue, &x, counts, cl_closure!(|x: u32| Some(x as usize)));
    launch(&mut counts)?;
    let ours = bench.ours("", error(queue.read(&counts)? == expected), || launch(&mut counts));
    Ok(vec![select, unique, beside_torch(bench, "Histogram of 256 bins, u32", ours, "histogram", &sizes)?])
}

pub fn random(bench: &Bench) -> Result<Vec<Outcome>> {
    type Fill = fn(&Queue, &mut Buffer<f32>, u64, f32, f32) -> cl_runtime::Result<()>;
    let (queue, len) = (&bench.queue, 1 << power(bench));
    let fill = |name, job, fill: Fill, draw: fn(&mut Philox) -> [f32; 2]| {
        let (mut out, mut generator) = (queue.zeros(len)?, Philox::new(1, 0));
        fill(queue, &mut out, 1, 0.0, 1.0)?;
        let expected = std::iter::repeat_with(|| draw(&mut generator)).flatten();
        let is_right = queue.read(&out)?.into_iter().zip(expected).all(|(found, x)| (found - x).abs() < 1e-3);
        beside_torch(bench, name, bench.ours("", error(is_right), || fill(queue, &mut out, 1, 0.0, 1.0)), job, &[len])
    };
    Ok(vec![
        fill("Uniform draws, f32", "uniform", kernels::fill_uniform, |from| [from.uniform(), from.uniform()])?,
        fill("Normal draws, f32", "normal", kernels::fill_normal, Philox::normal_pair)?,
    ])
}

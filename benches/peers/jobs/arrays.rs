//! What the jobs over plain arrays share, and the two small ones: scan and transpose.

use anyhow::Result;
use cl_runtime::kernels::{inclusive_sum, transpose};
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::Bench;
use crate::data::Real;
use crate::measure::{Case, Contender, Outcome, Target, Work};
use crate::peers::pytorch;

const TORCH: pytorch::Family = pytorch::Family(include_str!("arrays.py"));

/// 256 MiB of f32, uniform in 1..2 as in arrays.py: no sum cancels and no quotient is large.
pub struct Input {
    pub host: Vec<f32>,
    pub device: Buffer<f32>,
}

impl Input {
    pub fn new(bench: &Bench, seed: u64) -> Result<Self> {
        let (len, mut rng) = (if bench.quick { 1 << 16 } else { 1 << 26 }, Rng::with_seed(seed));
        let host = Vec::from_iter((0..len).map(|_| 1.0 + rng.f32()));
        Ok(Self { device: bench.queue.upload(&host)?, host })
    }

    pub fn wide(&self) -> impl Iterator<Item = f64> {
        self.host.iter().map(|&x| x.into())
    }

    pub fn size(&self) -> String {
        format!("{} KiB", size_of_val(&self.host[..]) >> 10).replace("262144 KiB", "256 MiB")
    }
}

/// One case, beside a job of arrays.py.
pub struct Race<'a> {
    pub name: String,
    /// How many f32 one launch reads and writes.
    pub traffic: usize,
    pub torch: (&'a str, &'a [usize]),
    pub targets: &'a [(&'static str, Target)],
}

impl Race<'_> {
    pub fn run<'b, T: Num>(
        self,
        bench: &'b Bench,
        out: &'b mut Buffer<T>,
        reference: impl IntoIterator<Item = f64>,
        mut launch: impl FnMut(&mut Buffer<T>) -> cl_runtime::Result<()> + 'b,
        mut others: Vec<(&'static str, Result<Contender<'b>>)>,
    ) -> Result<Outcome> {
        launch(out)?;
        let pairs = bench.queue.read(out)?.into_iter().zip(reference);
        let (distance, size) = pairs.fold((0.0, f64::MIN_POSITIVE), |(distance, size), (got, want)| {
            (distance + (got.cast::<f64>() - want).powi(2), size + want * want)
        });
        let ours = bench.ours("", (distance / size).sqrt(), move || launch(out));
        others.insert(0, (pytorch::NAME, TORCH.start(bench.hardware(), self.torch.0, self.torch.1)));
        let (work, targets) = (Work::Bytes(self.traffic * size_of::<f32>()), bench.gpu_targets(self.targets));
        Case { name: self.name, work, tolerance: f32::TOLERANCE, targets }.race(ours, others)
    }
}

pub fn scan(bench: &Bench) -> Result<Vec<Outcome>> {
    let (queue, x) = (&bench.queue, Input::new(bench, 1)?);
    let len = x.host.len();
    let reference = x.wide().scan(0.0, |total, next| {
        *total += next;
        Some(*total)
    });
    let race = Race {
        name: format!("Inclusive sum, f32, {}", x.size()),
        traffic: 2 * len,
        torch: ("cumsum", &[len]),
        targets: &[(pytorch::NAME, Target::SpeedAtLeast(0.8))],
    };
    let launch = |out: &mut _| inclusive_sum(queue, &x.device, out);
    Ok(vec![race.run(bench, &mut queue.zeros(len)?, reference, launch, Vec::new())?])
}

pub fn transposes(bench: &Bench) -> Result<Vec<Outcome>> {
    let (queue, x) = (&bench.queue, &Input::new(bench, 1)?);
    let len = x.host.len();
    let case = |cols: usize| {
        let rows = len / cols;
        let name = format!("Transpose, f32, {rows} x {cols}");
        let race = Race { name, traffic: 2 * len, torch: ("transpose", &[rows, cols]), targets: &[] };
        let reference = (0..cols).flat_map(|col| x.host[col..].iter().step_by(cols).map(|&x| x.into()));
        let launch = |out: &mut _| transpose(queue, &x.device, out, rows, cols);
        race.run(bench, &mut queue.zeros(len)?, reference, launch, Vec::new())
    };
    [len.isqrt(), 4].into_iter().map(case).collect()
}

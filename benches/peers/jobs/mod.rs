//! The work that is timed: one file for each job.

mod adam;
mod adam_loop;
mod algorithms;
mod arrays;
mod attention;
mod cg;
mod clear;
mod elementwise;
mod fft;
mod gemm;
mod gemv;
mod gpt2;
mod halves;
mod launch;
mod matrices;
mod norms;
mod reduce;
mod softmax;
mod spmv;
mod tensor;
mod transfer;

use anyhow::Result;
use cl_runtime::DeviceKind;
use cl_runtime::prelude::*;

use crate::measure::{Contender, Outcome, Target};
use crate::peers::Hardware;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Job {
    Gemm,
    Tensor,
    Gemv,
    Adam,
    Clear,
    Elementwise,
    Reduce,
    Scan,
    Transpose,
    Sort,
    Select,
    Random,
    Fft,
    Softmax,
    Norms,
    Attention,
    HalfAttention,
    Linear,
    Gpt2,
    Spmv,
    Cg,
    Launch,
    Transfer,
}

impl Job {
    pub fn run(self, bench: &Bench) -> Result<Vec<Outcome>> {
        match self {
            Self::Gemm => gemm::run(bench),
            Self::Tensor => tensor::run(bench),
            Self::Gemv => gemv::run(bench),
            Self::Adam => adam::run(bench),
            Self::Clear => clear::run(bench),
            Self::Elementwise => elementwise::run(bench),
            Self::Reduce => reduce::run(bench),
            Self::Scan => arrays::scan(bench),
            Self::Transpose => arrays::transposes(bench),
            Self::Sort => algorithms::sorts(bench),
            Self::Select => algorithms::selections(bench),
            Self::Random => algorithms::random(bench),
            Self::Fft => fft::run(bench),
            Self::Softmax => softmax::run(bench),
            Self::Norms => norms::run(bench),
            Self::Attention => attention::run(bench),
            Self::HalfAttention => halves::attention(bench),
            Self::Linear => halves::linear(bench),
            Self::Gpt2 => gpt2::run(bench),
            Self::Spmv => spmv::run(bench),
            Self::Cg => cg::run(bench),
            Self::Launch => launch::run(bench),
            Self::Transfer => transfer::run(bench),
        }
    }
}

/// What every job is told.
pub struct Bench {
    pub queue: Queue,
    pub quick: bool,
    pub forced_variants: bool,
}

impl Bench {
    fn hardware(&self) -> Hardware<'_> {
        let device = self.queue.device();
        match device.kind() {
            DeviceKind::Host => Hardware::Host,
            DeviceKind::Cpu => Hardware::Cpu(device.name()),
            _ => Hardware::Gpu(device.name()),
        }
    }

    /// The targets that hold on a GPU, at full size.
    fn gpu_targets(&self, targets: &[(&'static str, Target)]) -> Vec<(&'static str, Target)> {
        if !self.quick && matches!(self.hardware(), Hardware::Gpu(_)) { targets.to_vec() } else { Vec::new() }
    }

    fn ours<'a>(
        &'a self,
        detail: impl Into<String>,
        error: f64,
        mut launch: impl FnMut() -> cl_runtime::Result<()> + 'a,
    ) -> Contender<'a> {
        Contender::new(detail, error, move || Ok(launch()?), || Ok(self.queue.finish()?))
    }
}

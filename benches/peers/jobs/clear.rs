//! Zeroing a buffer.

use anyhow::Result;
use cl_runtime::kernels::clear;
use cl_runtime::prelude::*;

use super::Bench;
use crate::data::{poison, worst};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::{device_copy, pytorch};

const TORCH: pytorch::Family = pytorch::Family(include_str!("clear.py"));

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let mebibytes = if bench.quick { 1 } else { 256 };
    let bytes = mebibytes << 20;
    let len = bytes / size_of::<f32>();

    let queue = &bench.queue;
    let mut buffer = queue.upload(&poison::<f32>(len))?;
    clear.launch(queue, &mut buffer)?;
    let error = worst(queue.read(&buffer)?.into_iter().map(f64::from));
    let ours = bench.ours("", error, move || clear.launch(queue, &mut buffer));

    let case = Case {
        name: format!("Clear, {mebibytes} MiB"),
        work: Work::Bytes(bytes),
        tolerance: 0.0,
        targets: bench.gpu_targets(&[pytorch::NAME, device_copy::NAME].map(|peer| (peer, Target::SpeedAtLeast(0.97)))),
    };
    let peers = vec![
        (pytorch::NAME, TORCH.start(bench.hardware(), "clear", &[len])),
        (device_copy::NAME, device_copy::start(queue, bytes)),
    ];
    Ok(vec![case.race(ours, peers)?])
}

//! Devices, queues, buffers and all that moves data between them.

#[path = "../common/mod.rs"]
mod common;
mod devices;
mod elements;
mod launches;
mod ndarray;
mod opencl;
mod outputs;
mod poison;
mod pool;
mod profile;
mod queues;
mod shaped;
mod transfers;
mod views;

use cl_runtime::prelude::*;

#[cl_kernel(grid = y.len(), requires = x.len() == y.len(), requires = a.is_finite())]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += a * x[i];
}

#[cl_kernel]
fn copy(out: &mut u64, x: &u64) {
    *out = *x;
}

fn refusal<T: std::fmt::Debug>(outcome: cl_runtime::Result<T>) -> String {
    outcome.unwrap_err().to_string()
}

#[cl_kernel]
fn add(x: &mut u64, amount: u64) {
    *x += amount;
}

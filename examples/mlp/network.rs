//! The layers, and the passes through them in both directions.

use std::ops::Range;

use anyhow::{Context, Result};
use cl_runtime::kernels::{MatrixLayout, Over, gemm, gemm_strided, sum, zip_map_in_place};
use cl_runtime::prelude::*;
use fastrand::Rng;

/// Where a layer's parameters lie among all. The weights are `inputs` x `outputs`.
struct Layer {
    inputs: usize,
    outputs: usize,
    weights: Range<usize>,
    biases: Range<usize>,
}

/// A batch is a matrix with a row for each sample. One that is smaller than `batch` uses the start of each buffer.
pub struct Network {
    queue: Queue,
    layers: Vec<Layer>,
    pub widths: Vec<usize>,
    pub batch: usize,
    /// Those of all layers in one buffer, so that one launch of Adam updates them.
    pub params: Buffer<f32>,
    pub param_grads: Buffer<f32>,
    /// The inputs, and then each layer's outputs. The last are the logits.
    pub activations: Vec<Buffer<f32>>,
    /// The gradient of the loss by each layer's outputs, before its ReLU.
    pub output_grads: Vec<Buffer<f32>>,
}

impl Network {
    /// The parameters start as PyTorch's would: uniform within 1 over the root of a layer's inputs.
    pub fn new(queue: &Queue, widths: &[usize], batch: usize, rng: &mut Rng) -> Result<Self> {
        let too_large = || format!("layers of {widths:?} are too large for batches of {batch}");
        let (mut layers, mut len) = (Vec::new(), 0);
        for &[inputs, outputs] in widths.array_windows() {
            let end = inputs
                .checked_add(1)
                .and_then(|rows| rows.checked_mul(outputs)?.checked_add(len))
                .with_context(too_large)?;
            layers.push(Layer { inputs, outputs, weights: len..end - outputs, biases: end - outputs..end });
            len = end;
        }
        let batches = |widths: &[usize]| -> Result<Vec<_>> {
            widths.iter().map(|width| queue.zeros(width.saturating_mul(batch)).with_context(too_large)).collect()
        };
        let (param_grads, activations, output_grads) =
            (queue.zeros(len).with_context(too_large)?, batches(widths)?, batches(&widths[1..])?);

        let mut params = Vec::with_capacity(len);
        for layer in &layers {
            params.resize_with(layer.biases.end, || (2.0 * rng.f32() - 1.0) / (layer.inputs as f32).sqrt());
        }
        let (queue, widths, params) = (queue.clone(), widths.to_vec(), queue.upload(&params)?);
        Ok(Self { queue, layers, widths, batch, params, param_grads, activations, output_grads })
    }

    /// From the first activations to the last.
    pub fn forward(&mut self, rows: usize) -> Result<()> {
        for (index, &Layer { inputs, outputs, ref weights, ref biases }) in self.layers.iter().enumerate() {
            let [x, y] = self.activations.get_disjoint_mut([index, index + 1])?;
            let (x, mut y) = (x.view(..rows * inputs)?, y.view_mut(..rows * outputs)?);
            let (weights, biases) = (self.params.view(weights.clone())?, self.params.view(biases.clone())?);
            gemm.launch(&self.queue, &x, &weights, &mut y, rows, outputs, inputs, 1.0, 0.0)?;
            activate.launch(&self.queue, &mut y, &biases, index + 1 < self.layers.len())?;
        }
        Ok(())
    }

    /// From the last of `output_grads` to `param_grads`.
    pub fn backward(&mut self, rows: usize) -> Result<()> {
        let queue = &self.queue;
        for (index, &Layer { inputs, outputs, ref weights, ref biases }) in self.layers.iter().enumerate().rev() {
            let (x_layout, y_layout, w_layout) =
                (MatrixLayout::new(rows, inputs), MatrixLayout::new(rows, outputs), MatrixLayout::new(inputs, outputs));
            let (earlier, later) = self.output_grads.split_at_mut(index);
            let (x, dy) = (self.activations[index].view(..rows * inputs)?, later[0].view(..rows * outputs)?);

            let mut dw = self.param_grads.view_mut(weights.clone())?;
            gemm_strided.launch(queue, &x, x_layout.transposed(), &dy, y_layout, &mut dw, w_layout, 1.0, 0.0)?;
            drop(dw);
            sum.launch(queue, &dy, &mut *self.param_grads.view_mut(biases.clone())?, Over::Columns(rows, outputs))?;

            if let Some(dx) = earlier.last_mut() {
                let (w, mut dx) = (self.params.view(weights.clone())?, dx.view_mut(..rows * inputs)?);
                gemm_strided.launch(queue, &dy, y_layout, &w, w_layout.transposed(), &mut dx, x_layout, 1.0, 0.0)?;
                zip_map_in_place.launch(queue, &mut dx, &x, cl_closure!(|dx, x| if x > 0.0 { dx } else { 0.0 }))?;
            }
        }
        Ok(())
    }
}

#[cl_kernel]
fn activate(y: &mut f32, biases: &[f32], relu: bool) {
    let biased = *y + biases[global_id(0) % biases.len()];
    *y = if relu && biased < 0.0 { 0.0 } else { biased };
}

//! Epochs of steps. Every buffer is made beforehand, and the host waits for the device once in each epoch.

use std::ops::Range;

use anyhow::Result;
use cl_runtime::kernels::{AdamConfig, adam, softmax};
use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::data::Samples;
use crate::network::Network;

/// How the network did on one sample.
#[derive(Clone, Copy, ClType, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Score {
    loss: f32,
    is_right: u32,
}

pub fn mean_loss(scores: &[Score]) -> f64 {
    scores.iter().map(|score| f64::from(score.loss)).sum::<f64>() / scores.len() as f64
}

pub fn accuracy(scores: &[Score]) -> f64 {
    scores.iter().map(|score| f64::from(score.is_right)).sum::<f64>() / scores.len() as f64
}

pub struct DeviceSamples {
    features: Buffer<f32>,
    labels: Buffer<u32>,
    /// The samples in the order of their turns, on the host and on the device.
    order: Vec<u32>,
    turns: Buffer<u32>,
    /// One for each turn.
    scores: Buffer<Score>,
}

impl DeviceSamples {
    pub fn new(queue: &Queue, samples: &Samples) -> Result<Self> {
        let order = Vec::from_iter(0..u32::try_from(samples.len())?);
        let (features, labels) = (queue.upload(&samples.features)?, queue.upload(&samples.labels)?);
        Ok(Self { features, labels, turns: queue.upload(&order)?, scores: queue.zeros(order.len())?, order })
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn order(&self) -> &[u32] {
        &self.order
    }

    pub fn shuffle(&mut self, queue: &Queue, rng: &mut Rng) -> Result<()> {
        rng.shuffle(&mut self.order);
        Ok(queue.write(&mut self.turns, &self.order)?)
    }

    fn batches(&self, batch: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.len();
        (0..len).step_by(batch).map(move |first| first..len.min(first + batch))
    }
}

pub struct Trainer {
    queue: Queue,
    network: Network,
    config: AdamConfig,
    moments: [Buffer<f32>; 2],
    steps: u64,
}

impl Trainer {
    pub fn new(queue: &Queue, network: Network, config: AdamConfig) -> Result<Self> {
        let moments = [queue.zeros(network.params.len())?, queue.zeros(network.params.len())?];
        Ok(Self { queue: queue.clone(), network, config, moments, steps: 0 })
    }

    /// One epoch. Each sample is scored just before the step that learns from it.
    pub fn train(&mut self, samples: &mut DeviceSamples, mut after_step: impl FnMut()) -> Result<Vec<Score>> {
        for turns in samples.batches(self.network.batch) {
            self.predict(samples, turns.clone())?;
            self.network.backward(turns.len())?;
            self.steps += 1;
            let (Network { params, param_grads, .. }, [m, v]) = (&mut self.network, &mut self.moments);
            adam.launch(&self.queue, params, param_grads, m, v, &self.config, self.steps)?;
            after_step();
        }
        Ok(self.queue.read(&samples.scores)?)
    }

    pub fn test(&mut self, samples: &mut DeviceSamples) -> Result<Vec<Score>> {
        for turns in samples.batches(self.network.batch) {
            self.predict(samples, turns)?;
        }
        Ok(self.queue.read(&samples.scores)?)
    }

    /// Scores a batch, and leaves the gradient of its mean loss by the logits in the network.
    fn predict(&mut self, samples: &mut DeviceSamples, turns: Range<usize>) -> Result<()> {
        let (queue, network) = (&self.queue, &mut self.network);
        let (rows, last) = (turns.len(), network.widths.len() - 1);
        let (width, classes) = (network.widths[0], network.widths[last]);
        let (picks, mut scores) = (samples.turns.view(turns.clone())?, samples.scores.view_mut(turns)?);
        pick_rows.launch(
            queue,
            &mut *network.activations[0].view_mut(..rows * width)?,
            &samples.features,
            &picks,
            width,
        )?;
        network.forward(rows)?;

        let logits = network.activations[last].view(..rows * classes)?;
        let mut probabilities = network.output_grads[last - 1].view_mut(..rows * classes)?;
        softmax.launch(queue, &logits, &mut probabilities, rows, classes)?;
        Ok(cross_entropy.launch(queue, &mut scores, &picks, &samples.labels, &logits, &mut probabilities, classes)?)
    }
}

#[cl_kernel]
fn pick_rows(picked: &mut f32, matrix: &[f32], picks: &[u32], width: usize) {
    *picked = matrix[picks[global_id(0) / width] as usize * width + global_id(0) % width];
}

/// Scores each row, and turns its probabilities into the gradient.
#[cl_kernel]
fn cross_entropy(
    score: &mut Score,
    pick: &u32,
    labels: &[u32],
    logits: &[f32],
    probabilities: &mut [f32],
    classes: usize,
) {
    let (label, start) = (labels[*pick as usize] as usize, global_id(0) * classes);
    let (logits, probabilities) = (&logits[start..][..classes], &mut probabilities[start..][..classes]);
    let guess = (1..classes).fold(0, |best, class| if logits[class] > logits[best] { class } else { best });
    // By way of the largest probability, since the label's own may have underflowed to 0.
    let loss = logits[guess] - logits[label] - probabilities[guess].ln();
    *score = Score { loss, is_right: u32::from(guess == label) };

    probabilities[label] -= 1.0;
    for gradient in probabilities {
        *gradient /= global_size(0) as f32;
    }
}

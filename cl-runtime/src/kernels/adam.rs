//! The Adam and AdamW optimisers.

use crate::prelude::*;
use crate::{Error, FloatElement, NumElement, Result};

use super::arguments::same_lengths;

/// The settings of [`adam`] and [`adamw`]. The defaults are those of `torch.optim.Adam`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdamConfig {
    lr: f64,
    beta1: f64,
    beta2: f64,
    eps: f64,
    weight_decay: f64,
}

impl Default for AdamConfig {
    fn default() -> Self {
        Self { lr: 1e-3, beta1: 0.9, beta2: 0.999, eps: 1e-8, weight_decay: 0.0 }
    }
}

impl AdamConfig {
    /// The learning rate: 0 or more, by default 0.001.
    #[must_use]
    pub fn lr(self, lr: impl Into<f64>) -> Self {
        Self { lr: lr.into(), ..self }
    }

    /// The share of the old first and second moment that a step keeps: from 0 to below 1, by default 0.9 and 0.999.
    #[must_use]
    pub fn betas(self, beta1: impl Into<f64>, beta2: impl Into<f64>) -> Self {
        Self { beta1: beta1.into(), beta2: beta2.into(), ..self }
    }

    /// What is added to the root of the bias-corrected second moment: 0 or more, by default 1e-8.
    #[must_use]
    pub fn eps(self, eps: impl Into<f64>) -> Self {
        Self { eps: eps.into(), ..self }
    }

    /// 0 or more, by default 0. [`adam`] adds `weight_decay * param` to the gradient, and [`adamw`] takes `lr` times
    /// that from the parameter.
    #[must_use]
    pub fn weight_decay(self, weight_decay: impl Into<f64>) -> Self {
        Self { weight_decay: weight_decay.into(), ..self }
    }

    fn check(&self, call: &'static str) -> Result<()> {
        let refusal = |reason| Error::invalid_argument(call, reason);
        for (name, value) in [("lr", self.lr), ("eps", self.eps), ("weight_decay", self.weight_decay)] {
            if !(0.0..f64::INFINITY).contains(&value) {
                return Err(refusal(format!("`{name}` is {value}, but must be finite and at least 0")));
            }
        }
        for (name, value) in [("beta1", self.beta1), ("beta2", self.beta2)] {
            if !(0.0..1.0).contains(&value) {
                return Err(refusal(format!("`{name}` is {value}, but must be at least 0 and below 1")));
            }
        }
        Ok(())
    }
}

/// One step of Adam with bias correction and L2 weight decay, as `torch.optim.Adam` takes it.
///
/// `m` and `v` are the first and second moments, zero before the first step. `step` is any integer and counts from 1.
///
/// # Errors
/// [`Error::InvalidArgument`] if the lengths differ, a setting is out of its range, or `step` is below 1.
///
/// ```
/// use cl_runtime::kernels::{AdamConfig, adam};
/// use cl_runtime::prelude::*;
///
/// let q = Queue::auto()?;
/// let (mut params, grads) = (q.upload(&[1.0f32])?, q.upload(&[4.0])?);
/// let (mut m, mut v) = (q.zeros(1)?, q.zeros(1)?);
/// adam.launch(&q, &mut params, &grads, &mut m, &mut v, &AdamConfig::default().lr(0.25), 1)?;
/// assert!((q.read(&params)?[0] - 0.75).abs() < 1e-6);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub fn adam<T: Float>(
    queue: &Queue,
    params: &mut Buffer<T>,
    grads: &Buffer<T>,
    m: &mut Buffer<T>,
    v: &mut Buffer<T>,
    config: &AdamConfig,
    step: impl TryInto<u64>,
) -> Result<()> {
    let _name = queue.named("adam");
    let factors = factors([params.len(), grads.len(), m.len(), v.len()], config, step, Decay::Penalty)?;
    adam_step(queue, params, grads, m, v, factors)
}

/// One step of AdamW, as `torch.optim.AdamW` takes it: [`adam`], but the weight decay shrinks the parameters directly
/// and stays out of the moments.
///
/// The decay is 0 unless `config` sets it, where PyTorch's default is 0.01.
///
/// # Errors
/// As [`adam`].
pub fn adamw<T: Float>(
    queue: &Queue,
    params: &mut Buffer<T>,
    grads: &Buffer<T>,
    m: &mut Buffer<T>,
    v: &mut Buffer<T>,
    config: &AdamConfig,
    step: impl TryInto<u64>,
) -> Result<()> {
    let _name = queue.named("adamw");
    let factors = factors([params.len(), grads.len(), m.len(), v.len()], config, step, Decay::Decoupled)?;
    adam_step(queue, params, grads, m, v, factors)
}

/// [`adamw`] for a model that computes in halves. `params` and the moments are `f32`, and `grads` are halves or `f32`.
/// `rounded` gets the new parameters, as the model reads them.
///
/// # Errors
/// As [`adam`].
#[expect(clippy::too_many_arguments, reason = "those of `adamw`, and a buffer more")]
pub fn adamw_mixed<T: FloatElement, G: NumElement<Wide = T::Wide>>(
    queue: &Queue,
    params: &mut Buffer<T::Wide>,
    rounded: &mut Buffer<T>,
    grads: &Buffer<G>,
    m: &mut Buffer<T::Wide>,
    v: &mut Buffer<T::Wide>,
    config: &AdamConfig,
    step: impl TryInto<u64>,
) -> Result<()> {
    let _name = queue.named("adamw_mixed");
    same_lengths("adamw", &[("params", params.len()), ("rounded", rounded.len())])?;
    let factors = factors([params.len(), grads.len(), m.len(), v.len()], config, step, Decay::Decoupled)?;
    mixed_step(queue, params, rounded, grads, m, v, factors)
}

enum Decay {
    Penalty,
    Decoupled,
}

/// Checks the settings, and the lengths of the buffers.
fn factors<T: Float>(
    [params, grads, m, v]: [usize; 4],
    config: &AdamConfig,
    step: impl TryInto<u64>,
    decay: Decay,
) -> Result<Factors<T>> {
    let (call, penalty, param_keep) = match decay {
        Decay::Penalty => ("adam", config.weight_decay, 1.0),
        Decay::Decoupled => ("adamw", 0.0, 1.0 - config.lr * config.weight_decay),
    };
    let refusal = |reason: String| Error::invalid_argument(call, reason);
    config.check(call)?;
    let Ok(step @ 1..) = step.try_into() else {
        return Err(refusal("`step` counts from 1 and must fit 64 bits".into()));
    };
    for (name, len) in [("grads", grads), ("m", m), ("v", v)] {
        if len != params {
            return Err(refusal(format!("`{name}` has {len} elements, but `params` has {params}")));
        }
    }
    let bias = |beta: f64| 1.0 - beta.powf(step as f64);
    Ok(Factors {
        penalty: penalty.cast(),
        param_keep: param_keep.cast(),
        m_gain: (1.0 - config.beta1).cast(),
        v_keep: config.beta2.cast(),
        v_gain: (1.0 - config.beta2).cast(),
        v_bias_root: bias(config.beta2).sqrt().cast(),
        eps: config.eps.cast(),
        step_size: (config.lr / bias(config.beta1)).cast(),
    })
}

/// What a step has in common for all parameters. Worked out in f64, since `1 - beta` loses digits in f32.
#[derive(Clone, Copy, ClType)]
struct Factors<T> {
    penalty: T,
    param_keep: T,
    m_gain: T,
    v_keep: T,
    v_gain: T,
    v_bias_root: T,
    eps: T,
    step_size: T,
}

#[cl_kernel(link_late)]
fn adam_step<T: Float>(param: &mut T, grad: &T, m: &mut T, v: &mut T, factors: Factors<T>) {
    take_step(param, *grad, m, v, factors);
}

#[cl_kernel(link_late)]
fn mixed_step<F: Float, T: NumElement<Wide = F>, G: NumElement<Wide = F>>(
    param: &mut F,
    rounded: &mut T,
    grad: &G,
    m: &mut F,
    v: &mut F,
    factors: Factors<F>,
) {
    take_step(param, grad.to_wide(), m, v, factors);
    *rounded = T::from_wide(*param);
}

#[cl_fn]
fn take_step<T: Float>(param: &mut T, mut grad: T, m: &mut T, v: &mut T, factors: Factors<T>) {
    let old = *param;
    // Without decay, an infinite parameter must not turn its moments into NaN.
    if factors.penalty != T::ZERO {
        grad += factors.penalty * old;
    }
    let mean = lerp(*m, grad, factors.m_gain);
    let mean_square = factors.v_keep * *v + factors.v_gain * grad * grad;
    *m = mean;
    *v = mean_square;
    *param =
        old * factors.param_keep - factors.step_size * mean / (mean_square.sqrt() / factors.v_bias_root + factors.eps);
}

/// Measured from the nearer end, so that a weight of 1 gives exactly `to`.
#[cl_fn]
fn lerp<T: Float>(from: T, to: T, weight: T) -> T {
    let rest = T::ONE - weight;
    if weight < rest { from + weight * (to - from) } else { to - rest * (to - from) }
}

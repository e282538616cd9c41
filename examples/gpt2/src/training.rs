//! A step of training: the mean cross-entropy of a batch, its gradients, and AdamW. There is no dropout.
//!
//! Activations and their gradients have the model's type. The parameters' gradients and the optimiser's state are `f32`.

use cl_runtime::kernels::views::{self, AttentionGrads, AttentionOptions};
use cl_runtime::kernels::{self, AdamConfig, AttentionMask, Linear, Over};
use cl_runtime::prelude::*;
use cl_runtime::{Result, Shaped};

use super::model::{Block, Config, GELU_FACTORS, Layer, Model, Parameters, Real, Tensor, gate, matrix, matrix_mut};

/// Rows of logits start at multiples of this, so that the products read them in place.
const ROW_ALIGNMENT: usize = 64;

#[derive(Clone, Copy)]
pub struct BatchShape {
    pub sequences: usize,
    pub len: usize,
}

pub struct Trainer<T> {
    pub model: Model<T>,
    /// For each tensor: its numbers in `f32`, and AdamW's two moments.
    state: Vec<[Buffer<f32>; 3]>,
    grads: Parameters<Buffer<f32>>,
    adam: AdamConfig,
    steps: u64,
    batch: BatchShape,
    /// For each token of the batch: its id, the id after it, its position and its loss.
    inputs: Buffer<u32>,
    targets: Buffer<u32>,
    positions: Buffer<u32>,
    losses: Buffer<f32>,
    /// The residual before each block, and after the last.
    residuals: Vec<Buffer<T>>,
    saved: Vec<Saved<T>>,
    normalised: Buffer<T>,
    logits: Buffer<T>,
    flowing: Flowing<T>,
}

/// What a block's forward pass keeps for its backward pass.
struct Saved<T> {
    attention_input: Buffer<T>,
    qkv: Buffer<T>,
    attended: Buffer<T>,
    /// The residual between attention and the MLP.
    middle: Buffer<T>,
    mlp_input: Buffer<T>,
    hidden: Buffer<T>,
    activated: Buffer<T>,
}

/// The gradients of the activations of the block at hand.
struct Flowing<T> {
    residual: Buffer<T>,
    /// Of a norm's result, or of attention's.
    narrow: Buffer<T>,
    qkv: Buffer<T>,
    hidden: Buffer<T>,
}

impl<T: Real> Trainer<T> {
    /// `numbers` is as for [`Model::new`].
    pub fn new(
        queue: &Queue,
        config: Config,
        mut numbers: impl FnMut(&Tensor) -> anyhow::Result<Vec<f32>>,
        batch: BatchShape,
        adam: AdamConfig,
    ) -> anyhow::Result<Self> {
        let mut state = Vec::new();
        let model = Model::new(queue, config, |tensor| {
            let numbers = numbers(tensor)?;
            state.push([queue.upload(&numbers)?, queue.zeros(numbers.len())?, queue.zeros(numbers.len())?]);
            Ok(numbers)
        })?;
        let (Config { width, inner, .. }, rows) = (config, batch.sequences.saturating_mul(batch.len));
        let zeros = |cols: usize| queue.zeros::<T>(rows.saturating_mul(cols));
        let saved = |_| {
            Ok(Saved {
                attention_input: zeros(width)?,
                qkv: zeros(3 * width)?,
                attended: zeros(width)?,
                middle: zeros(width)?,
                mlp_input: zeros(width)?,
                hidden: zeros(inner)?,
                activated: zeros(inner)?,
            })
        };
        let mut trainer = Self {
            logits: zeros(config.vocabulary.next_multiple_of(ROW_ALIGNMENT))?,
            model,
            state,
            grads: Parameters::new(config, |tensor| queue.zeros(tensor.len()))?,
            adam,
            steps: 0,
            batch,
            inputs: queue.zeros(rows)?,
            targets: queue.zeros(rows)?,
            positions: queue.upload(&Vec::from_iter((0..).take(batch.len).cycle().take(rows)))?,
            losses: queue.zeros(rows)?,
            residuals: (0..=config.blocks).map(|_| zeros(width)).collect::<Result<_>>()?,
            saved: (0..config.blocks).map(saved).collect::<Result<_>>()?,
            normalised: zeros(width)?,
            flowing: Flowing {
                residual: zeros(width)?,
                narrow: zeros(width)?,
                qkv: zeros(3 * width)?,
                hidden: zeros(inner)?,
            },
        };
        queue.build_ahead(|queue| trainer.run(queue, 1))?;
        Ok(trainer)
    }

    /// Starts a step on the batch's sequences, which lie back to back in `text`. That has one token more.
    pub fn step(&mut self, queue: &Queue, text: &[u32]) -> Result<()> {
        queue.write(&mut self.inputs, &text[..text.len() - 1])?;
        queue.write(&mut self.targets, &text[1..])?;
        self.steps += 1;
        self.run(queue, self.steps)
    }

    /// The mean loss of the last step, before its update.
    pub fn loss(&self, queue: &Queue) -> Result<f64> {
        Ok(queue.read(&self.losses)?.into_iter().map(f64::from).sum::<f64>() / self.losses.len() as f64)
    }

    /// The tensors in `f32`, in the order of [`Parameters::new`].
    pub fn exact_parameters(&self) -> impl Iterator<Item = &Buffer<f32>> {
        self.state.iter().map(|[numbers, ..]| numbers)
    }

    fn run(&mut self, queue: &Queue, step: u64) -> Result<()> {
        self.forward(queue)?;
        self.backward(queue)?;
        let tensors = self.model.parameters.iter_mut().zip(self.grads.iter_mut()).zip(&mut self.state);
        for ((rounded, grad), [exact, m, v]) in tensors {
            kernels::adamw_mixed(queue, exact, rounded, grad, m, v, &self.adam, step)?;
        }
        Ok(())
    }

    /// Leaves the losses, and the gradient of their mean in place of the logits.
    fn forward(&mut self, queue: &Queue) -> Result<()> {
        let _label = queue.labelled("forward");
        let (model, layers) = (&self.model, Layers { queue, config: self.model.config, batch: self.batch });
        let (rows, first) = (layers.rows(), &mut self.residuals[0]);
        kernels::embedding(queue, model.token_table()?, self.inputs.shaped([rows])?, matrix_mut(first, rows)?)?;
        kernels::add_embedding(
            queue,
            model.position_table()?,
            self.positions.shaped([rows])?,
            matrix_mut(first, rows)?,
        )?;
        for (number, (block, saved)) in model.parameters.blocks.iter().zip(&mut self.saved).enumerate() {
            let (before, after) = self.residuals.split_at_mut(number + 1);
            layers.block(block, &before[number], saved, &mut after[0])?;
        }
        layers.norm(&model.parameters.last_norm, &self.residuals[model.config.blocks], &mut self.normalised)?;
        let _label = queue.labelled("logits");
        let mut logits = matrix_mut(&mut self.logits, rows)?.slice_axis(1, 0..model.config.vocabulary, 1)?;
        Linear::new(model.token_table()?).launch(queue, matrix(&self.normalised, rows)?, logits.view_mut())?;
        kernels::cross_entropy_backward(queue, logits, &self.targets, &mut self.losses, 1.0 / rows as f32)
    }

    fn backward(&mut self, queue: &Queue) -> Result<()> {
        let _label = queue.labelled("backward");
        let Self { model, grads, flowing, residuals, .. } = self;
        let (config, layers) = (model.config, Layers { queue, config: model.config, batch: self.batch });
        let rows = layers.rows();
        let logits = matrix(&self.logits, rows)?.slice_axis(1, 0..config.vocabulary, 1)?;
        let label = queue.labelled("logits");
        layers.product_backward(
            model.token_table()?,
            &self.normalised,
            logits,
            &mut grads.tokens,
            &mut flowing.narrow,
        )?;
        drop(label);
        queue.fill(&mut flowing.residual, T::from_wide(0.0))?;
        layers.norm_backward(&model.parameters.last_norm, &residuals[config.blocks], &mut grads.last_norm, flowing)?;
        for (number, (block, block_grads)) in model.parameters.blocks.iter().zip(&mut grads.blocks).enumerate().rev() {
            layers.block_backward(block, &residuals[number], &self.saved[number], block_grads, flowing)?;
        }
        queue.fill(&mut grads.positions, 0.0)?;
        let first = matrix(&flowing.residual, rows)?;
        let tables = [(&self.inputs, &mut grads.tokens), (&self.positions, &mut grads.positions)];
        tables.into_iter().try_for_each(|(ids, table)| {
            let shape = [table.len() / config.width, config.width];
            kernels::embedding_backward(queue, ids.shaped([rows])?, first, table.shaped_mut(shape)?)
        })
    }
}

/// Runs layers on a batch.
#[derive(Clone, Copy)]
struct Layers<'a> {
    queue: &'a Queue,
    config: Config,
    batch: BatchShape,
}

impl Layers<'_> {
    fn rows(self) -> usize {
        self.batch.sequences * self.batch.len
    }

    fn block<T: Real>(
        self,
        block: &Block<Buffer<T>>,
        x: &Buffer<T>,
        saved: &mut Saved<T>,
        y: &mut Buffer<T>,
    ) -> Result<()> {
        let (Self { queue, config, batch: BatchShape { sequences, len } }, rows) = (self, self.rows());
        let Saved { attention_input, qkv, attended, middle, mlp_input, hidden, activated } = saved;
        self.norm(&block.attention_norm, x, attention_input)?;
        block.qkv.linear()?.launch(queue, matrix(attention_input, rows)?, matrix_mut(qkv, rows)?)?;
        let inputs = config.unpacked(qkv, sequences, len)?;
        views::attention(queue, inputs, config.by_heads_mut(attended, sequences, len)?, &causal())?;
        let projection = block.projection.linear()?.residual(matrix(x, rows)?);
        projection.launch(queue, matrix(attended, rows)?, matrix_mut(middle, rows)?)?;

        self.norm(&block.mlp_norm, middle, mlp_input)?;
        block.up.linear()?.launch(queue, matrix(mlp_input, rows)?, matrix_mut(hidden, rows)?)?;
        kernels::map(queue, hidden, activated, cl_closure!(|x: T| T::from_wide(x.to_wide() * gate(x.to_wide()))))?;
        block.down.linear()?.residual(matrix(middle, rows)?).launch(
            queue,
            matrix(activated, rows)?,
            matrix_mut(y, rows)?,
        )
    }

    /// Turns `flowing.residual` from the gradient of the block's result into that of `x`.
    fn block_backward<T: Real>(
        self,
        block: &Block<Buffer<T>>,
        x: &Buffer<T>,
        saved: &Saved<T>,
        grads: &mut Block<Buffer<f32>>,
        flowing: &mut Flowing<T>,
    ) -> Result<()> {
        let Self { queue, config, batch: BatchShape { sequences, len } } = self;
        self.linear_backward(&block.down, &saved.activated, &flowing.residual, &mut grads.down, &mut flowing.hidden)?;
        let through_gelu = cl_closure!(|grad: T, x: T| T::from_wide(grad.to_wide() * gelu_slope(x.to_wide())));
        kernels::zip_map_in_place(queue, &mut flowing.hidden, &saved.hidden, through_gelu)?;
        self.linear_backward(&block.up, &saved.mlp_input, &flowing.hidden, &mut grads.up, &mut flowing.narrow)?;
        self.norm_backward(&block.mlp_norm, &saved.middle, &mut grads.mlp_norm, flowing)?;

        let Flowing { residual, narrow, qkv, .. } = flowing;
        self.linear_backward(&block.projection, &saved.attended, residual, &mut grads.projection, narrow)?;
        views::attention_backward(
            queue,
            config.unpacked(&saved.qkv, sequences, len)?,
            config.by_heads(&saved.attended, sequences, len)?,
            config.by_heads(narrow, sequences, len)?,
            AttentionGrads::Packed(config.by_heads_mut(qkv, sequences, len)?),
            &causal(),
        )?;
        self.linear_backward(&block.qkv, &saved.attention_input, qkv, &mut grads.qkv, narrow)?;
        self.norm_backward(&block.attention_norm, x, &mut grads.attention_norm, flowing)
    }

    fn norm<T: Real>(self, norm: &Layer<Buffer<T>>, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()> {
        kernels::layer_norm(self.queue, x, &norm.weight, &norm.bias, y, self.rows(), self.config.width, self.config.eps)
    }

    /// Takes the gradient of the norm's result from `narrow`, and adds that of `x` to `residual`.
    fn norm_backward<T: Real>(
        self,
        norm: &Layer<Buffer<T>>,
        x: &Buffer<T>,
        Layer { weight, bias }: &mut Layer<Buffer<f32>>,
        Flowing { residual, narrow, .. }: &mut Flowing<T>,
    ) -> Result<()> {
        let (queue, Config { width, eps, .. }) = (self.queue, self.config);
        queue.fill(weight, 0.0)?;
        queue.fill(bias, 0.0)?;
        kernels::layer_norm_backward(queue, x, &norm.weight, narrow, residual, weight, bias, self.rows(), width, eps)
    }

    fn linear_backward<T: Real>(
        self,
        layer: &Layer<Buffer<T>>,
        x: &Buffer<T>,
        y_grad: &Buffer<T>,
        grads: &mut Layer<Buffer<f32>>,
        x_grad: &mut Buffer<T>,
    ) -> Result<()> {
        kernels::sum(self.queue, y_grad, &mut grads.bias, Over::Columns(self.rows(), layer.bias.len()))?;
        self.product_backward(layer.matrix()?, x, matrix(y_grad, self.rows())?, &mut grads.weight, x_grad)
    }

    /// The gradients of `y = x weights^T` are two more such products, of transposed views.
    fn product_backward<T: Real>(
        self,
        weights: Shaped<'_, T, 2>,
        x: &Buffer<T>,
        y_grad: Shaped<'_, T, 2>,
        weights_grad: &mut Buffer<f32>,
        x_grad: &mut Buffer<T>,
    ) -> Result<()> {
        let label = self.queue.labelled("weights");
        Linear::new(matrix(x, self.rows())?.t()).launch(
            self.queue,
            y_grad.t(),
            weights_grad.shaped_mut(weights.shape())?,
        )?;
        drop(label);
        Linear::new(weights.t()).launch(self.queue, y_grad, matrix_mut(x_grad, self.rows())?)
    }
}

fn causal() -> AttentionOptions<'static> {
    AttentionOptions::default().mask(AttentionMask::Causal)
}

#[cl_fn]
fn gelu_slope(x: f32) -> f32 {
    let open = gate(x);
    open + x * open * (1.0 - open) * (GELU_FACTORS[0] + 3.0 * GELU_FACTORS[1] * x * x)
}

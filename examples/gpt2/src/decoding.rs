//! Greedy decoding of one sequence. A token takes five launches for each block, and never leaves the device.

use std::ops::Range;

use cl_runtime::kernels::views::{self, AttentionOptions};
use cl_runtime::kernels::{AttentionMask, Linear, Over, add_embedding, argmax, embedding};
use cl_runtime::prelude::*;
use cl_runtime::{Pinned, Result};

use super::model::{Config, Model, Real, gate, matrix, matrix_mut};

/// A prompt up to this long goes in token by token, which is quicker than building the kernels for many rows.
const SHORT_PROMPT: usize = 32;

pub struct Decoder<'a, T> {
    model: &'a Model<T>,
    /// For each block, a row of queries, keys and values for each position. Attention reads it in place.
    caches: Vec<Buffer<T>>,
    /// The prompt, and the latest prediction.
    prompt: Buffer<usize>,
    next: Buffer<usize>,
    /// 0, 1, 2 and so on.
    positions: Buffer<usize>,
    /// The activations of a single token, which are kept so that a step allocates nothing.
    single: Activations<T>,
    logits: Buffer<f32>,
    arriving: Pinned<usize>,
}

/// The tokens that go through the blocks, by their positions.
enum Input {
    Prompt(Range<usize>),
    Latest(usize),
}

struct Activations<T> {
    residual: Buffer<T>,
    attended: Buffer<T>,
    hidden: Buffer<T>,
}

impl<T: Real> Activations<T> {
    fn new(queue: &Queue, Config { width, inner, .. }: Config, rows: usize) -> Result<Self> {
        let zeros = |cols| queue.zeros(rows * cols);
        Ok(Self { residual: zeros(width)?, attended: zeros(width)?, hidden: zeros(inner)? })
    }
}

impl<'a, T: Real> Decoder<'a, T> {
    /// Also builds the kernels of a step, all at once.
    pub fn new(queue: &Queue, model: &'a Model<T>) -> Result<Self> {
        let config @ Config { positions, width, .. } = model.config;
        let mut decoder = Self {
            model,
            caches: (0..config.blocks).map(|_| queue.zeros(positions * 3 * width)).collect::<Result<_>>()?,
            prompt: queue.zeros(positions)?,
            next: queue.zeros(1)?,
            positions: queue.upload(&Vec::from_iter(0..positions))?,
            single: Activations::new(queue, config, 1)?,
            logits: queue.zeros(config.vocabulary)?,
            arriving: queue.pinned(1)?,
        };
        queue.build_ahead(|queue| decoder.step(queue, positions - 1))?;
        Ok(decoder)
    }

    /// Hands `take` each token that follows the prompt, until it returns `false` or there are `count`.
    ///
    /// The prompt is not empty, and it and all but the last new token fit the model's positions.
    pub fn generate(
        &mut self,
        queue: &Queue,
        prompt: &[u32],
        count: usize,
        mut take: impl FnMut(u32) -> anyhow::Result<bool>,
    ) -> anyhow::Result<()> {
        self.read_prompt(queue, prompt)?;
        self.step(queue, prompt.len() - 1)?;
        let end = prompt.len() + count;
        for position in prompt.len()..end {
            queue.read_async(&self.next, &mut self.arriving)?;
            // The device works on the next token while this one is taken.
            if position + 1 < end {
                self.step(queue, position)?;
            }
            if !take(self.arriving.as_slice()?[0].try_into()?)? {
                break;
            }
        }
        Ok(queue.finish()?)
    }

    /// Fills the caches for all of the prompt but its last token, which the next step takes.
    pub fn read_prompt(&mut self, queue: &Queue, prompt: &[u32]) -> Result<()> {
        let tokens = Vec::from_iter(prompt.iter().map(|&token| token as usize));
        let rows = prompt.len() - 1;
        queue.write(&mut *self.prompt.view_mut(..rows)?, &tokens[..rows])?;
        queue.write(&mut self.next, &tokens[rows..])?;
        if rows < SHORT_PROMPT {
            return (0..rows)
                .try_for_each(|position| self.run_blocks(queue, Input::Prompt(position..position + 1), None));
        }
        let mut many = Activations::new(queue, self.model.config, rows)?;
        queue.build_ahead(|queue| self.run_blocks(queue, Input::Prompt(0..rows), Some(&mut many)))?;
        self.run_blocks(queue, Input::Prompt(0..rows), Some(&mut many))
    }

    /// Puts the latest token at this position, and predicts the one after it.
    pub fn step(&mut self, queue: &Queue, position: usize) -> Result<()> {
        self.run_blocks(queue, Input::Latest(position), None)?;
        let _label = queue.labelled("logits");
        let norm = &self.model.parameters.last_norm;
        Linear::new(self.model.token_table()?)
            .after_layer_norm(&norm.weight, &norm.bias, self.model.config.eps)
            .launch(queue, matrix(&self.single.residual, 1)?, matrix_mut(&mut self.logits, 1)?)?;
        argmax.launch(queue, &self.logits, &mut self.next, Over::All)
    }

    /// Those of the last step.
    pub fn logits(&self) -> &Buffer<f32> {
        &self.logits
    }

    fn run_blocks(&mut self, queue: &Queue, input: Input, many: Option<&mut Activations<T>>) -> Result<()> {
        let (tokens, positions) = match input {
            Input::Prompt(positions) => {
                (self.prompt.shaped([self.prompt.len()])?.slice_axis(0, positions.clone(), 1)?, positions)
            }
            Input::Latest(position) => (self.next.shaped([1])?, position..position + 1),
        };
        let (model, config, rows) = (self.model, self.model.config, positions.len());
        let Activations { residual, attended, hidden } = many.unwrap_or(&mut self.single);
        let numbers = self.positions.shaped([config.positions])?.slice_axis(0, positions.clone(), 1)?;
        embedding.launch(queue, model.token_table()?, tokens, matrix_mut(residual, rows)?)?;
        add_embedding.launch(queue, model.position_table()?, numbers, matrix_mut(residual, rows)?)?;

        let options = AttentionOptions::default().mask(AttentionMask::CausalFromEnd);
        for (block, cache) in model.parameters.blocks.iter().zip(&mut self.caches) {
            let (norm, new_rows) =
                (&block.attention_norm, matrix_mut(cache, config.positions)?.slice_axis(0, positions.clone(), 1)?);
            let qkv = block.qkv.linear()?.after_layer_norm(&norm.weight, &norm.bias, config.eps);
            let label = queue.labelled("attention");
            qkv.launch(queue, matrix(residual, rows)?, new_rows)?;
            let [queries, keys, values] = config.unpacked(cache, 1, config.positions)?;
            let inputs = [
                queries.slice_axis(2, positions.clone(), 1)?,
                keys.slice_axis(2, 0..positions.end, 1)?,
                values.slice_axis(2, 0..positions.end, 1)?,
            ];
            views::attention(queue, inputs, config.by_heads_mut(attended, 1, rows)?, &options)?;
            let projection = block.projection.linear()?.adding_to_out();
            projection.launch(queue, matrix(attended, rows)?, matrix_mut(residual, rows)?)?;

            drop(label);

            let _label = queue.labelled("mlp");
            let up = block.up.linear()?.after_layer_norm(&block.mlp_norm.weight, &block.mlp_norm.bias, config.eps);
            up.launch_with(queue, matrix(residual, rows)?, matrix_mut(hidden, rows)?, cl_closure!(|x| x * gate(x)))?;
            block.down.linear()?.adding_to_out().launch(queue, matrix(hidden, rows)?, matrix_mut(residual, rows)?)?;
        }
        Ok(())
    }
}

//! GPT-2's sizes and parameters, and what decoding and training share.

use cl_runtime::kernels::{Linear, SumsInto};
use cl_runtime::prelude::*;
use cl_runtime::{NumElement, Result, Shaped, ShapedMut};

/// `f32`, `f16` or `bf16`: what weights and activations are stored in.
pub trait Real: NumElement<Wide = f32> + SumsInto<f32> {}

impl<T: NumElement<Wide = f32> + SumsInto<f32>> Real for T {}

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub vocabulary: usize,
    pub positions: usize,
    pub width: usize,
    /// The width between a block's last two layers.
    pub inner: usize,
    pub heads: usize,
    pub blocks: usize,
    pub eps: f32,
}

impl Config {
    /// A matrix with a row for each token, as attention's axes: sequence, head, position and column.
    pub fn by_heads<T: Element>(self, rows: &Buffer<T>, sequences: usize, len: usize) -> Result<Shaped<'_, T, 4>> {
        rows.shaped(self.head_shape(rows.len(), sequences, len))?.permuted_axes([0, 2, 1, 3])
    }

    pub fn by_heads_mut<T: Element>(
        self,
        rows: &mut Buffer<T>,
        sequences: usize,
        len: usize,
    ) -> Result<ShapedMut<'_, T, 4>> {
        rows.shaped_mut(self.head_shape(rows.len(), sequences, len))?.permuted_axes([0, 2, 1, 3])
    }

    fn head_shape(self, elements: usize, sequences: usize, len: usize) -> [usize; 4] {
        let size = self.width / self.heads;
        [sequences, len, elements / (sequences * len * size), size]
    }

    /// The queries, the keys and the values, which lie side by side in each row.
    pub fn unpacked<T: Element>(self, qkv: &Buffer<T>, sequences: usize, len: usize) -> Result<[Shaped<'_, T, 4>; 3]> {
        let all = self.by_heads(qkv, sequences, len)?;
        let part = |which: usize| all.slice_axis(1, which * self.heads..(which + 1) * self.heads, 1);
        Ok([part(0)?, part(1)?, part(2)?])
    }
}

/// A tensor's name and shape in a published file.
pub struct Tensor {
    pub name: String,
    pub shape: Vec<usize>,
    /// Whether it is a layer's matrix. A file has a row for each input, and [`Linear`] takes one for each output.
    pub is_transposed: bool,
}

impl Tensor {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// A linear layer, or a norm's scale and shift.
pub struct Layer<B> {
    pub weight: B,
    pub bias: B,
}

impl<T: Real> Layer<Buffer<T>> {
    pub fn matrix(&self) -> Result<Shaped<'_, T, 2>> {
        self.weight.shaped([self.bias.len(), self.weight.len() / self.bias.len()])
    }

    pub fn linear(&self) -> Result<Linear<'_, T, T, T>> {
        Ok(Linear::new(self.matrix()?).bias(&self.bias))
    }
}

pub struct Block<B> {
    pub attention_norm: Layer<B>,
    pub qkv: Layer<B>,
    pub projection: Layer<B>,
    pub mlp_norm: Layer<B>,
    pub up: Layer<B>,
    pub down: Layer<B>,
}

/// A `B` for each tensor: its numbers, its gradient or the optimiser's state.
pub struct Parameters<B> {
    /// The embedding, which is also the last layer's matrix.
    pub tokens: B,
    pub positions: B,
    pub blocks: Vec<Block<B>>,
    pub last_norm: Layer<B>,
}

impl<B> Parameters<B> {
    /// Calls `make` for each tensor, in the order of [`iter_mut`](Self::iter_mut).
    pub fn new<E>(config: Config, mut make: impl FnMut(Tensor) -> Result<B, E>) -> Result<Self, E> {
        let Config { width, inner, .. } = config;
        let mut make =
            |name: String, shape: &[usize], is_transposed| make(Tensor { name, shape: shape.into(), is_transposed });
        let tokens = make("wte.weight".into(), &[config.vocabulary, width], false)?;
        let positions = make("wpe.weight".into(), &[config.positions, width], false)?;
        let mut layer = |name: String, shape: &[usize]| {
            let weight = make(format!("{name}.weight"), shape, shape.len() == 2)?;
            Ok(Layer { weight, bias: make(format!("{name}.bias"), &shape[shape.len() - 1..], false)? })
        };
        let block = |number| {
            Ok(Block {
                attention_norm: layer(format!("h.{number}.ln_1"), &[width])?,
                qkv: layer(format!("h.{number}.attn.c_attn"), &[width, width.saturating_mul(3)])?,
                projection: layer(format!("h.{number}.attn.c_proj"), &[width, width])?,
                mlp_norm: layer(format!("h.{number}.ln_2"), &[width])?,
                up: layer(format!("h.{number}.mlp.c_fc"), &[width, inner])?,
                down: layer(format!("h.{number}.mlp.c_proj"), &[inner, width])?,
            })
        };
        let blocks = (0..config.blocks).map(block).collect::<Result<_, E>>()?;
        Ok(Self { tokens, positions, blocks, last_norm: layer("ln_f".into(), &[width])? })
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut B> {
        let in_blocks =
            self.blocks.iter_mut().flat_map(|Block { attention_norm, qkv, projection, mlp_norm, up, down }| {
                [attention_norm, qkv, projection, mlp_norm, up, down]
            });
        let in_layers = in_blocks.chain([&mut self.last_norm]).flat_map(|Layer { weight, bias }| [weight, bias]);
        [&mut self.tokens, &mut self.positions].into_iter().chain(in_layers)
    }
}

pub struct Model<T> {
    pub config: Config,
    pub parameters: Parameters<Buffer<T>>,
}

impl<T: Real> Model<T> {
    /// `numbers` gives each tensor's elements, with a layer's matrix as [`Linear`] takes it.
    pub fn new(
        queue: &Queue,
        config: Config,
        mut numbers: impl FnMut(&Tensor) -> anyhow::Result<Vec<f32>>,
    ) -> anyhow::Result<Self> {
        let upload =
            |tensor| anyhow::Ok(queue.upload(&Vec::from_iter(numbers(&tensor)?.into_iter().map(T::from_wide)))?);
        Ok(Self { config, parameters: Parameters::new(config, upload)? })
    }

    pub fn token_table(&self) -> Result<Shaped<'_, T, 2>> {
        matrix(&self.parameters.tokens, self.config.vocabulary)
    }

    pub fn position_table(&self) -> Result<Shaped<'_, T, 2>> {
        matrix(&self.parameters.positions, self.config.positions)
    }
}

pub fn matrix<T: Element>(elements: &Buffer<T>, rows: usize) -> Result<Shaped<'_, T, 2>> {
    elements.shaped([rows, elements.len() / rows])
}

pub fn matrix_mut<T: Element>(elements: &mut Buffer<T>, rows: usize) -> Result<ShapedMut<'_, T, 2>> {
    elements.shaped_mut([rows, elements.len() / rows])
}

/// Twice the factors of `x` and of its cube inside the tanh of GPT-2's GELU.
pub const GELU_FACTORS: [f32; 2] = [1.595_769_2, 0.071_354_82];

/// The share of `x` that GELU lets through. `(1 + tanh(u)) / 2` is the logistic function of `2u`, which is cheaper.
#[cl_fn]
pub fn gate(x: f32) -> f32 {
    1.0 / (1.0 + (-x * (GELU_FACTORS[0] + GELU_FACTORS[1] * x * x)).exp())
}

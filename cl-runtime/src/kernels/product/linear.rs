//! A linear layer: a product with the weights, and what a network does before and after it.

use super::few_rows::{self, Norm};
use super::{Inputs, Product, Strides, Weights, multiply, unchanged};
use crate::kernels::arguments::{check_eps, check_shape, same_shape};
use crate::kernels::fitting::{Strengths, is_cpu};
use crate::kernels::layer_norm;
use crate::kernels::scratch::scratch;
use crate::kernels::views::{reading, updating};
use crate::prelude::*;
use crate::{Error, FloatElement, NumElement, Result, Shaped, ShapedMut};

/// `out = activation(x weights^T + bias) + residual`, as PyTorch's `nn.Linear` and what follows it.
///
/// `x` is `rows` x `inputs`, `weights` is `outputs` x `inputs`, and `out` is `rows` x `outputs`. For
/// [blocks of weights](Weights), the second axis of `weights` counts blocks. Halves are summed in `f32`.
///
/// ```
/// use cl_runtime::{kernels::Linear, prelude::*};
///
/// let q = Queue::auto()?;
/// let (x, weights, bias) = (q.upload(&[1.0f32, 2.0])?, q.upload(&[3.0f32, 4.0, -5.0, 0.0])?, q.upload(&[0.5, 0.5])?);
/// let mut out = q.zeros::<f32>(2)?;
/// let layer = Linear::new(weights.shaped([2, 2])?).bias(&bias);
/// layer.launch_with(&q, x.shaped([1, 2])?, out.shaped_mut([1, 2])?, cl_closure!(|sum: f32| sum.max(0.0)))?;
/// assert_eq!(q.read(&out)?, [11.5, 0.0]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[must_use]
#[derive(Clone, Copy)]
pub struct Linear<'a, T: NumElement, W, U> {
    weights: Shaped<'a, W, 2>,
    bias: Option<&'a Buffer<T>>,
    residual: Option<Shaped<'a, U, 2>>,
    adds_to_out: bool,
    norm: Option<Norm<'a, T, T::Wide>>,
}

impl<'a, T: FloatElement, W: Weights<T::Wide>, U: NumElement<Wide = T::Wide>> Linear<'a, T, W, U> {
    /// With no bias and no residual.
    pub fn new(weights: Shaped<'a, W, 2>) -> Self {
        Self { weights, bias: None, residual: None, adds_to_out: false, norm: None }
    }

    /// With an element for each output, which is added before the activation.
    pub fn bias(self, bias: &'a Buffer<T>) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// With a matrix of the shape of `out`, which is added after the activation.
    pub fn residual(self, residual: Shaped<'a, U, 2>) -> Self {
        Self { residual: Some(residual), ..self }
    }

    /// Takes what `out` holds as a residual.
    pub fn adding_to_out(self) -> Self {
        Self { adds_to_out: true, ..self }
    }

    /// Passes `x` through [`layer_norm`] first. For up to 8 rows on a GPU other than Intel's, that takes no launch of its own.
    pub fn after_layer_norm(self, scale: &'a Buffer<T>, shift: &'a Buffer<T>, eps: T::Wide) -> Self {
        Self { norm: Some(Norm { scale, shift, eps }), ..self }
    }

    /// Runs the layer with no activation.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if the shapes do not fit.
    pub fn launch(self, queue: &Queue, x: Shaped<'_, T, 2>, out: ShapedMut<'_, U, 2>) -> Result<()> {
        self.launch_with(queue, x, out, unchanged())
    }

    /// Runs the layer with an activation.
    pub fn launch_with(
        self,
        queue: &Queue,
        x: Shaped<'_, T, 2>,
        mut out: ShapedMut<'_, U, 2>,
        activation: impl Closure<Target: Fn(T::Wide) -> T::Wide>,
    ) -> Result<()> {
        let _name = queue.named("linear");
        self.check(x.shape(), out.shape())?;
        if out.is_empty() {
            return Ok(());
        }
        if Strides::of_view(out.view().into_parts().1).col != 1 {
            let shape = out.shape();
            return updating(queue, out, |out| self.run(queue, x, out.shaped_mut(shape)?, activation));
        }
        let shape = out.shape();
        if !self.adds_to_out
            && let Some(mut whole) = out.as_buffer_mut()
        {
            return queue.overwrite_with(&mut whole, |whole| self.run(queue, x, whole.shaped_mut(shape)?, activation));
        }
        self.run(queue, x, out, activation)
    }

    fn check(&self, [rows, inputs]: [usize; 2], out: [usize; 2]) -> Result<()> {
        let [outputs, blocks] = self.weights.shape();
        if blocks.checked_mul(W::LEN) != Some(inputs) {
            let reason =
                format!("a row of `x` has {inputs} elements, but one of `weights` has {blocks} blocks of {}", W::LEN);
            return Err(Error::invalid_argument("linear", reason));
        }
        same_shape("linear", ("out", &out), &[rows, outputs])?;
        self.residual.map_or(Ok(()), |residual| same_shape("linear", ("residual", &residual.shape()), &out))?;
        self.bias.map_or(Ok(()), |bias| check_shape("linear", &[("bias", bias.len())], &[outputs]))?;
        self.norm.map_or(Ok(()), |Norm { scale, shift, eps }| {
            check_shape("linear", &[("scale", scale.len()), ("shift", shift.len())], &[inputs])
                .and(check_eps("linear", eps))
        })
    }

    /// The rows of `out` have no gaps between their elements.
    fn run(
        self,
        queue: &Queue,
        x: Shaped<'_, T, 2>,
        out: ShapedMut<'_, U, 2>,
        activation: impl Closure<Target: Fn(T::Wide) -> T::Wide>,
    ) -> Result<()> {
        let ([m, k], [_, n], no_bias, no_residual) = (x.shape(), out.shape(), queue.zeros(0)?, queue.zeros(0)?);
        let ((a, a_view), (b, b_view), (c, c_view)) = (x.into_parts(), self.weights.into_parts(), out.into_parts());
        let (mut residual, residual_view) = self.residual.map_or((&no_residual, c_view), Shaped::into_parts);
        let [a_strides, b_strides, c_strides, residual_strides] =
            [a_view, b_view, c_view, residual_view].map(Strides::of_view);
        let (alpha, beta) = (Num::ONE, if self.adds_to_out { Num::ONE } else { Num::ZERO });
        let mut product = Product {
            m,
            n,
            k,
            count: 1,
            a: a_strides,
            b: b_strides,
            c: c_strides,
            residual: residual_strides,
            alpha,
            beta,
        };
        let mut copy;
        if let Some(view) = self.residual.filter(|_| residual_strides.col != 1) {
            copy = scratch(queue, m * n)?;
            crate::kernels::views::copy(queue, view, copy.shaped_mut([m, n])?)?;
            (residual, product.residual) = (&copy, Strides { start: 0, batch: 0, row: n, col: 1 });
        }
        let inputs = Inputs { a, b, bias: self.bias.unwrap_or(&no_bias), residual };
        let Some(norm) = self.norm else { return multiply(queue, inputs, c, product, activation) };
        if few_rows::suits(&product) && !is_cpu(queue) && Strengths::of(queue.device()).has_roomy_subgroups {
            return few_rows::launch(queue, inputs, c, product, Some(norm), activation);
        }
        let mut normalised = queue.zeros(m * k)?;
        reading(queue, x, |x| layer_norm(queue, x, norm.scale, norm.shift, &mut normalised, m, k, norm.eps))?;
        product.a = Strides::of_view(normalised.shaped([m, k])?.into_parts().1);
        multiply(queue, Inputs { a: &normalised, ..inputs }, c, product, activation)
    }
}

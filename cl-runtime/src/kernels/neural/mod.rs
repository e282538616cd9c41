//! The layers of neural networks: softmax, the norms and attention.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]

mod attention;
mod batch_norm;
mod extended;
mod norm;
mod scaling;
mod softmax;
#[cfg(test)]
pub(super) mod testing;

pub use attention::{AttentionConfig, AttentionMask, attention};
pub use batch_norm::{batch_norm, batch_norm_inference};
pub use norm::{layer_norm, normalize};
pub use softmax::{elementwise_attention, softmax};

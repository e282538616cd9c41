//! The layers of neural networks: softmax, the norms, attention, embeddings and a loss.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]

mod attention;
mod batch_norm;
mod embedding;
mod extended;
mod norm;
mod row_norms;
mod row_softmax;
mod scaling;
mod softmax;
#[cfg(test)]
pub(super) mod testing;

pub use attention::{AttentionConfig, AttentionMask, attention};
pub use attention::{AttentionGrads, AttentionOptions, attention_backward, attention_on_views};
pub use batch_norm::{batch_norm, batch_norm_inference};
pub use embedding::{add_embedding, embedding, embedding_backward};
pub use norm::{layer_norm, normalize};
pub use row_norms::{layer_norm_backward, rms_norm, rms_norm_backward};
pub use row_softmax::{cross_entropy, cross_entropy_backward, softmax_backward};
pub use softmax::{elementwise_attention, softmax};

//! `f32` matrix multiplication on tensor cores, and what it shares with that of halves.

mod parts;
mod split;
#[cfg(test)]
mod tests;
pub(super) mod walk;

pub use split::gemm_split;

use super::arguments::check_factors;
use crate::{Device, Result};

/// What the largest tiles need.
const ROOMY_BYTES: usize = 192 << 10;

pub(super) fn has_room(device: &Device) -> bool {
    device.has_tensor_cores() && device.local_memory() >= ROOMY_BYTES
}

/// `C = alpha A B + beta C`, where `A` is `m` x `k`.
#[derive(Clone, Copy, crate::ClType)]
struct Product {
    m: usize,
    n: usize,
    k: usize,
    alpha: f32,
    beta: f32,
}

impl Product {
    /// Refuses buffers of other lengths. A product that does not count gets a `k` of 0, so that it is not read.
    fn checked(self, call: &'static str, lengths: [usize; 3]) -> Result<Self> {
        let Self { m, n, k, alpha, .. } = self;
        check_factors(call, lengths, [m, n, k])?;
        Ok(if k == 0 || alpha == 0.0 { Self { k: 0, alpha: 0.0, ..self } } else { self })
    }
}

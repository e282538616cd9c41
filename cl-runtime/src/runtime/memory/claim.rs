//! Rust's borrow rules, checked once more at run time.
//!
//! The borrow checker enforces them, but safe code has two ways round it: `mem::swap` can move a buffer out of a view, past the view's
//! lifetime, and `mem::forget` can end a mapping's borrow without ending the mapping.

use std::ops::Range;
use std::sync::Arc;

use super::{Access, Allocation, BufferUse};
use crate::error::{Error, Result};
use crate::sync::lock;

#[derive(Clone, PartialEq)]
pub struct Claim {
    bytes: Range<usize>,
    writes: bool,
    is_mapping: bool,
}

/// The run-time borrows of one command. Until they are dropped, nothing else may write the bytes that the command
/// reads, or touch those that it writes.
pub struct Claims(Vec<(Arc<Allocation>, Claim)>);

impl Claim {
    /// OpenCL lets no command use any part of a buffer while another part is mapped.
    fn conflicts_with(&self, other: &Self) -> bool {
        let overlaps = self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        (self.writes || other.writes) && (overlaps || self.is_mapping != other.is_mapping)
    }
}

impl Claims {
    pub fn new(call: &'static str, uses: &[BufferUse], is_mapping: bool) -> Result<Self> {
        let mut claims = Self(Vec::with_capacity(uses.len()));
        for used in uses.iter().filter(|used| used.block().is_some()) {
            let claim = Claim { bytes: used.bytes.clone(), writes: used.access != Access::Read, is_mapping };
            let mut held = lock(&used.allocation.claims);
            if let Some(other) = held.iter().find(|other| claim.conflicts_with(other)) {
                let state = if other.is_mapping { "mapped" } else { "in use" };
                return Err(Error::invalid_argument(
                    call,
                    format!("`{}` shares memory with a buffer that is {state}", used.name),
                ));
            }
            held.push(claim.clone());
            claims.0.push((used.allocation.clone(), claim));
        }
        Ok(claims)
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        for (allocation, claim) in &self.0 {
            let mut held = lock(&allocation.claims);
            if let Some(at) = held.iter().position(|other| other == claim) {
                held.swap_remove(at);
            }
        }
    }
}

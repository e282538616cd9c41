//! The second family of programs: whole kernels, which test the optimiser's proofs.
//!
//! The generator describes each kernel with a [`Kernel`]. From that, `plan` chooses launches at the edges of what
//! succeeds, `memory` runs each between guard zones, and `compare` holds the device to the host's outcome.

mod compare;
mod memory;
pub mod plain;
mod plan;

use std::ops::{Range, RangeInclusive};

use cl_runtime::prelude::*;
use cl_runtime::{Result, ViewMut};
pub use compare::run;

/// A generated kernel.
pub struct Kernel {
    /// Of the programs in it.
    pub seeds: Range<u64>,
    /// The first are the grid's sides, at [`GRID`], and the group's, at [`GROUP`].
    pub settings: &'static [Setting],
    pub buffers: &'static [BufferParameter],
    pub launch: Launch,
    pub plain: plain::WorkItem,
}

/// Takes a value for each setting, and the bytes of each buffer.
pub type Launch = fn(&Queue, &[i128], &mut [ViewMut<u8>]) -> Result<()>;

pub const GRID: Range<usize> = 0..3;
/// All are 1 for a kernel that does not take `Group`.
pub const GROUP: Range<usize> = 3..6;

/// A number that can differ between the launches of a kernel.
pub struct Setting {
    pub name: &'static str,
    pub role: Role,
    /// The generator has made the kernel to succeed when all settings have their usual value.
    pub usual: i128,
    pub range: RangeInclusive<i128>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    GridSide,
    /// It takes only the two ends of its range, since PoCL builds a kernel again for each size.
    GroupSide,
    Length,
    /// An argument, a field of one, or a buffer's [peak](BufferParameter::peak).
    Integer,
}

pub struct BufferParameter {
    pub name: &'static str,
    /// The bytes of each number in an element.
    pub widths: &'static [usize],
    /// The setting that is its length.
    pub length: usize,
    /// The setting that a quarter of its numbers are equal to. The others lie between 0 and that setting's usual value.
    /// Without one, all bits are random.
    pub peak: Option<usize>,
    pub mutable: bool,
}

/// A buffer's element with fields of several widths.
#[derive(Clone, Copy, ClType, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Record {
    pub key: u32,
    pub step: i16,
    pub tags: [u8; 2],
}

/// Folds a value into a hash, so that one number shows any difference.
#[cl_fn]
pub fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

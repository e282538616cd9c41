//! What a case needs to pick its sizes and make its buffers.

use std::ops::Range;

use cl_runtime::opencl::Program;
use cl_runtime::prelude::*;
use cl_runtime::{DeviceKind, Result};

/// One kernel's turn in the benchmark.
pub struct Case<'a> {
    pub queue: &'a Queue,
    /// The OpenCL C of the kernel's subject.
    pub twins: &'a Program,
    /// The name of the case, and of its kernel in `twins`.
    pub name: &'a str,
}

impl Case<'_> {
    /// Picks a size for the device. A launch should take 0.1 to 3 ms on an H100, and 1 to 10 ms on two CPU cores.
    pub fn size<T>(&self, on_gpu: T, elsewhere: T) -> T {
        if self.queue.device().kind() == DeviceKind::Gpu { on_gpu } else { elsewhere }
    }

    /// A buffer whose elements are made from their indices.
    pub fn buffer<T: Element>(&self, len: usize, element: impl FnMut(usize) -> T) -> Result<Buffer<T>> {
        self.queue.upload(&Vec::from_iter((0..len).map(element)))
    }

    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        self.queue.zeros(len)
    }

    /// Random floats in `range`.
    pub fn floats(&self, len: usize, range: Range<f32>) -> Result<Buffer<f32>> {
        self.buffer(len, |_| random_float(range.clone()))
    }

    /// Where each of `lists` lists of random length starts, and where the last one ends, as in a CSR matrix. The second
    /// result is that end: the number of entries in all the lists.
    pub fn offsets(&self, lists: usize, lengths: Range<u32>) -> Result<(Buffer<u32>, usize)> {
        let mut offsets = vec![0];
        for list in 0..lists {
            offsets.push(offsets[list] + fastrand::u32(lengths.clone()));
        }
        Ok((self.queue.upload(&offsets)?, offsets[lists] as usize))
    }
}

pub fn random_float(range: Range<f32>) -> f32 {
    range.start + (range.end - range.start) * fastrand::f32()
}

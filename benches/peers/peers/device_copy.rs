//! The driver's own copy between two buffers: the rate that a kernel which only streams through memory can hope for.

use anyhow::Result;
use cl_runtime::prelude::*;

use crate::measure::Contender;

pub const NAME: &str = "Device copy";

/// Reads and writes `bytes` in all, so that the ratio of times is one of rates.
pub fn start(queue: &Queue, bytes: usize) -> Result<Contender<'_>> {
    let len = bytes / 2 / size_of::<u32>();
    let (mut from, mut to) = (queue.zeros::<u32>(len)?, queue.zeros(len)?);
    cl_runtime::kernels::map_in_place(queue, &mut from, cl_closure!(|_| global_id(0) as u32 | 1))?;
    queue.copy(&from, &mut to)?;
    let arrived = queue.read(&*to.view(len - 1..)?)? == queue.read(&*from.view(len - 1..)?)?;
    let copy = move || Ok(queue.copy(&from, &mut to)?);
    Ok(Contender::new("of as many bytes", if arrived { 0.0 } else { 1.0 }, copy, || Ok(queue.finish()?)))
}

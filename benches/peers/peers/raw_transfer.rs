//! Transfers and allocations as they are written by hand with opencl3.

use std::ptr::null_mut;

use anyhow::Result;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

use super::Hardware;
use super::opencl::OpenCl;
use crate::measure::Contender;

pub const NAME: &str = "opencl3";

#[derive(Clone, Copy)]
pub enum HostMemory {
    Plain,
    Pinned,
}

#[derive(Clone, Copy)]
pub enum Direction {
    In,
    Out,
}

/// A mapped buffer of the driver's.
struct Pinned {
    cl: std::rc::Rc<OpenCl>,
    buffer: Buffer<f32>,
    start: *mut f32,
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: `start` is this buffer's mapping, and goes with `self`.
        let unmapped = unsafe { self.cl.queue.enqueue_unmap_mem_object(self.buffer.get(), self.start.cast(), &[]) };
        unmapped.and_then(|event| event.wait()).expect("the mapping ends");
    }
}

pub fn transfer<'a>(
    hardware: Hardware,
    data: &[f32],
    memory: HostMemory,
    direction: Direction,
) -> Result<Contender<'a>> {
    let (cl, len) = (OpenCl::open(hardware)?, data.len());
    let (mut buffer, mut plain) = (cl.upload(data)?, data.to_vec());
    let error = f64::from(cl.read(&buffer, len)? != data);
    let pinned = matches!(memory, HostMemory::Pinned).then(|| pin(&cl, data)).transpose()?;
    let (detail, blocking) = if pinned.is_some() { ("pinned", CL_NON_BLOCKING) } else { ("blocking", CL_BLOCKING) };
    let waiting = cl.clone();
    // SAFETY: the mapping holds `len` elements, and ends only after the transfers before it on the queue.
    let launch = move || unsafe {
        let host = pinned.as_ref().map_or(&mut plain[..], |pinned| std::slice::from_raw_parts_mut(pinned.start, len));
        match direction {
            Direction::In => cl.queue.enqueue_write_buffer(&mut buffer, blocking, 0, host, &[])?,
            Direction::Out => cl.queue.enqueue_read_buffer(&buffer, blocking, 0, host, &[])?,
        };
        Ok(())
    };
    Ok(Contender::new(detail, error, launch, move || waiting.finish()))
}

fn pin(cl: &std::rc::Rc<OpenCl>, data: &[f32]) -> Result<Pinned> {
    // SAFETY: no host pointer is passed, and the blocking map gives room for all of `data`.
    unsafe {
        let buffer = Buffer::create(&cl.context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, data.len(), null_mut())?;
        let (mut start, access) = (null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        cl.queue.enqueue_map_buffer(&buffer, CL_BLOCKING, access, 0, size_of_val(data), &mut start, &[])?;
        start.cast::<f32>().copy_from(data.as_ptr(), data.len());
        Ok(Pinned { cl: cl.clone(), buffer, start: start.cast() })
    }
}

/// A driver allocates only when the buffer is touched, so one element is.
pub fn allocate<'a>(hardware: Hardware, len: usize) -> Result<Contender<'a>> {
    let cl = OpenCl::open(hardware)?;
    let waiting = cl.clone();
    // SAFETY: no host pointer is passed, and the driver copies the pattern.
    let launch = move || unsafe {
        let mut buffer = Buffer::<f32>::create(&cl.context, CL_MEM_READ_WRITE, len, null_mut())?;
        Ok(cl.queue.enqueue_fill_buffer(&mut buffer, &[0.0], 0, size_of::<f32>(), &[])?.wait()?)
    };
    Ok(Contender::new("create, touch, release", 0.0, launch, move || waiting.finish()))
}

//! A context of its own on our device, for the peers that use OpenCL.

use std::ptr::null_mut;
use std::rc::Rc;

use anyhow::{Result, bail};
use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;

use super::Hardware;
use crate::measure::Absent;

pub struct OpenCl {
    pub queue: CommandQueue,
    pub context: Context,
}

impl OpenCl {
    pub fn open(hardware: Hardware) -> Result<Rc<Self>> {
        let (Hardware::Gpu(wanted) | Hardware::Cpu(wanted)) = hardware else {
            bail!(Absent("it needs an OpenCL device".into()))
        };
        for device in get_all_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new) {
            if device.name()?.trim() == wanted {
                let context = Context::from_device(&device)?;
                return Ok(Rc::new(Self { queue: CommandQueue::create_default(&context, 0)?, context }));
            }
        }
        bail!("OpenCL has no device named {wanted}")
    }

    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        // SAFETY: no host pointer is kept, and the write ends before the call returns.
        unsafe {
            let mut buffer = Buffer::create(&self.context, CL_MEM_READ_WRITE, data.len(), null_mut())?;
            self.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, data, &[])?;
            Ok(buffer)
        }
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer<T>, len: usize) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); len];
        // SAFETY: the read ends before the call returns, and the driver checks its range.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut data, &[]) }?;
        Ok(data)
    }

    pub fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }
}

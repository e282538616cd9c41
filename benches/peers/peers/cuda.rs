//! Device memory for NVIDIA's libraries, through the CUDA driver.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use anyhow::{Result, bail};
use bytemuck::Pod;

use super::Hardware;
use super::library::{Library, call};
use crate::measure::Absent;

/// An opaque object of the driver or a library.
pub type Handle = *mut c_void;
/// An address on the device.
pub type Address = u64;

/// Proof that the device's primary context is current on this thread.
#[derive(Clone, Copy)]
pub struct Cuda(Library);

impl Cuda {
    pub fn open(hardware: Hardware) -> Result<Self> {
        let Hardware::Gpu(wanted) = hardware else { bail!(Absent("it needs an NVIDIA GPU".into())) };
        let driver = Library::open(&["libcuda.so.1", "nvcuda.dll"])?;
        let (mut count, mut device, mut context, mut name) = (0, 0, null_mut(), [0u8; 256]);
        // SAFETY: the signatures are those of cuda.h, and each pointer is to a local of the size it expects.
        unsafe {
            call!(driver, "cuInit", 0 => u32)?;
            call!(driver, "cuDeviceGetCount", &mut count => *mut i32)?;
            for ordinal in 0..count {
                call!(driver, "cuDeviceGet", &mut device => *mut i32, ordinal => i32)?;
                call!(driver, "cuDeviceGetName", name.as_mut_ptr() => *mut u8, name.len() as i32 => i32, device => i32)?;
                if CStr::from_bytes_until_nul(&name)?.to_string_lossy() == wanted {
                    call!(driver, "cuDevicePrimaryCtxRetain", &mut context => *mut Handle, device => i32)?;
                    call!(driver, "cuCtxSetCurrent", context => Handle)?;
                    return Ok(Self(driver));
                }
            }
        }
        bail!(Absent(format!("CUDA has no device named {wanted}")))
    }

    pub fn upload<T: Pod>(self, data: &[T]) -> Result<Memory<T>> {
        let (mut address, bytes) = (0, size_of_val(data));
        // SAFETY: the signature is that of cuda.h.
        unsafe { call!(self.0, "cuMemAlloc_v2", &mut address => *mut Address, bytes => usize) }?;
        let memory = Memory { cuda: self, address, len: data.len(), element: PhantomData };
        // SAFETY: as above, and both sides hold `bytes` bytes.
        unsafe { call!(self.0, "cuMemcpyHtoD_v2", address => Address, data.as_ptr() => *const T, bytes => usize) }?;
        Ok(memory)
    }

    pub fn finish(self) -> Result<()> {
        // SAFETY: the signature is that of cuda.h.
        unsafe { call!(self.0, "cuCtxSynchronize",) }
    }
}

pub struct Memory<T> {
    cuda: Cuda,
    address: Address,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Memory<T> {
    pub fn address(&self) -> Address {
        self.address
    }

    pub fn read(&self) -> Result<Vec<T>> {
        self.cuda.finish()?;
        let mut data = vec![T::zeroed(); self.len];
        let (to, bytes) = (data.as_mut_ptr(), self.len * size_of::<T>());
        // SAFETY: the signature is that of cuda.h, and both sides hold `bytes` bytes.
        unsafe { call!(self.cuda.0, "cuMemcpyDtoH_v2", to => *mut T, self.address => Address, bytes => usize) }?;
        Ok(data)
    }
}

impl<T> Drop for Memory<T> {
    fn drop(&mut self) {
        // SAFETY: the signature is that of cuda.h, and this value owns the allocation.
        if let Err(error) = unsafe { call!(self.cuda.0, "cuMemFree_v2", self.address => Address) } {
            eprintln!("{error}");
        }
    }
}

//! Lists the OpenCL devices and reads their facts.

use opencl3::device::{
    self, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};
use opencl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::platform::get_platform_ids;

use super::{Handle, Status};
use crate::{Device, DeviceKind, Result};

#[derive(Clone, Copy, Debug)]
pub struct DeviceId {
    pub(super) handle: Handle,
    /// The platform's index, and the device's on it.
    pub position: (usize, usize),
    pub(super) rounds_correctly: bool,
}

/// Empty if there is no OpenCL. A platform that fails does not hide the others.
pub fn devices() -> Vec<Result<Device>> {
    let platforms = match get_platform_ids() {
        Err(DLOPEN_RUNTIME_LOAD_FAILED | CL_PLATFORM_NOT_FOUND_KHR) => Vec::new(),
        Err(code) => return vec![Err(code).of("clGetPlatformIDs")],
        Ok(platforms) => platforms,
    };
    let each =
        platforms.into_iter().enumerate().flat_map(|(platform, id)| {
            match device::get_device_ids(id, CL_DEVICE_TYPE_ALL) {
                Err(CL_DEVICE_NOT_FOUND) => Vec::new(),
                Err(code) => vec![Err(code).of("clGetDeviceIDs")],
                Ok(ids) => Vec::from_iter(ids.into_iter().enumerate().filter_map(|(index, id)| {
                    describe(Handle(id), (platform, index)).of("clGetDeviceInfo").transpose()
                })),
            }
        });
    each.collect()
}

/// `None` for a device that cannot run kernels from source, or lays values out differently from the host.
fn describe(handle: Handle, position: (usize, usize)) -> opencl3::Result<Option<Device>> {
    let device = device::Device::new(handle.0);
    if !(device.available()? && device.compiler_available()? && device.endian_little()?) {
        return Ok(None);
    }
    let kind = match device.dev_type()? {
        flags if flags & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        flags if flags & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        _ => DeviceKind::Accelerator,
    };
    let sides = device.max_work_item_sizes()?;
    let rounds_correctly = device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
    Ok(Some(Device {
        name: device.name()?.trim().to_owned(),
        kind,
        compute_units: device.max_compute_units()? as usize,
        max_group_size: device.max_work_group_size()?,
        max_group_sides: std::array::from_fn(|dimension| sides.get(dimension).copied().unwrap_or(1)),
        local_memory: device.local_mem_size()? as usize,
        max_allocation: device.max_mem_alloc_size()? as usize,
        id: Some(DeviceId { handle, position, rounds_correctly }),
    }))
}

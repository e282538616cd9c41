//! Lists the OpenCL devices and reads their facts.

use opencl3::device::{
    self, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_FMA,
};
use opencl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::Platform;
use opencl3::platform::platform::get_platform_ids;

use super::{Device, DeviceId, DeviceKind, Failure, Handle, Outcome, Status, ZEROING_UNIT};

/// The compute capability of the H100 and H200.
const HOPPER: u32 = 90;
/// The release of NVIDIA's driver that brought PTX 8.3.
const FIRST_WITH_TENSOR_MAPS: u32 = 545;
/// The driver reports 48 KiB, but runs kernels with up to 227. Of those, 2 KiB are kept for alignment and for the
/// generated code's own variables.
const HOPPER_LOCAL_MEMORY: usize = 225 << 10;

/// Why a device is missing from the list.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the OpenCL library could not be loaded")]
    NoLibrary,
    #[error("the OpenCL library knows of no driver")]
    NoPlatform,
    #[error(
        "the driver {platform} finds no device; it may need access to the GPU, or a cache folder that it can write"
    )]
    NoDevice { platform: String },
    #[error("the device {device} {flaw}")]
    Unfit { device: String, flaw: &'static str },
    #[error("a driver where {0}")]
    Driver(Failure),
}

/// A platform or a device that fails does not hide the others.
pub fn devices() -> Vec<Result<Device, Obstacle>> {
    let platforms = match get_platform_ids() {
        Err(DLOPEN_RUNTIME_LOAD_FAILED) => return vec![Err(Obstacle::NoLibrary)],
        Err(CL_PLATFORM_NOT_FOUND_KHR) => Ok(Vec::new()),
        listed => listed.of("clGetPlatformIDs"),
    };
    match platforms {
        Err(failure) => vec![Err(Obstacle::Driver(failure))],
        Ok(platforms) if platforms.is_empty() => vec![Err(Obstacle::NoPlatform)],
        Ok(platforms) => {
            let each = platforms.into_iter().enumerate().map(|(index, id)| on_platform(index, Platform::new(id)));
            each.flat_map(|found| found.unwrap_or_else(|failure| vec![Err(Obstacle::Driver(failure))])).collect()
        }
    }
}

fn on_platform(position: usize, platform: Platform) -> Outcome<Vec<Result<Device, Obstacle>>> {
    let name = platform.name().of("clGetPlatformInfo")?;
    let version = platform.version().of("clGetPlatformInfo")?;
    let handles = match device::get_device_ids(platform.id(), CL_DEVICE_TYPE_ALL) {
        Err(CL_DEVICE_NOT_FOUND) => Vec::new(),
        listed => listed.of("clGetDeviceIDs")?,
    };
    if handles.is_empty() {
        return Ok(vec![Err(Obstacle::NoDevice { platform: name })]);
    }
    let each = handles.into_iter().enumerate().map(|(index, handle)| {
        // Devices are listed once and last as long as the process.
        let deferred = Box::leak(Box::default());
        let id =
            DeviceId { handle: Handle(handle), platform: Handle(platform.id()), position: (position, index), deferred };
        describe(id, &name, &version).of("clGetDeviceInfo").map_err(Obstacle::Driver)?
    });
    Ok(each.collect())
}

fn describe(id: DeviceId, platform: &str, platform_version: &str) -> opencl3::Result<Result<Device, Obstacle>> {
    let device = device::Device::new(id.handle.0);
    let name = device.name()?.trim().to_owned();
    let version = device.version()?;
    let extensions = device.extensions()?;
    let needs = [
        (device.available()?, "is not available"),
        (device.compiler_available()?, "has no compiler"),
        (device.endian_little()?, "is big-endian"),
        (!version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1"), "is older than OpenCL 1.2"),
        (device.profile()? == "FULL_PROFILE" || extensions.contains("cles_khr_int64"), "has no 64-bit integers"),
    ];
    if let Some((_, flaw)) = needs.into_iter().find(|(met, _)| !met) {
        return Ok(Err(Obstacle::Unfit { device: name, flaw }));
    }
    let kind = match device.dev_type()? {
        flags if flags & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        flags if flags & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        _ => DeviceKind::Accelerator,
    };
    let sides = device.max_work_item_sizes()?;
    let compute_capability = match extensions.contains("cl_nv_device_attribute_query") {
        true => 10 * device.compute_capability_major_nv()? + device.compute_capability_minor_nv()?,
        false => 0,
    };
    let release = device.driver_version()?.split('.').next().and_then(|major| major.parse::<u32>().ok());
    let has_sm_90a = compute_capability == HOPPER && release >= Some(FIRST_WITH_TENSOR_MAPS);
    Ok(Ok(Device {
        name,
        vendor: device.vendor()?.trim().to_owned(),
        platform: platform.to_owned(),
        driver: format!("{} ({version}; {platform_version})", device.driver_version()?),
        extensions: extensions.split_whitespace().map(str::to_owned).collect(),
        kind,
        compute_units: device.max_compute_units()? as usize,
        max_group_size: device.max_work_group_size()?,
        max_group_sides: std::array::from_fn(|dimension| sides.get(dimension).copied().unwrap_or(1)),
        max_grid_side: if device.address_bits()? < 64 { u32::MAX as usize } else { isize::MAX as usize },
        max_argument_bytes: device.max_parameter_size()?,
        memory: Some(device.global_mem_size()? as usize),
        local_memory: if has_sm_90a { HOPPER_LOCAL_MEMORY } else { device.local_mem_size()? as usize },
        max_allocation: device.max_mem_alloc_size()? as usize / ZEROING_UNIT * ZEROING_UNIT,
        sub_buffer_alignment: device.mem_base_addr_align()? as usize / 8,
        // The query is deprecated since OpenCL 2.0, so a driver may refuse it.
        unified_memory: device.host_unified_memory().unwrap_or(kind == DeviceKind::Cpu),
        rounds_correctly: device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        has_fma: device.single_fp_config()? & CL_FP_FMA != 0,
        compute_capability,
        has_sm_90a,
        id: Some(id),
    }))
}

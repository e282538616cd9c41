//! Listing and choosing devices.

use cl_runtime::{Device, DeviceKind, Queue};

use crate::{common, refusal};

#[test]
fn devices_are_selected_by_kind_position_or_name() {
    let device = common::device();
    let listed = device.device().to_string();
    let position = listed.split(' ').next().unwrap();
    let kind = listed.rsplit(['(', ')']).nth(1).unwrap();
    for selector in [position, &device.device().name().to_uppercase()] {
        assert_eq!(Queue::select(selector).unwrap().device().name(), device.device().name());
    }
    assert_eq!(Queue::select(kind).unwrap().device().kind(), device.device().kind());
    assert_eq!(Queue::select(" Host ").unwrap().device().kind(), DeviceKind::Host);
    for selector in ["no such thing", "99:0"] {
        let message = refusal(Queue::select(selector));
        assert!(
            message.contains(selector) && message.contains(&listed) && message.ends_with("host-checked, host"),
            "{message}"
        );
    }
}

#[test]
fn the_list_has_the_chosen_device_with_the_drivers_facts() {
    let device = common::device().device();
    assert!(cl_runtime::is_available() && Device::all().any(|listed| std::ptr::eq(listed, device)));
    assert_eq!(Queue::on(device).unwrap().device().position(), device.position());

    let (platform, index) = device.position().unwrap();
    let platform = opencl3::platform::get_platforms().unwrap()[platform];
    let same = opencl3::device::Device::new(platform.get_devices(opencl3::device::CL_DEVICE_TYPE_ALL).unwrap()[index]);
    assert_eq!(device.platform(), platform.name().unwrap());
    assert_eq!(device.vendor(), same.vendor().unwrap().trim());
    assert!(device.driver().contains(&same.driver_version().unwrap()));
    assert_eq!(device.memory(), Some(same.global_mem_size().unwrap() as usize));
    assert_eq!(device.max_group_size(), same.max_work_group_size().unwrap());
    assert_eq!(device.has_f64(), same.double_fp_config().unwrap() != 0);
    assert_eq!(device.has_f16(), same.extensions().unwrap().contains("cl_khr_fp16"));
    assert_eq!(device.has_unified_memory(), same.host_unified_memory().unwrap());
}

//! What the double says of its device, and the limits that it then enforces.
//!
//! `DOUBLE_POSE` is a list such as `gpu group=256 local=32768`:
//!
//! | Word | Meaning |
//! |---|---|
//! | `gpu` | The device is a GPU. |
//! | `name=TEXT`, `platform=TEXT` | Its name and its platform's, which must be no longer than the real ones. |
//! | `units=N` | Its compute units. |
//! | `group=N`, `local=N` | Its limits for a group's work-items and bytes of local memory. |
//! | `kernel_group=N` | Each kernel's own limit for its work-items. |
//! | `without=NAME` | It lacks this extension. |
//! | `embedded` | It has the embedded profile. |
//! | `bad_fill` | `clEnqueueFillBuffer` reports success and does nothing. |

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

const CL_PLATFORM_NAME: u32 = 0x0902;
const CL_DEVICE_TYPE: u32 = 0x1000;
const CL_DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
const CL_DEVICE_MAX_WORK_GROUP_SIZE: u32 = 0x1004;
const CL_DEVICE_MAX_WORK_ITEM_SIZES: u32 = 0x1005;
const CL_DEVICE_LOCAL_MEM_SIZE: u32 = 0x1023;
const CL_DEVICE_NAME: u32 = 0x102B;
const CL_DEVICE_PROFILE: u32 = 0x102E;
const CL_DEVICE_EXTENSIONS: u32 = 0x1030;
const CL_DEVICE_HOST_UNIFIED_MEMORY: u32 = 0x1035;
const CL_KERNEL_WORK_GROUP_SIZE: u32 = 0x11B0;
const CL_DEVICE_TYPE_GPU: usize = 4;
const CL_OUT_OF_RESOURCES: i32 = -5;
const CL_INVALID_WORK_GROUP_SIZE: i32 = -54;

static POSE: LazyLock<String> =
    LazyLock::new(|| std::env::var("DOUBLE_POSE").unwrap_or_else(|_| "without=cl_khr_fp64".to_owned()));

pub fn has(word: &str) -> bool {
    POSE.split(' ').any(|other| other == word)
}

fn values(key: &str) -> impl Iterator<Item = &'static str> {
    POSE.split(' ').filter_map(move |word| word.strip_prefix(key)?.strip_prefix('='))
}

fn limit(key: &str) -> usize {
    values(key).next().map_or(usize::MAX, |value| value.parse().unwrap())
}

/// Changes the answer that `clGetDeviceInfo` has just written to `value`.
pub fn disguise_device(which: u32, value: usize) {
    let number = value as *mut usize;
    // SAFETY: the real function has written a value of the type that `which` has. No text grows.
    unsafe {
        match which {
            _ if value == 0 => {}
            CL_DEVICE_TYPE if has("gpu") => *number = CL_DEVICE_TYPE_GPU,
            CL_DEVICE_NAME => rename("name", value),
            CL_DEVICE_MAX_COMPUTE_UNITS if limit("units") < usize::MAX => *(value as *mut u32) = limit("units") as u32,
            CL_DEVICE_MAX_WORK_GROUP_SIZE => *number = limit("group").min(*number),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => {
                (0..3).for_each(|at| *number.add(at) = limit("group").min(*number.add(at)))
            }
            CL_DEVICE_LOCAL_MEM_SIZE => *number = limit("local").min(*number),
            CL_DEVICE_HOST_UNIFIED_MEMORY => *(value as *mut u32) = 0,
            CL_DEVICE_PROFILE if has("embedded") => (value as *mut c_char).copy_from(c"EMBEDDED".as_ptr(), 9),
            CL_DEVICE_EXTENSIONS => {
                let listed = CStr::from_ptr(value as *const c_char).to_str().unwrap().to_owned();
                let kept = values("without").fold(listed, |listed, name| listed.replace(name, &" ".repeat(name.len())));
                (value as *mut u8).copy_from(kept.as_ptr(), kept.len());
            }
            _ => {}
        }
    }
}

/// The same for `clGetPlatformInfo`.
pub fn disguise_platform(which: u32, value: usize) {
    if which == CL_PLATFORM_NAME && value != 0 {
        // SAFETY: the value of this query is a C string.
        unsafe { rename("platform", value) }
    }
}

/// Overwrites the C string at `text` with the value of `key`, if the pose has one, and spaces.
unsafe fn rename(key: &str, text: usize) {
    let Some(name) = values(key).next() else { return };
    // SAFETY: the caller's promise.
    let len = unsafe { CStr::from_ptr(text as *const c_char) }.count_bytes();
    assert!(name.len() <= len, "`{name}` is longer than the real name");
    // SAFETY: it has as many bytes.
    unsafe { (text as *mut u8).copy_from(format!("{name:len$}").as_ptr(), len) }
}

/// The same for `clGetKernelWorkGroupInfo`.
pub fn disguise_kernel(which: u32, value: usize) {
    // SAFETY: the value of this query is a `size_t`.
    if let (CL_KERNEL_WORK_GROUP_SIZE, Some(size)) = (which, unsafe { (value as *mut usize).as_mut() }) {
        *size = limit("group").min(limit("kernel_group")).min(*size);
    }
}

/// The status with which a device of this pose refuses a launch, if it does.
pub fn refusal(group_size: usize, local_bytes: usize) -> Option<i32> {
    let is_too_large = group_size > limit("group").min(limit("kernel_group"));
    is_too_large.then_some(CL_INVALID_WORK_GROUP_SIZE).or((local_bytes > limit("local")).then_some(CL_OUT_OF_RESOURCES))
}

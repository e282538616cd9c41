//! Choosing among variants of a kernel by timing them, once for each device and size class.
//!
//! A [`Tuner`] launches the winner, which is kept in the disk cache. One with a default, as each standard kernel's is,
//! times nothing until [`tune`] asks it to.

mod outputs;
mod request;
mod store;
mod trials;
mod tuner;

pub use outputs::Outputs;
pub use request::{Report, tune};
pub use tuner::Tuner;

use crate::driver::{Device, DeviceKind};

/// The variants for [`Tuner::new`], each named by its text: `variants![sums::<64>, sums::<256>]`.
///
/// They are constants of one `Copy` type, or functions with one signature.
#[macro_export]
macro_rules! variants {
    ($($variant:expr),+ $(,)?) => {
        &const {
            let (values, mut next) = ([$($variant),+], 0);
            [$((::core::stringify!($variant), { next += 1; values[next - 1] })),+]
        }
    };
}

/// The first row of a table of per-device data that is meant for `device`.
///
/// A row's key is `gpu`, `accelerator`, `cpu`, `host`, or part of a name, in any letter case. `""` matches any device.
///
/// ```
/// use cl_runtime::{Queue, tuning::for_device};
///
/// let group = for_device(Queue::host().device(), &[("H100", 512), ("gpu", 256), ("", 1)]);
/// assert_eq!(group, Some(&1));
/// ```
pub fn for_device<'a, T>(device: &Device, table: &'a [(&str, T)]) -> Option<&'a T> {
    let name = device.name().as_bytes();
    let matches = |key: &str| match DeviceKind::named(key) {
        Some(kind) => kind == device.kind(),
        None => key.is_empty() || name.windows(key.len()).any(|part| part.eq_ignore_ascii_case(key.as_bytes())),
    };
    table.iter().find(|(key, _)| matches(key)).map(|(_, data)| data)
}

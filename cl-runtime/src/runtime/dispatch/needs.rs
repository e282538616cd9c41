//! What a kernel needs that not every device has.

use crate::compiler::emit::Program;
use crate::compiler::ir::Needs;
use crate::driver::Device;
use crate::error::{Error, Result};

/// The extensions that generated C can need, each with what it offers.
const EXTENSIONS: [(Needs, &str, &str); 3] = [
    (Needs::F64, "cl_khr_fp64", "`f64`"),
    (Needs::ATOMICS_64, "cl_khr_int64_base_atomics", "64-bit atomics"),
    (Needs::ATOMICS_64, "cl_khr_int64_extended_atomics", "64-bit atomics"),
];

/// Asked before a build, since some drivers turn `double` into `float` with only a warning.
pub fn check(program: &Program, device: &Device) -> Result<()> {
    let mut needed = EXTENSIONS.into_iter().filter(|(need, ..)| program.needs.any_of(*need));
    match needed.find(|(_, extension, _)| !device.has_extension(extension)) {
        Some((.., feature)) => Err(Error::Unsupported { kernel: program.name, feature, device: device.name.clone() }),
        None => Ok(()),
    }
}

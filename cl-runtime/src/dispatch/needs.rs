//! What a kernel needs that not every device has.

use crate::link::Program;
use crate::{Device, Error, Result};

/// A word that the C has only if the kernel uses the feature, the extension that offers it, and its name.
const FEATURES: [(fn(&str) -> bool, &str, &str); 3] = [
    (|word| word.trim_end_matches(|c: char| c.is_ascii_digit()) == "double", "cl_khr_fp64", "`f64`"),
    (|word| word == "cl_khr_int64_base_atomics", "cl_khr_int64_base_atomics", "64-bit atomics"),
    (|word| word == "cl_khr_int64_extended_atomics", "cl_khr_int64_extended_atomics", "64-bit atomics"),
];

/// Asked before a build, since some drivers turn `double` into `float` with only a warning.
pub fn check(program: &Program, device: &Device) -> Result<()> {
    let mut missing = FEATURES.iter().filter(|(_, extension, _)| !device.has_extension(extension));
    match missing.find(|(shows, ..)| words(program.source).any(shows)) {
        Some(&(_, _, feature)) => {
            Err(Error::Unsupported { kernel: program.name, feature, device: device.name.clone() })
        }
        None => Ok(()),
    }
}

/// A line with a string is left out from there on: that is the user's text.
fn words(source: &str) -> impl Iterator<Item = &str> {
    let code = source.lines().filter_map(|line| line.split('"').next());
    code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}

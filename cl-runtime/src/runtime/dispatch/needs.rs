//! What a kernel needs that not every device has.

use crate::driver::Device;
use crate::error::{Error, Result};
use crate::link::Program;

/// The extensions that generated C can need, each with what it offers.
const EXTENSIONS: [(&str, &str); 3] = [
    ("cl_khr_fp64", "`f64`"),
    ("cl_khr_int64_base_atomics", "64-bit atomics"),
    ("cl_khr_int64_extended_atomics", "64-bit atomics"),
];

/// Asked before a build, since some drivers turn `double` into `float` with only a warning.
pub fn check(program: &Program, device: &Device) -> Result<()> {
    let mut missing = EXTENSIONS.into_iter().filter(|(extension, _)| !device.has_extension(extension));
    match missing.find(|(extension, _)| words(program.source).any(|word| extension_for(word) == *extension)) {
        Some((_, feature)) => Err(Error::Unsupported { kernel: program.name, feature, device: device.name.clone() }),
        None => Ok(()),
    }
}

/// All but `f64` are asked for by name, in a pragma.
fn extension_for(word: &str) -> &str {
    if word.trim_end_matches(|c: char| c.is_ascii_digit()) == "double" { "cl_khr_fp64" } else { word }
}

/// A line with a string is left out from there on: that is the user's text.
fn words(source: &str) -> impl Iterator<Item = &str> {
    let code = source.lines().filter_map(|line| line.split('"').next());
    code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}

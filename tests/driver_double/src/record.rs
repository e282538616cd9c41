//! With `DOUBLE_RECORD=FOLDER`, the double writes the C of each generated kernel to that folder instead of running it.
//!
//! A file is named `KERNEL-HASH.cl`, and its first line is a comment with the build's options. The real driver gets an
//! empty kernel in its place, so launches succeed at once and compute nothing.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

pub const EMPTY_SOURCE: &CStr = c"__kernel void empty(void) {}";
pub const EMPTY_KERNEL: &CStr = c"empty";

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::var_os("DOUBLE_RECORD").map(PathBuf::from));
/// By its handle, the text of each replaced program that has not given its kernel yet.
static TEXTS: Mutex<BTreeMap<usize, String>> = Mutex::new(BTreeMap::new());

pub fn is_on() -> bool {
    FOLDER.is_some()
}

/// The source of `clCreateProgramWithSource`, if it is to be replaced. The runtime's self-tests are not, as it reads
/// their results.
///
/// # Safety
/// The arguments point to one string and its length.
pub unsafe fn source_to_replace(strings: usize, lengths: usize) -> Option<String> {
    FOLDER.as_ref()?;
    // SAFETY: the caller's promise.
    let bytes = unsafe { std::slice::from_raw_parts(*(strings as *const *const u8), *(lengths as *const usize)) };
    Some(String::from_utf8_lossy(bytes).into_owned()).filter(|source| source.contains("cl_report"))
}

pub fn keep(program: usize, source: String) {
    TEXTS.lock().unwrap().insert(program, source);
}

/// # Safety
/// `options` is a C string.
pub unsafe fn add_options(program: usize, options: usize) {
    if let Some(text) = TEXTS.lock().unwrap().get_mut(&program) {
        // SAFETY: the caller's promise.
        *text = format!("// {}\n{text}", unsafe { CStr::from_ptr(options as *const c_char) }.to_string_lossy());
    }
}

/// Writes the program's file, and returns whether it is a replaced one.
///
/// # Safety
/// `name` is a C string.
pub unsafe fn write(program: usize, name: usize) -> bool {
    let Some((folder, text)) = FOLDER.as_ref().zip(TEXTS.lock().unwrap().remove(&program)) else { return false };
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name as *const c_char) }.to_string_lossy();
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let file = format!("{}-{:016x}.cl", name.trim_end_matches("_kernel"), hasher.finish());
    std::fs::write(folder.join(file), text).unwrap();
    true
}

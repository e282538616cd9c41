//! The disk cache of built kernels, which spares later processes the driver's compiler.
//!
//! It is in the user's cache folder, under `cl-runtime`. The variable `CL_CACHE` names another folder, or is `off`.
//! `CL_CACHE_MIB` is its size cap, by default 256. A cache that cannot be read or written only makes builds slower.

mod entry;
mod store;

use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex};

use store::Store;

use crate::driver::Device;
use crate::sync::lock;

const DEFAULT_CAP_MIB: u64 = 256;

static FOLDER: LazyLock<Mutex<Option<PathBuf>>> = LazyLock::new(|| {
    Mutex::new(match std::env::var_os("CL_CACHE").filter(|value| !value.is_empty()) {
        Some(value) if value.eq_ignore_ascii_case("off") => None,
        Some(folder) => Some(folder.into()),
        None => dirs::cache_dir().map(|folder| folder.join("cl-runtime")),
    })
});

static CAP: LazyLock<u64> = LazyLock::new(|| {
    let given = std::env::var("CL_CACHE_MIB").ok().filter(|value| !value.is_empty()).and_then(|value| {
        let warn =
            |_: &_| tracing::warn!("CL_CACHE_MIB is `{value}`, which is no whole number; using {DEFAULT_CAP_MIB}");
        value.trim().parse().inspect_err(warn).ok()
    });
    given.unwrap_or(DEFAULT_CAP_MIB).saturating_mul(1 << 20)
});

static BUILT: AtomicU64 = AtomicU64::new(0);
static LOADED: AtomicU64 = AtomicU64::new(0);

/// Where this process's kernels have come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// How many were built from source.
    pub built: u64,
    /// How many were loaded from the cache.
    pub loaded: u64,
}

/// The cache's folder, or `None` if it is switched off.
pub fn folder() -> Option<PathBuf> {
    lock(&FOLDER).clone()
}

/// Moves the cache, or with `None` switches it off, for the rest of the process. It overrides `CL_CACHE`.
pub fn set_folder(folder: Option<PathBuf>) {
    *lock(&FOLDER) = folder;
}

/// Where this process's kernels have come from.
pub fn statistics() -> Statistics {
    Statistics { built: BUILT.load(Ordering::Relaxed), loaded: LOADED.load(Ordering::Relaxed) }
}

pub(crate) fn count_build() {
    BUILT.fetch_add(1, Ordering::Relaxed);
}

pub(crate) fn count_load() {
    LOADED.fetch_add(1, Ordering::Relaxed);
}

/// All that a binary depends on.
pub(crate) struct Key {
    bytes: Vec<u8>,
    store: Option<Store>,
}

impl Key {
    pub fn new(device: &Device, options: &CStr, source: &str) -> Self {
        let Device { platform, vendor, name, driver, .. } = device;
        let bytes = [
            platform.as_bytes(),
            vendor.as_bytes(),
            name.as_bytes(),
            driver.as_bytes(),
            options.to_bytes(),
            source.as_bytes(),
        ];
        Self {
            bytes: bytes.join(&0),
            store: folder().map(|folder| Store { folder: folder.join("programs"), cap: *CAP }),
        }
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        self.store.as_ref()?.load(&self.bytes)
    }

    /// A driver may take long to hand out a binary, so it is asked only if there is a cache.
    pub fn store(&self, binary: impl FnOnce() -> Option<Vec<u8>>) {
        if let Some(store) = &self.store
            && let Some(binary) = binary().filter(|binary| !binary.is_empty())
            && let Err(error) = store.save(&self.bytes, &binary)
        {
            tracing::warn!(%error, folder = %store.folder.display(), "cannot write to the kernel cache");
        }
    }
}

//! A program in OpenCL C.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::{Call, stream_of};
use crate::driver::{self, Parameter};
use crate::error::{Error, Result};
use crate::runtime::dispatch::DeviceContext;
use crate::runtime::queue::Queue;

/// OpenCL C, built for the queues of one device.
///
/// It is not kept in the [disk cache](crate::cache), which would miss changes to the files that it includes.
pub struct Program {
    pub(super) context: Arc<DeviceContext>,
    kernels: BTreeMap<String, EntryPoint>,
}

/// One `__kernel` function of the program.
pub(super) struct EntryPoint {
    pub driver: Mutex<driver::Kernel>,
    pub parameters: Vec<Option<Parameter>>,
}

impl Program {
    /// Builds `source` with the compiler's `options`, such as `-D N=4`.
    ///
    /// # Errors
    /// [`Error::Source`] with the driver's log, if it does not build.
    pub fn from_source(queue: &Queue, source: &str, options: &str) -> Result<Self> {
        Self::build(queue, "the source", source, options)
    }

    /// The same for a `.cl` file. Its `#include`s are looked for beside it.
    pub fn from_file(queue: &Queue, path: impl AsRef<Path>, options: &str) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |source| Error::Io { path: path.into(), source };
        let bytes = std::fs::read(path).map_err(unreadable)?;
        let source = String::from_utf8_lossy(&bytes);
        let absolute = std::path::absolute(path).map_err(unreadable)?;
        // Drivers differ in how they split options, so a folder is named only if it is needed, and quoted likewise.
        let folder = absolute.parent().filter(|_| source.contains("include")).map(Path::to_string_lossy);
        let has_space = folder.as_ref().is_some_and(|folder| folder.contains(char::is_whitespace));
        let options = match folder {
            Some(folder) if folder.contains('"') => {
                return Err(refusal(format!("a compiler cannot be given the folder {folder}")));
            }
            Some(folder) if has_space => format!("{options} -I \"{folder}\""),
            Some(folder) => format!("{options} -I {folder}"),
            None => options.to_owned(),
        };
        let mut built =
            Self::build(queue, &path.display().to_string(), source.trim_start_matches('\u{feff}'), &options);
        if has_space && let Err(Error::Source { log, .. }) = &mut built {
            log.push_str("\nnote: some drivers find no `#include` in a folder whose path has a space");
        }
        built
    }

    fn build(queue: &Queue, origin: &str, source: &str, options: &str) -> Result<Self> {
        let _span = tracing::debug_span!("build", origin).entered();
        let context = stream_of(queue, CALL)?.context.clone();
        if source.contains('\0') {
            return Err(refusal(format!("{origin} holds a NUL: if it is UTF-16, save it as UTF-8")));
        }
        let options = CString::new(format!("-cl-kernel-arg-info {options}"))
            .map_err(|_| refusal("the options hold a NUL".into()))?;
        let program = driver::Program::from_source(&context.driver, source)?;
        program.build(&options).map_err(|failure| {
            program.log().map_or(failure.into(), |log| Error::Source { origin: origin.into(), log })
        })?;
        let kernels = program.kernel_names()?.into_iter().map(|name| {
            let kernel = program.kernel(&CString::new(&*name).unwrap_or_default())?;
            Ok((name, EntryPoint { parameters: kernel.parameters()?, driver: Mutex::new(kernel) }))
        });
        Ok(Self { kernels: kernels.collect::<Result<_>>()?, context })
    }

    /// Begins a launch of the kernel with this name.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`], which lists the kernels, if there is none.
    pub fn kernel(&self, name: &str) -> Result<Call<'_>> {
        let (name, kernel) = self
            .kernels
            .get_key_value(name)
            .ok_or_else(|| refusal(format!("it has no kernel `{name}`; it has {:?}", self.kernels.keys())))?;
        Ok(Call::new(self, name, kernel))
    }
}

const CALL: &str = "opencl::Program";

fn refusal(reason: String) -> Error {
    Error::invalid_argument(CALL, reason)
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Program with {:?} on {}", self.kernels.keys(), self.context.device)
    }
}

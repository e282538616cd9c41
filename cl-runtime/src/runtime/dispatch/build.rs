//! One build of a kernel: its C, and what the numbers in its faults mean.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::kernels::Variant;
use crate::compiler::emit::{FaultTable, Program, Record, support};
use crate::compiler::opt::Optimised;
use crate::error::Fault;

/// The OpenCL C that a launch has run, from [`Queue::last_build`](crate::Queue::last_build).
#[derive(Clone)]
pub struct Build(Arc<Inner>);

struct Inner {
    kernel: &'static str,
    source: Cow<'static, str>,
    faults: FaultTable,
    /// `None` if it is not optimised.
    checks: Option<Vec<Check>>,
    private_bytes: usize,
}

/// A check that the optimiser could not prove needless. It prints as `file:line: message`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Check {
    /// The Rust file.
    pub file: &'static str,
    /// The line in it.
    pub line: u32,
    /// What a fault would say, with `_` for each number.
    pub message: String,
}

fn for_driver(source: Cow<'static, str>, variant: Variant) -> Cow<'static, str> {
    if variant.first_axis == 0 { source } else { [support::SWAPPED_AXES, &source].concat().into() }
}

impl Build {
    pub(super) fn unoptimised(program: &Program, variant: Variant) -> Self {
        let (kernel, source, private_bytes) =
            (program.name, for_driver(program.source.into(), variant), program.private_bytes);
        Self(Arc::new(Inner { kernel, source, faults: program.fault_table(), checks: None, private_bytes }))
    }

    pub(super) fn optimised(program: &Program, variant: Variant, optimised: Optimised) -> Self {
        let Optimised { source, faults, checks, private_bytes, .. } = optimised;
        let checks = checks.into_iter().map(|(file, line, message)| Check { file, line, message: message.join("_") });
        Self(Arc::new(Inner {
            kernel: program.name,
            source: for_driver(source.into(), variant),
            faults,
            checks: Some(checks.collect()),
            private_bytes,
        }))
    }

    /// The kernel's name.
    pub fn kernel(&self) -> &'static str {
        self.0.kernel
    }

    /// The whole program, as the driver got it.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The checks that have stayed, by file and line. `None` if the build is the kernel's `SOURCE`, which has them all.
    pub fn checks(&self) -> Option<&[Check]> {
        self.0.checks.as_deref()
    }

    /// The size of a work-item's variables in memory.
    pub(crate) fn private_bytes(&self) -> usize {
        self.0.private_bytes
    }

    pub(super) fn fault(&self, record: Record) -> Fault {
        let (file, line, message) = self.0.faults.describe(record);
        Fault { kernel: self.0.kernel, file: file.to_owned(), line, message }
    }
}

impl fmt::Debug for Build {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Build of `{}` in {} lines", self.kernel(), self.source().lines().count())
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.message)
    }
}

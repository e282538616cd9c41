//! The kernels, by subject. Each `.rs` file has their twins in the `.cl` file beside it.
//!
//! To add a case:
//! 1. Write the kernel as any Rust programmer would: no `unsafe`, no hints, and no thought for the compiler.
//! 2. Write its twin under the same name, as a C programmer would: `int` indices, `restrict` and no checks. Keep the
//!    algorithm and the order of float operations. Its parameters are the kernel's, after any
//!    [lengths](crate::race::Race::lengths) that it needs.
//! 3. Write a function that makes the buffers and calls [`race!`](crate::race::race), and list it in `SUBJECT`.
//!
//! A kernel is launched many times on the same buffers. One that updates them in place must stay finite, and do the
//! same work each time.

mod algebra;
mod basics;
mod data;
mod lookups;
mod physics;
mod stencils;
mod tables;

use crate::case::Case;
use crate::race::Times;

pub const SUBJECTS: &[Subject] = &[
    basics::SUBJECT,
    stencils::SUBJECT,
    algebra::SUBJECT,
    physics::SUBJECT,
    data::SUBJECT,
    tables::SUBJECT,
    lookups::SUBJECT,
];

pub struct Subject {
    /// The OpenCL C.
    pub twins: &'static str,
    /// Each kernel's name, and the function that races it.
    pub cases: &'static [(&'static str, RaceFn)],
}

type RaceFn = fn(&Case) -> anyhow::Result<Times>;

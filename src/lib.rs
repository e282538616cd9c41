//! Owns the workspace's examples, tests and benchmarks, and has the examples in its manual tested.

#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/language.md"), include_str!("../docs/runtime.md"))]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../docs/kernels.md")]
struct Kernels;

#[cfg(doctest)]
#[doc = include_str!("../docs/tuning.md")]
struct Tuning;

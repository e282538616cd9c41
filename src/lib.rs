//! Owns the workspace's examples, tests and benchmarks, and has the examples in its manual tested.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/language.md")]
struct Language;

#[cfg(doctest)]
#[doc = include_str!("../docs/checking.md")]
struct Checking;

#[cfg(doctest)]
#[doc = include_str!("../docs/runtime.md")]
struct Runtime;

#[cfg(doctest)]
#[doc = include_str!("../docs/moving.md")]
struct Moving;

#[cfg(doctest)]
#[doc = include_str!("../docs/kernels.md")]
struct Kernels;

#[cfg(doctest)]
#[doc = include_str!("../docs/tuning.md")]
struct Tuning;

#[cfg(doctest)]
#[doc = concat!(include_str!("../docs/sparse.md"), include_str!("../docs/devices.md"))]
struct Sparse;

#[cfg(doctest)]
#[doc = include_str!("../docs/neural.md")]
struct Neural;

#[cfg(doctest)]
#[doc = include_str!("../docs/arrays.md")]
struct Arrays;

#[cfg(doctest)]
#[doc = include_str!("../docs/subgroups.md")]
struct Subgroups;

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../docs/ecosystem.md")]
struct Ecosystem;

#[cfg(doctest)]
#[doc = concat!(include_str!("../docs/algorithms.md"), include_str!("../docs/views.md"))]
struct Algorithms;

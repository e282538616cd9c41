//! Divergent barriers, data races, and faults under stress.

#[path = "../common/mod.rs"]
mod common;
mod races;
mod rewriting;
mod threads;
mod uniform;

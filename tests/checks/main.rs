//! Divergent barriers, data races, and faults under stress.

#[path = "../common/mod.rs"]
mod common;
mod faults;
mod fences;
mod races;
mod rewriting;
mod standard;
mod threads;
mod uniform;

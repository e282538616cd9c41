//! The device gives Rust's answer: each case runs as plain Rust, on the host queue and on a device.

#[path = "../common/mod.rs"]
mod common;
#[macro_use]
mod harness;

mod buffers_in_values;
mod call_graph;
mod captures;
mod closures;
mod complex;
mod constants;
mod control;
mod crates;
mod derives;
mod floats;
mod glam_types;
mod halves;
mod indexing;
mod integers;
mod iterators;
mod macros;
mod modules;
mod names;
mod numeric_traits;
mod opaque;
mod operand_order;
mod patterns;
mod references;
mod results;
mod size;
mod slices;
mod standard_items;
mod structs;
mod unlike_c;
mod unmarked;
mod unsized_types;

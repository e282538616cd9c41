//! Iterators. They are this crate's own types, with the names and the behaviour of the standard library's.

mod adaptors;
mod filters;
mod generators;
mod named;
mod sources;
mod stateful;
mod totals;
mod traits;
mod walk;

pub use generators::{empty, from_fn, once, repeat, repeat_n, repeat_with, successors, zip};
pub use named::NamedIterator;
pub use sources::{AtMostOne, Chunks, ChunksExact, Elements, Windows};
pub use totals::{Product, Sum};
pub use traits::{DoubleEndedIterator, ExactSizeIterator, IntoIterator, Iterator};
pub use walk::ForLoopSource;

//! Refuses a barrier that only part of a group would reach, in constant evaluation.
//!
//! The macro describes each function as a [`Flow`]. [`search`] follows each condition that decides a barrier back
//! through those, and refuses it on finding a work-item's identity. A free function's flow is found by its name, which
//! works before generic arguments are known. A method's takes the caller's instance.

mod refusal;
mod search;

pub use refusal::{Refusal, refuse};
pub use search::search;

pub use super::ir::flow::*;

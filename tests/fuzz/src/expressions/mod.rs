//! The first family of programs: functions of four numbers, over the whole language.

mod compare;
mod library;

pub use compare::{Input, run};
pub use library::*;

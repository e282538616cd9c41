//! What the generated programs use, and what runs them.

pub mod compare;
pub mod library;

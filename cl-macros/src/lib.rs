//! The macros behind `cl-runtime`.

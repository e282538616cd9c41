//! Holds no code: this package exists for its examples, tests and benchmarks.

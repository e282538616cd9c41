//! Sparse matrices: their products, their files, and their split over several queues.

#[path = "../common/mod.rs"]
mod common;
mod from_sprs;
mod layouts;
mod matrix;
mod matrix_market;
mod products;
mod random_files;
mod scaled;
mod split;

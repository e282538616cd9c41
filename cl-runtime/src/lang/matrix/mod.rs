//! Cooperative matrices: a group multiplies tiles in local memory, into sums that are spread over its registers.

#[warn(missing_docs)]
mod accumulator;
#[warn(missing_docs)]
mod element;
#[warn(missing_docs)]
mod group;
mod load;
mod multiply;
#[warn(missing_docs)]
mod rows;
mod source;
mod store;
#[warn(missing_docs)]
mod tile;
#[warn(missing_docs)]
mod window;

pub use accumulator::Accumulator;
pub use element::{MatrixElement, Tf32};
pub use rows::{RowValues, combine_rows};
pub use source::TileSource;
pub use tile::Tile;
pub use window::Window;

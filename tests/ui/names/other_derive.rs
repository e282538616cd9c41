use cl_runtime::prelude::*;
// As another crate's derive of this name would be imported.
use std::hash::Hash as PartialEq;

#[derive(PartialEq, ClType)]
#[must_use = "as an option for that derive would be written"]
struct Key(u32);

fn main() {}

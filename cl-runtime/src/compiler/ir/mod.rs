//! The typed IR: statements and expressions, with the types and callees that rustc has inferred.
//!
//! The macro knows syntax and no types, so it writes a [`Template`] that names each type and callee by a [`Slot`]. A
//! [`Function`] is a template together with the table that fills those slots. All of it is constant data, and `{:#?}`
//! prints it.

mod c_text;
mod constant;
mod enum_layout;
mod expr;
pub mod flow;
mod function;
pub(super) mod hash;
mod intrinsic;
mod layout;
mod statement;
mod template;
mod types;
mod typing;
mod visit;

pub use c_text::{Needs, Piece, Snippet};
pub use constant::Constant;
pub(super) use constant::Memory;
pub(crate) use enum_layout::offset_of_content;
pub use enum_layout::{VariantSample, offset_in, zeros};
pub use expr::{Early, Expr, Operator, Usage};
pub use function::{Function, Node, Parts};
pub use hash::same_text;
pub use intrinsic::{AtomicOp, Id, Intrinsic, Message};
pub(crate) use layout::Layout;
pub use statement::{Header, LOCAL_SLICES, Label, Loop, Printed, Statement, Unroll};
pub use template::{Body, Form, KernelParameter, Parameter, Slot, Template};
pub use types::{ClType, Class, Field, Kind, Type, Variant, in_argument, in_buffer, in_local_memory, shared};
pub(super) use typing::Place;
pub(super) use visit::visit_calls;

//! What the macro's never-run copy of a body calls, so that rustc infers its types and callees and hands them over.

mod call_site;
mod callee;
mod capture;
mod closure;
mod identity;
mod methods;
mod table;
mod type_var;

pub use call_site::*;
pub use callee::{Call, Callee, Definition, MarkedImpl, Twin, Unmarked, call, call_giving, function_of};
pub use capture::*;
pub use closure::*;
pub use identity::*;
pub use methods::*;
pub use table::*;
pub use type_var::*;

//! What each attribute adds to the item that it is on.

mod bounds;
mod buffers;
mod call_site;
mod closure_parameters;
mod companion;
mod declaration;
mod deref;
mod derive;
mod derived_traits;
mod helper;
mod host_only;
mod inherited_types;
mod instance;
mod kernel;
mod kernel_options;
mod local_slices;
mod module;
mod named_iterators;
mod opaque_result;
mod refused;
mod signature;
mod standard_traits;
mod stored;
mod surroundings;
mod unmarked;

pub use bounds::{Counterpart, OPERATORS, counterpart};
pub use buffers::buffers;
pub use call_site::call_site;
pub use derive::derive;
pub use helper::{Origin, helper};
pub use kernel::kernel;
pub use module::{items_of_module, module};
pub use opaque_result::{OpaqueResult, annotate_returned_closure};
pub use refused::RefusedMethods;
pub use signature::allow_all_lints;

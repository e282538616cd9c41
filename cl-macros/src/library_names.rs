//! The methods of the language's library that the macros must recognise before types are known.

use proc_macro2::TokenStream;
use quote::quote;

const SLICE_METHODS: &str = "chunks chunks_exact chunks_exact_mut chunks_mut contains copy_from_slice fill first \
    first_mut get get_mut get_unchecked get_unchecked_mut is_empty iter iter_mut last last_mut len reverse split_at \
    split_at_mut split_first split_first_mut split_last split_last_mut swap windows";

const ATOMICS: [(&str, usize); 6] = [
    ("atomic_add", 1),
    ("atomic_sub", 1),
    ("atomic_min", 1),
    ("atomic_max", 1),
    ("atomic_swap", 1),
    ("atomic_compare_exchange", 2),
];

/// Whether a call of this name, with this many arguments after the receiver, can be of a method of `Atomic`.
pub fn is_atomic(name: &str, arguments: usize) -> bool {
    ATOMICS.contains(&(name, arguments))
}

pub fn is_slice_method(name: &str) -> bool {
    SLICE_METHODS.split(' ').any(|known| name == known)
}

/// The name and path of the derivable trait that has this method.
pub fn standard_trait(name: &str, arguments: usize) -> Option<(&'static str, TokenStream)> {
    Some(match (name, arguments) {
        ("clone", 0) => ("Clone", quote!(::core::clone::Clone)),
        ("eq" | "ne", 1) => ("PartialEq", quote!(::core::cmp::PartialEq)),
        ("partial_cmp" | "lt" | "le" | "gt" | "ge", 1) => ("PartialOrd", quote!(::core::cmp::PartialOrd)),
        ("cmp" | "min" | "max", 1) | ("clamp", 2) => ("Ord", quote!(::core::cmp::Ord)),
        _ => return None,
    })
}

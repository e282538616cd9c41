//! Rust names as C names, unchanged wherever C allows it.

use std::collections::HashSet;
use std::fmt::Write;

use syn::ext::IdentExt;
use syn::{Ident, Member};

const RESERVED: &str = "asm auto boolean break case cl complex const constant continue default do else enum extern false \
    for generic global goto i386 if imaginary inline kernel kernel_exec linux local main pipe printf private read_only \
    read_write register restrict return signed sizeof static struct switch true typedef typeof uniform union unix \
    unsigned vec_step void volatile while write_only";

/// Reserved alone and with a width, as in `float4` or `float4x4`.
const TYPES: &str = "bool char double float half int long quad short uchar uint ulong ulonglong ushort";

/// Ours, and those of the built-in functions that generated bodies call.
const PREFIXES: [&str; 4] = ["as_", "cl_", "get_", "rs_"];

/// The part of a C name that follows a prefix: ASCII, with no double underscore.
pub fn stem(ident: &Ident) -> String {
    let mut stem = String::new();
    for letter in ident.unraw().to_string().chars() {
        match letter {
            '_' if stem.is_empty() || stem.ends_with('_') => stem += "u_",
            _ if letter.is_ascii() => stem.push(letter),
            _ => write!(stem, "U{:04X}", letter as u32).expect("a String takes any text"),
        }
    }
    stem
}

/// A name that stands alone. No reserved name ends in an underscore, so adding one is enough.
pub fn standalone(ident: &Ident) -> String {
    let name = stem(ident);
    let without_width = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == 'x');
    let reserved = RESERVED.split(' ').any(|word| word == name)
        || TYPES.split(' ').any(|word| word == without_width)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.ends_with("_t")
        || name.ends_with('_')
        // Drivers define macros in capitals.
        || name.starts_with(|letter: char| letter.is_ascii_uppercase());
    if reserved { name + "_" } else { name }
}

pub fn field(member: &Member) -> String {
    match member {
        Member::Named(ident) => standalone(ident),
        Member::Unnamed(index) => position(index.index as usize),
    }
}

pub fn position(index: usize) -> String {
    format!("_{index}")
}

/// Gives each variable of a function a name of its own, so that C's scopes never matter.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        for count in 2.. {
            if self.0.insert(name.clone()) {
                break;
            }
            name = format!("{wanted}_{count}");
        }
        name
    }

    /// No name of the user's starts with an underscore in C.
    pub fn temporary(&mut self) -> String {
        let next = self.0.len();
        self.fresh(&format!("_t{next}"))
    }
}

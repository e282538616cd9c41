//! Compares a Rust argument with what the driver tells of a C parameter.

use crate::compiler::ir::{Kind, Type};
use crate::driver::{Parameter, Space};
use crate::lang::Element;

/// OpenCL C's numbers, and their bytes.
const SCALARS: [(&str, usize); 11] = [
    ("char", 1),
    ("uchar", 1),
    ("short", 2),
    ("ushort", 2),
    ("half", 2),
    ("int", 4),
    ("uint", 4),
    ("float", 4),
    ("long", 8),
    ("ulong", 8),
    ("double", 8),
];

pub struct Given {
    space: Space,
    /// The value's type, or the element's.
    ty: &'static Type,
    rust_name: &'static str,
}

impl Given {
    pub fn of<T: Element>(space: Space) -> Self {
        const { crate::lang::element::assert_plain::<T>() };
        Self { space, ty: T::TYPE, rust_name: std::any::type_name::<T>() }
    }
}

/// The reason for refusing, if there is one. An array or a vector goes by its lanes, and a struct by its size alone.
pub fn mismatch(parameter: &Parameter, given: &Given) -> Option<String> {
    let Parameter { name, type_name, space } = parameter;
    let fits = *space == given.space
        && number_in(type_name).is_none_or(|(scalar, bytes)| {
            let is_bits_of_half = |lane| (scalar, lane) == ("half", "ushort");
            lane_of(given.ty).is_none_or(|lane| lane == scalar || is_bits_of_half(lane))
                && (*space != Space::Value || bytes == given.ty.size)
        });
    let kind = match given.space {
        Space::Value => "a value",
        Space::Buffer => "a buffer",
        Space::Local => "local memory",
    };
    let local = if *space == Space::Local { "__local " } else { "" };
    (!fits).then(|| format!("takes `{local}{type_name} {name}`, but got {kind} of `{}`", given.rust_name))
}

/// The scalar in a type such as `float4*`, and the bytes of the whole vector. `None` for a type of the user's.
fn number_in(type_name: &str) -> Option<(&'static str, usize)> {
    let plain = type_name.replace("unsigned ", "u").replace(['*', ' '], "");
    let stem = plain.trim_end_matches(|c: char| c.is_ascii_digit());
    let lanes = ["", "2", "3", "4", "8", "16"]
        .into_iter()
        .zip([1, 2, 4, 4, 8, 16])
        .find(|(suffix, _)| *suffix == &plain[stem.len()..])?
        .1;
    SCALARS.into_iter().find(|(name, _)| *name == stem).map(|(name, bytes)| (name, bytes * lanes))
}

fn lane_of(ty: &Type) -> Option<&'static str> {
    match ty.kind {
        Kind::Scalar { c_name, .. } => Some(c_name),
        Kind::Array(lane, _) | Kind::Vector(lane, _) => lane_of(lane),
        _ if ty.name == "f16" => Some("half"),
        _ => None,
    }
}

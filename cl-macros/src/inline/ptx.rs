//! Inline PTX as a C `asm` statement. Only `$` has a meaning of ours; the rest reaches the assembler as it is.

use std::fmt::Write;

use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, LitStr, Result, ReturnType, Type};

use super::{Parameter, guard};
use crate::lower::template::{Piece, pieces};
use crate::syntax::bare_type;
use crate::witness::without_lifetimes;
use crate::{c_name, runtime};

enum Part {
    Text(char),
    /// `$name` or `$name.member`.
    Operand(String, Option<String>),
}

pub(super) fn word_len(text: &str) -> usize {
    text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(text.len())
}

fn split(mut text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    while let Some(letter) = text.chars().next() {
        text = &text[letter.len_utf8()..];
        if letter != '$' || text.starts_with('$') {
            text = &text[usize::from(letter == '$')..];
            parts.push(Part::Text(letter));
            continue;
        }
        let (name, rest) = text.split_at(word_len(text));
        let member = rest.strip_prefix('.').map(|rest| &rest[..word_len(rest)]).filter(|member| !member.is_empty());
        text = &rest[member.map_or(0, |member| member.len() + 1)..];
        parts.push(Part::Operand(name.to_owned(), member.map(str::to_owned)));
    }
    parts
}

/// One letter inside the string of a C `asm`.
fn escaped(letter: char) -> String {
    match letter {
        '%' => "%%".to_owned(),
        '\n' => "\\n".to_owned(),
        '"' | '\\' | '?' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        _ => letter.to_string().bytes().fold(String::new(), |mut octal, byte| {
            write!(octal, "\\{byte:03o}").expect("a String takes any text");
            octal
        }),
    }
}

/// `"constraint"(value)` for a number, or for a member of a tuple or struct that is one.
fn register(mode: &str, variable: &str, ty: &Type, member: Option<&str>, text: &LitStr) -> Result<Vec<Piece>> {
    let member: Option<syn::Member> = member.map(|member| LitStr::new(member, text.span()).parse()).transpose()?;
    let field = member.as_ref().map_or(String::new(), |member| format!(".{}", c_name::field(member)));
    let (rt, ty, member) = (runtime(text.span()), without_lifetimes(ty), member.into_iter());
    let constraint = quote_spanned!(text.span()=> P::Text(#rt::constraint(&|value: #ty| value #(.#member)*)));
    Ok(pieces![format!("\"{mode}"), constraint, format!("\"({variable}{field})")])
}

pub(super) fn ptx(
    text: &LitStr,
    parameters: &[Parameter],
    output: &ReturnType,
    result: Option<u16>,
) -> Result<Vec<Piece>> {
    let parts = split(&text.value());
    let mut operands = Vec::from_iter(parts.iter().filter_map(|part| match part {
        Part::Operand(name, member) => Some((name != "return", name.as_str(), member.as_deref())),
        Part::Text(_) => None,
    }));
    // Results come first in an `asm`.
    operands.sort_unstable();
    operands.dedup();
    let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
    for &(is_input, name, member) in &operands {
        let parameter = parameters.iter().find(|parameter| parameter.ident.unraw() == name);
        match (parameter, output, member) {
            (_, ReturnType::Type(_, ty), _) if !is_input && result.is_some() => {
                outputs.push(register("+", "cl_result", ty, member, text)?)
            }
            (Some(Parameter { c_name, target: Some(_), .. }), _, None) => {
                inputs.push(pieces!["\"l\"(", Piece::support("ADDRESS"), format!("({c_name}))")])
            }
            (Some(Parameter { c_name, target: Some(target), .. }), _, Some(member)) => match bare_type(target) {
                Type::Slice(_) if member == "len" => inputs.push(pieces![format!("\"l\"({c_name}.len)")]),
                _ => return Err(Error::new_spanned(text, format!("`${name}` is an address, so it has no `{member}`"))),
            },
            (Some(Parameter { c_name, ty, .. }), ..) => inputs.push(register("", c_name, ty, member, text)?),
            _ => {
                let message = format!("`${name}` is neither a parameter nor the result: write `$$` for a dollar sign");
                return Err(Error::new_spanned(text, message));
            }
        }
    }
    if result.is_some() && outputs.is_empty() {
        return Err(Error::new_spanned(text, "this PTX never sets `$return`"));
    }
    let spelled = parts.iter().map(|part| match part {
        Part::Text(letter) => escaped(*letter),
        Part::Operand(name, member) => {
            let at = operands.partition_point(|operand| *operand < (name != "return", name, member.as_deref()));
            format!("%{at}")
        }
    });
    let mut block = vec![guard(parameters, |name| format!("({name}.is_global || {name}.is_local)"))];
    block.extend(
        result
            .into_iter()
            .flat_map(|ty| pieces!["        ", Piece::type_name(ty), " cl_result = ", quote!(P::Zero(#ty)), ";\n"]),
    );
    let statement = pieces![format!("        __asm__ volatile(\"{{\\n{}\\n}}\" : ", spelled.collect::<String>())];
    let (comma, value) = (Piece::from(", "), if result.is_some() { " cl_result" } else { "" });
    let end = pieces![format!(" : \"memory\");\n        return{value};\n    }}\n")];
    Ok([block, statement, outputs.join(&comma), pieces![" : "], inputs.join(&comma), end].concat())
}

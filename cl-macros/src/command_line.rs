//! What only rustc's command line says of the crate that is being compiled. A macro runs inside rustc, so it can read that.

use std::sync::LazyLock;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// Whether the crate has a dependency of this name.
pub fn has_dependency(name: &Ident) -> bool {
    static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(arguments);
    ARGUMENTS.windows(2).any(|pair| pair[0] == "--extern" && pair[1].split('=').next().is_some_and(|own| name == own))
}

/// Whether integer overflow panics, as a constant expression. Stable Rust has no `cfg` for that.
pub fn checks_overflow() -> TokenStream {
    static SETTING: LazyLock<Option<bool>> = LazyLock::new(|| setting(&arguments()));
    SETTING.map_or_else(|| quote!(::core::cfg!(debug_assertions)), |enabled| quote!(#enabled))
}

/// Cargo and rustdoc pass long command lines as `@file`, with an argument on each line.
fn arguments() -> Vec<String> {
    let mut arguments = Vec::new();
    for argument in std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()) {
        match argument.strip_prefix('@').map(std::fs::read_to_string) {
            Some(Ok(file)) => arguments.extend(file.lines().map(str::to_owned)),
            _ => arguments.push(argument),
        }
    }
    arguments
}

/// The last `-C overflow-checks`, as in rustc.
fn setting(arguments: &[String]) -> Option<bool> {
    arguments.iter().enumerate().rev().find_map(|(at, argument)| {
        let option = match arguments[..at].last().map(String::as_str) {
            Some("-C" | "--codegen") => argument,
            _ => argument.strip_prefix("-C").or_else(|| argument.strip_prefix("--codegen="))?,
        };
        let (name, value) = option.split_once('=').unwrap_or((option, "on"));
        matches!(name, "overflow-checks" | "overflow_checks").then_some(matches!(value, "y" | "yes" | "on" | "true"))
    })
}

#[test]
fn the_last_option_counts_in_any_spelling() {
    for (line, expected) in [
        ("rustc -C opt-level=3 --cfg overflow-checks", None),
        ("rustc -C overflow-checks", Some(true)),
        ("rustc -Coverflow_checks=no", Some(false)),
        ("rustc -C overflow-checks=off --codegen overflow-checks=yes", Some(true)),
        ("rustc -C overflow-checks=on --codegen=overflow-checks=false main.rs", Some(false)),
    ] {
        assert_eq!(setting(&Vec::from_iter(line.split(' ').map(str::to_owned))), expected, "{line}");
    }
}

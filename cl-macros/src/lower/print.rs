//! `println!`, as the parts of a `printf`.

use std::fmt::Write;

use proc_macro2::Span;
use quote::quote;

use super::Lowerer;
use crate::runtime;
use crate::syntax::tree::Printed;

impl Lowerer<'_> {
    pub(super) fn print(&mut self, parts: &[Printed]) {
        let parts = Vec::from_iter(parts.iter().map(|part| match part {
            Printed::Text(text) => {
                let text = format_text(text);
                quote!(Text(#text))
            }
            Printed::Value { value, precision } => {
                let (check, digits) = match precision {
                    Some(digits) => (quote!(rounded), quote!(Some(#digits))),
                    None => (quote!(printed), quote!(None)),
                };
                self.check(check, value.type_var, value.first);
                let term = self.value(value);
                quote!(Value(#term, #digits))
            }
        }));
        let rt = runtime(Span::call_site());
        self.simple(quote!(Print(&[#(#rt::Printed::#parts),*])));
    }
}

/// Text that neither C nor `printf` finds any meaning in.
fn format_text(text: &str) -> String {
    let mut escaped = String::new();
    for byte in text.bytes() {
        match byte {
            b'%' => escaped += "%%",
            b'\n' => escaped += "\\n",
            // A NUL would end the format.
            0 => {}
            b' '..=b'~' if !b"\"\\?".contains(&byte) => escaped.push(byte.into()),
            _ => write!(escaped, "\\{byte:03o}").expect("a String takes any text"),
        }
    }
    escaped
}

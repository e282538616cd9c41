//! `println!` as `printf`.

use std::fmt::Write;

use quote::quote;

use super::Lowerer;
use super::template::pieces;
use crate::syntax::tree::Printed;

impl Lowerer<'_> {
    pub(super) fn print(&mut self, parts: &[Printed]) {
        let (mut line, mut arguments) = (pieces!["if (!cl->faulted) printf(\""], Vec::new());
        for part in parts {
            match part {
                Printed::Text(text) => line.push(format_text(text).into()),
                Printed::Value { value, precision } => {
                    self.check(
                        if precision.is_some() { quote!(rounded) } else { quote!(printed) },
                        value.slot,
                        value.first,
                    );
                    let term = self.value(value);
                    line.push(
                        precision.map_or_else(
                            || quote!(P::Conversion(#term)).into(),
                            |digits| format!("%.{digits}f").into(),
                        ),
                    );
                    arguments.extend(pieces![", ", quote!(P::Printed(#term))]);
                }
            }
        }
        self.line([line, pieces!["\""], arguments, pieces![");"]].concat());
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

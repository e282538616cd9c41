//! Shows a kernel in rustdoc as it was declared. The function that rustdoc sees is its launcher, which takes buffers.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ItemFn;

/// Markdown to follow the user's own.
pub fn section(kernel: &ItemFn) -> String {
    let signature = &kernel.sig;
    let (name, generics) = (&signature.ident, spaced(signature.generics.to_token_stream()));
    let parameters = Vec::from_iter(signature.inputs.iter().map(|input| spaced(input.to_token_stream()))).join(", ");
    format!("\n\n# Kernel\n\nDeclared as:\n\n```text\nfn {name}{generics}({parameters})\n```")
}

/// The tokens with spaces where rustfmt has them in a signature. They are on one line, so none can end the code block.
fn spaced(tokens: TokenStream) -> String {
    let mut text = String::new();
    for token in tokens {
        let ends_in_word = text.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => ("{ ", " }"),
                    Delimiter::None => ("", ""),
                };
                let gap = if text.ends_with("mut") { " " } else { "" };
                text += &format!("{gap}{open}{}{close}", spaced(group.stream()).trim_end_matches([',', ' ']));
            }
            TokenTree::Punct(mark) => match (mark.as_char(), mark.spacing()) {
                (':', Spacing::Alone) if text.ends_with(':') => text.push(':'),
                (symbol @ (':' | ',' | ';'), Spacing::Alone) => text += &format!("{symbol} "),
                (symbol @ ('+' | '*' | '='), _) => text += &format!(" {symbol} "),
                ('-', Spacing::Joint) => text += " -",
                ('>', _) if text.ends_with('-') => text += "> ",
                (symbol, _) => text.push(symbol),
            },
            word => text += &format!("{}{}", if ends_in_word { " " } else { "" }, word.to_string().replace('\n', " ")),
        }
    }
    text
}

#[test]
fn a_signature_reads_as_it_was_written() {
    let declared =
        "fn k<T: Num + a::B, const N: usize>(g: Group, x: &mut [[T; 2 * N]], (a, b): (u8, u8), f: impl Fn(T) -> T)";
    assert!(section(&syn::parse_str(&format!("{declared} {{}}")).unwrap()).contains(declared));
}

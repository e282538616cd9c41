//! `print!` and `println!`.

use syn::{Error, Expr as Syn, Ident, parse_quote_spanned};

use super::Parser;
use super::macros::string;
use super::tree::{Block, Kind, Printed, Statement};
use crate::hidden;

impl Parser<'_> {
    /// Each argument is borrowed once, in order, however often the format names it.
    pub(super) fn print(&mut self, arguments: &[Syn], newline: bool) -> syn::Result<Kind> {
        let Some((format, values)) = arguments.split_first() else {
            return Ok(Kind::Print(vec![Printed::Text("\n".into())]));
        };
        let format = string(format)
            .ok_or_else(|| Error::new_spanned(format, "in a kernel, the format must be a string literal"))?;
        let span = format.span();
        self.scoped(|parser| {
            let (mut statements, mut names) = (Vec::new(), Vec::new());
            for (index, value) in values.iter().enumerate() {
                let (key, value) = match value {
                    Syn::Assign(named) => (quote::ToTokens::to_token_stream(&named.left).to_string(), &*named.right),
                    _ => (index.to_string(), value),
                };
                let name = hidden(&format!("printed{index}"));
                let syn::Stmt::Local(local) = parse_quote_spanned!(span=> let #name = &(#value);) else {
                    unreachable!()
                };
                statements.push(parser.local(&local));
                names.push((key, name));
            }
            let mut parts = parser.placeholders(format, &names)?;
            parts.extend(newline.then(|| Printed::Text("\n".into())));
            statements.push(Statement::Expr(parser.node(span, |_| Kind::Print(parts))));
            Ok(Kind::Block(None, Block { items: Vec::new(), statements, tail: None }))
        })
    }

    fn placeholders(&mut self, format: &syn::LitStr, names: &[(String, Ident)]) -> syn::Result<Vec<Printed>> {
        let unsupported = || {
            Error::new_spanned(
                format,
                "a kernel can format only `{}`, `{:?}` and `{:.3}`, each with an optional name or position",
            )
        };
        let (text, mut parts, mut next) = (format.value(), Vec::new(), 0..);
        let mut rest = text.as_str();
        while let Some(brace) = rest.find(['{', '}']) {
            let doubled = rest.as_bytes().get(brace + 1) == Some(&rest.as_bytes()[brace]);
            parts.push(Printed::Text(rest[..brace + usize::from(doubled)].to_owned()));
            if doubled {
                rest = &rest[brace + 2..];
                continue;
            }
            let (placeholder, after) = rest[brace + 1..].split_once('}').ok_or_else(unsupported)?;
            let (key, style) = placeholder.split_once(':').unwrap_or((placeholder, ""));
            let precision = match style.trim_end_matches('?') {
                "" => None,
                style => Some(style.strip_prefix('.').and_then(|digits| digits.parse().ok()).ok_or_else(unsupported)?),
            };
            let position = if key.is_empty() { next.next() } else { key.parse::<usize>().ok() };
            let name =
                match position.map_or_else(|| names.iter().find(|(name, _)| name == key), |index| names.get(index)) {
                    Some((_, name)) => name.clone(),
                    None => {
                        Ident::new(&syn::parse_str::<Ident>(key).map_err(|_| unsupported())?.to_string(), format.span())
                    }
                };
            parts.push(Printed::Value { value: self.expr(&parse_quote_spanned!(format.span()=> #name)), precision });
            rest = after;
        }
        parts.push(Printed::Text(rest.to_owned()));
        Ok(parts)
    }
}

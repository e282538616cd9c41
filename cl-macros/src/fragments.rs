//! `macro_rules!` keeps `$e * 2` apart from `1 + 2 * 2` by an invisible group, which rustc ignores in what a procedural
//! macro returns. So the groups that matter get real parentheses.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};
use syn::Expr;

pub fn parenthesised(tokens: TokenStream) -> TokenStream {
    let (mut tokens, mut result) = (tokens.into_iter().peekable(), TokenStream::new());
    while let Some(token) = tokens.next() {
        let TokenTree::Group(group) = token else {
            result.extend([token]);
            continue;
        };
        let before_dot = matches!(tokens.peek(), Some(TokenTree::Punct(dot)) if dot.as_char() == '.' && dot.spacing() == Spacing::Alone);
        let (delimiter, span) = match group.delimiter() {
            // The macro's own span keeps lints about needless parentheses away.
            Delimiter::None if can_split(&group, before_dot) => {
                (Delimiter::Parenthesis, Span::call_site().located_at(group.span()))
            }
            delimiter => (delimiter, group.span()),
        };
        let mut copy = Group::new(delimiter, parenthesised(group.stream()));
        copy.set_span(span);
        result.extend([TokenTree::Group(copy)]);
    }
    result
}

/// Whether the tokens around the group could take part of it for their own.
fn can_split(group: &Group, before_dot: bool) -> bool {
    match syn::parse2(group.stream()) {
        // A negative literal may be the end of a range pattern, which allows no parentheses.
        Ok(Expr::Unary(unary)) => before_dot || !matches!(*unary.expr, Expr::Lit(_)),
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Reference(_) | Expr::Closure(_)) => true,
        Ok(Expr::If(_) | Expr::Match(_) | Expr::Struct(_)) => true,
        _ => false,
    }
}

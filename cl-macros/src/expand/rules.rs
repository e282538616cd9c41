//! The rules of a `macro_rules!`.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};

use super::hygiene::untagged;

/// Stands for `$` while a definition passes through a macro's own rule.
const DOLLAR: &str = "__cl_dollar";

/// Rust's tokens of several characters, longest first. A procedural macro gets them as single ones.
const OPERATORS: [&str; 25] = [
    "<<=", ">>=", "...", "..=", "::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=",
    "^=", "&=", "|=", "<<", ">>", "..", "<-",
];

#[derive(Clone)]
pub struct Macro {
    pub name: Ident,
    /// What is between the definition's braces.
    pub body: TokenStream,
    pub rules: Vec<Rule>,
}

#[derive(Clone)]
pub struct Rule {
    pub pattern: Vec<Part>,
    pub template: Vec<Part>,
}

/// A part of a pattern or of a template.
#[derive(Clone)]
pub enum Part {
    /// One token of Rust's.
    Token(Vec<TokenTree>),
    Group(Group, Vec<Part>),
    /// `$name:kind`. In a template it has no kind.
    Variable(Ident, String),
    /// `$(parts) separator *`, with `*`, `+` or `?`.
    Repetition(Vec<Part>, Vec<TokenTree>, char),
}

impl Macro {
    /// rustc reports a malformed definition itself, so such rules are only left out.
    pub fn new(name: Ident, body: TokenStream) -> Self {
        let tokens = Vec::from_iter(body.clone());
        let rules = tokens.split(|token| is_mark(token, ";")).filter_map(|rule| match rule {
            [TokenTree::Group(pattern), _, _, TokenTree::Group(template)] => {
                Some(Rule { pattern: parts(pattern.stream(), true), template: parts(template.stream(), false) })
            }
            _ => None,
        });
        Self { name, rules: rules.collect(), body }
    }
}

/// Whether it is one of these punctuation marks.
pub fn is_mark(token: &TokenTree, marks: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if marks.contains(punct.as_char()))
}

/// How many of the trees make up the first token.
pub fn token_len(tokens: &[TokenTree]) -> usize {
    let mut text = String::new();
    for token in tokens.iter().take(3) {
        let TokenTree::Punct(punct) = token else { break };
        text.push(punct.as_char());
        if punct.spacing() == Spacing::Alone {
            break;
        }
    }
    let lifetime = text.starts_with('\'').then_some(2);
    let operator = OPERATORS.iter().find(|operator| text.starts_with(**operator)).map(|operator| operator.len());
    lifetime.or(operator).unwrap_or(1).min(tokens.len())
}

fn parts(tokens: TokenStream, is_pattern: bool) -> Vec<Part> {
    let (tokens, mut parts) = (Vec::from_iter(tokens), Vec::new());
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let (part, len) = match rest {
            [dollar, TokenTree::Ident(name), _, TokenTree::Ident(kind), ..] if is_mark(dollar, "$") && is_pattern => {
                (Part::Variable(name.clone(), untagged(kind)), 4)
            }
            [dollar, TokenTree::Ident(name), ..] if is_mark(dollar, "$") => {
                (Part::Variable(name.clone(), String::new()), 2)
            }
            [dollar, TokenTree::Group(group), after @ ..]
                if is_mark(dollar, "$") && group.delimiter() == Delimiter::Parenthesis =>
            {
                let is_operator = |tokens: &[TokenTree]| token_len(tokens) == 1 && is_mark(&tokens[0], "*+?");
                let separator = if is_operator(after) { &[] } else { &after[..token_len(after)] };
                let operator = after.get(separator.len()).and_then(|operator| operator.to_string().chars().next());
                let inner = self::parts(group.stream(), is_pattern);
                (
                    Part::Repetition(inner, separator.to_vec(), operator.unwrap_or('*')),
                    rest.len().min(3 + separator.len()),
                )
            }
            [TokenTree::Group(group), ..] => (Part::Group(group.clone(), self::parts(group.stream(), is_pattern)), 1),
            _ => (Part::Token(rest[..token_len(rest)].to_vec()), token_len(rest)),
        };
        parts.push(part);
        rest = &rest[len..];
    }
    parts
}

/// A group like `like` around other tokens.
pub fn regrouped(like: &Group, tokens: TokenStream) -> TokenTree {
    let mut group = Group::new(like.delimiter(), tokens);
    group.set_span(like.span());
    group.into()
}

/// A definition that a template copies as it is. `$crate` is left, since only rustc knows that crate.
pub fn escaped(tokens: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let each = tokens.iter().enumerate().map(|(at, token)| match (token, tokens.get(at + 1)) {
        (TokenTree::Group(group), _) => regrouped(group, escaped(group.stream())),
        (_, Some(TokenTree::Ident(next))) if next == "crate" => token.clone(),
        _ if is_mark(token, "$") => Ident::new(DOLLAR, token.span()).into(),
        _ => token.clone(),
    });
    each.collect()
}

pub fn unescaped(tokens: TokenStream) -> TokenStream {
    let each = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) => regrouped(&group, unescaped(group.stream())),
        TokenTree::Ident(name) if name == DOLLAR => Punct::new('$', Spacing::Alone).into(),
        other => other,
    });
    each.collect()
}

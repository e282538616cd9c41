//! Matches a macro's arguments against the pattern of one rule.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Block, Expr, Item, Lit, Meta, Pat, Path, Type, Visibility};

use super::hygiene::untagged;
use super::rules::{Part, is_mark, token_len};

/// What a variable stands for. Each repetition around it in the pattern is one level of `Many`.
#[derive(Clone)]
pub enum Binding {
    One(TokenStream),
    Many(Vec<Binding>),
}

pub type Bindings = HashMap<String, Binding>;

/// `None` unless the pattern takes all the tokens.
pub fn matched(pattern: &[Part], tokens: TokenStream) -> Option<Bindings> {
    let (tokens, mut bindings) = (Vec::from_iter(tokens), Bindings::new());
    sequence(pattern, &tokens, &mut bindings)?.is_empty().then_some(bindings)
}

/// Returns the tokens that are left.
fn sequence<'t>(pattern: &[Part], tokens: &'t [TokenTree], bindings: &mut Bindings) -> Option<&'t [TokenTree]> {
    pattern.iter().try_fold(tokens, |rest, part| match part {
        Part::Token(token) => after_token(token, rest),
        Part::Group(wanted, inner) => {
            let [TokenTree::Group(group), rest @ ..] = rest else { return None };
            bindings.extend(matched(inner, group.stream()).filter(|_| group.delimiter() == wanted.delimiter())?);
            Some(rest)
        }
        Part::Variable(name, kind) => {
            let (taken, rest) = rest.split_at(fragment_len(kind, rest)?);
            let taken = TokenStream::from_iter(taken.to_vec());
            // These stay whole, whatever stands around them.
            let is_opaque = ["expr", "expr_2021", "ty", "literal"].contains(&kind.as_str());
            let taken = if is_opaque { TokenTree::from(Group::new(Delimiter::None, taken)).into() } else { taken };
            bindings.insert(name.to_string(), Binding::One(taken));
            Some(rest)
        }
        Part::Repetition(inner, separator, operator) => repetition(inner, separator, *operator, rest, bindings),
    })
}

fn after_token<'t>(wanted: &[TokenTree], tokens: &'t [TokenTree]) -> Option<&'t [TokenTree]> {
    let text = |token: &TokenTree| if let TokenTree::Ident(name) = token { untagged(name) } else { token.to_string() };
    let (first, rest) = tokens.split_at(token_len(tokens));
    let is_group = matches!(first, [TokenTree::Group(_)]);
    (!is_group && first.iter().map(text).eq(wanted.iter().map(text))).then_some(rest)
}

fn repetition<'t>(
    inner: &[Part],
    separator: &[TokenTree],
    operator: char,
    mut tokens: &'t [TokenTree],
    bindings: &mut Bindings,
) -> Option<&'t [TokenTree]> {
    let mut passes = Vec::<Bindings>::new();
    while operator != '?' || passes.is_empty() {
        let start =
            if passes.is_empty() || separator.is_empty() { Some(tokens) } else { after_token(separator, tokens) };
        let mut pass = Bindings::new();
        match start.and_then(|start| sequence(inner, start, &mut pass)) {
            Some(rest) if rest.len() < tokens.len() => tokens = rest,
            _ => break,
        }
        passes.push(pass);
    }
    for name in variables(inner) {
        let each = passes.iter_mut().filter_map(|pass| pass.remove(&name)).collect();
        bindings.insert(name, Binding::Many(each));
    }
    (operator != '+' || !passes.is_empty()).then_some(tokens)
}

pub fn variables(parts: &[Part]) -> Vec<String> {
    let each = parts.iter().flat_map(|part| match part {
        Part::Token(_) => Vec::new(),
        Part::Variable(name, _) => vec![name.to_string()],
        Part::Group(_, inner) | Part::Repetition(inner, ..) => variables(inner),
    });
    each.collect()
}

/// How many of the tokens make up a fragment of this kind.
fn fragment_len(kind: &str, tokens: &[TokenTree]) -> Option<usize> {
    let parse: fn(ParseStream) -> syn::Result<()> = match (kind, tokens.first()) {
        ("vis", _) => |input| input.parse::<Visibility>().map(drop),
        (_, None) => return None,
        ("tt", _) => return Some(token_len(tokens)),
        ("ident", Some(first)) => return matches!(first, TokenTree::Ident(name) if name != "_").then_some(1),
        ("lifetime", Some(first)) => return is_mark(first, "'").then_some(2),
        // Only these may follow a statement.
        ("stmt", _) => {
            return Some(tokens.iter().take_while(|token| !is_mark(token, ";,")).count()).filter(|len| *len > 0);
        }
        ("expr" | "expr_2021", _) => |input| input.parse::<Expr>().map(drop),
        ("ty", _) => |input| input.parse::<Type>().map(drop),
        ("pat", _) => |input| Pat::parse_multi_with_leading_vert(input).map(drop),
        ("pat_param", _) => |input| Pat::parse_single(input).map(drop),
        ("literal", _) => |input| input.parse::<Lit>().map(drop),
        ("block", _) => |input| input.parse::<Block>().map(drop),
        ("path", _) => |input| input.parse::<Path>().map(drop),
        ("item", _) => |input| input.parse::<Item>().map(drop),
        ("meta", _) => |input| input.parse::<Meta>().map(drop),
        _ => return None,
    };
    // An expression ends at `=>`, which syn would read as an assignment.
    let is_arrow =
        |at: &usize| token_len(&tokens[*at..]) == 2 && is_mark(&tokens[*at], "=") && is_mark(&tokens[at + 1], ">");
    let tokens = &tokens[..(0..tokens.len()).find(is_arrow).unwrap_or(tokens.len())];
    let left = |input: ParseStream| parse(input).and_then(|()| input.parse::<TokenStream>());
    Some(tokens.len().saturating_sub(left.parse2(tokens.iter().cloned().collect()).ok()?.into_iter().count()))
}

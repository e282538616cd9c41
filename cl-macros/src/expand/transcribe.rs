//! Fills a rule's template with what its pattern has matched.

use proc_macro2::{Punct, Spacing, Span, TokenStream, TokenTree};

use super::hygiene::tagged;
use super::matcher::{Binding, Bindings, variables};
use super::rules::{Part, regrouped};

pub struct Transcriber<'a> {
    pub bindings: &'a Bindings,
    /// The number of this expansion.
    pub tag: usize,
    /// The template's own tokens move here, since Rust reports a panic in a macro at its call.
    pub call: Span,
}

impl Transcriber<'_> {
    /// `passes` are the positions in the repetitions around the parts, outermost first.
    pub fn fill(&self, parts: &[Part], passes: &[usize]) -> syn::Result<TokenStream> {
        let mut tokens = TokenStream::new();
        for part in parts {
            match part {
                Part::Token(token) => tokens.extend(self.own(token)),
                Part::Group(group, inner) => tokens.extend(self.own(&[regrouped(group, self.fill(inner, passes)?)])),
                Part::Variable(name, _) => match self.bound(&name.to_string(), passes) {
                    Some(Binding::One(fragment)) => tokens.extend(fragment.clone()),
                    Some(Binding::Many(_)) => return Err(self.error(&format!("`${name}` is still repeating here"))),
                    None if name == "crate" => tokens.extend([TokenTree::from(name.clone())]),
                    // It is a variable of a macro that this one defines.
                    None => tokens.extend([TokenTree::from(Punct::new('$', Spacing::Alone)), name.clone().into()]),
                },
                Part::Repetition(inner, separator, _) => {
                    for pass in 0..self.count(inner, passes)? {
                        tokens.extend(self.own(if pass > 0 { separator } else { &[] }));
                        tokens.extend(self.fill(inner, &[passes, &[pass]].concat())?);
                    }
                }
            }
        }
        Ok(tokens)
    }

    fn own(&self, token: &[TokenTree]) -> Vec<TokenTree> {
        let each = token.iter().enumerate().map(|(at, tree)| {
            let mut copy = match tree {
                TokenTree::Ident(name) => tagged(name, self.tag).into(),
                // The next token is no part of this one, wherever it comes from.
                TokenTree::Punct(mark) if at + 1 == token.len() => Punct::new(mark.as_char(), Spacing::Alone).into(),
                other => other.clone(),
            };
            TokenTree::set_span(&mut copy, tree.span().located_at(self.call));
            copy
        });
        each.collect()
    }

    fn bound(&self, name: &str, passes: &[usize]) -> Option<&Binding> {
        passes.iter().try_fold(self.bindings.get(name)?, |binding, pass| match binding {
            Binding::One(_) => Some(binding),
            Binding::Many(each) => each.get(*pass),
        })
    }

    fn count(&self, parts: &[Part], passes: &[usize]) -> syn::Result<usize> {
        let mut counts = variables(parts).into_iter().filter_map(|name| match self.bound(&name, passes)? {
            Binding::One(_) => None,
            Binding::Many(each) => Some(each.len()),
        });
        let first = counts.next().ok_or_else(|| self.error("a repetition has no variable that repeats"))?;
        if counts.all(|other| other == first) {
            Ok(first)
        } else {
            Err(self.error("two variables repeat a different number of times"))
        }
    }

    fn error(&self, reason: &str) -> syn::Error {
        syn::Error::new(self.call, format!("in this macro, {reason}"))
    }
}

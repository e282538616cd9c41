//! Does to a function's body what rustc does only after an attribute has run: expands its macros, and applies `#[cfg]`.
//!
//! Neither the definition of a macro nor the truth of a condition is shown to a procedural macro, so it asks. It returns
//! a call that hands the answer, and all that it was given, to the macro `resume`. A marked `macro_rules!` has an extra
//! rule for that, and a condition is asked by two calls under opposite `#[cfg]`s.

mod body;
mod hygiene;
mod matcher;
mod rules;
mod transcribe;

use std::cell::RefCell;
use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Ident, ImplItem, Item, ItemImpl, ItemMacro, LitBool, Path, braced, bracketed, parenthesized};

use crate::runtime;
use crate::syntax::last_name;
use body::Expander;
pub use rules::{Macro, is_mark};

/// Starts the rule that a marked macro gains. rustc shows it to a user whose macro lacks that rule.
const QUESTION: &str = "put #[cl_fn] on this macro's definition, so that a kernel can use it";

thread_local! {
    /// The names of the macros that have been marked so far. To ask about any other is an error, so a marked module
    /// leaves the functions that use one to the host.
    static MARKED: RefCell<HashSet<String>> = RefCell::default();
}

fn is_marked(path: &Path) -> bool {
    MARKED.with_borrow(|marked| marked.contains(&last_name(path).to_string()))
}

/// What has been found out so far.
#[derive(Clone, Default)]
pub struct Known {
    /// Later ones hide earlier ones.
    pub macros: Vec<Macro>,
    conditions: Vec<(TokenStream, bool)>,
}

/// Why an item cannot be expanded yet.
pub enum Obstacle {
    Macro(Path),
    Condition(TokenStream),
    Error(syn::Error),
}

/// An attribute's work on an item.
pub struct Request {
    pub is_kernel: bool,
    pub options: TokenStream,
    pub known: Known,
    pub item: Item,
}

impl Known {
    /// The item, with no macro of the user's and no `#[cfg]` in its functions' bodies.
    pub fn expand(&self, item: &Item) -> Result<Item, Obstacle> {
        Expander::new(self).item(item)
    }

    /// What a call of a macro among a module's items comes to.
    pub fn expand_items(&self, call: &syn::Macro) -> Option<Vec<Item>> {
        Expander::new(self).items(call)
    }

    /// Replaces each call of a macro among the items of an `impl`. An unmarked macro may stay in an inherent one, where
    /// its functions are for the host. In a trait's, it could override a function whose default a device would run.
    pub fn expand_members(&self, block: &mut ItemImpl) -> Result<(), Obstacle> {
        for _ in 0..body::MAX_DEPTH {
            let (mut members, mut has_expanded) = (Vec::new(), false);
            for member in &block.items {
                let expansion =
                    if let ImplItem::Macro(call) = member { Some(Expander::new(self).members(call)) } else { None };
                match expansion {
                    Some(Err(Obstacle::Macro(path))) if block.trait_.is_none() && !is_marked(&path) => {
                        members.push(member.clone())
                    }
                    Some(expansion) => {
                        members.extend(expansion?);
                        has_expanded = true;
                    }
                    None => members.push(member.clone()),
                }
            }
            block.items = members;
            if !has_expanded {
                return Ok(());
            }
        }
        let message = format!("a macro in this `impl` expands more than {} deep", body::MAX_DEPTH);
        Err(Obstacle::Error(syn::Error::new_spanned(&block.self_ty, message)))
    }

    /// All that `self` knows, and a stand-in for the macro at `path` if one of its name has been marked.
    pub fn with_stand_in(&self, path: &Path) -> Option<Self> {
        let (name, mut known) = (last_name(path), self.clone());
        known.macros.push(Macro::new(name.clone(), quote!(($($arguments:tt)*) => { {} })));
        is_marked(path).then_some(known)
    }

    /// All that `self` knows, and that the condition is `holds`.
    pub fn supposing(&self, condition: &TokenStream, holds: bool) -> Self {
        let mut known = self.clone();
        known.conditions.push((condition.clone(), holds));
        known
    }
}

impl Request {
    /// Calls `finish` with the options and the expanded item, now or once the obstacles have been asked about.
    pub fn run(self, finish: impl FnOnce(TokenStream, Item) -> TokenStream) -> TokenStream {
        let rt = runtime(Span::call_site());
        match self.known.expand(&self.item) {
            Ok(expanded) => finish(self.options, expanded),
            Err(Obstacle::Macro(path)) => {
                let (name, request) = (last_name(&path), self.tokens(&self.known));
                let question = crate::respan(quote!(#QUESTION), name.span());
                quote!(#path! { #question [#rt::resume] #name #request })
            }
            Err(Obstacle::Condition(condition)) => {
                let [holds, fails] = [true, false].map(|holds| self.tokens(&self.known.supposing(&condition, holds)));
                quote!(#[cfg(#condition)] #rt::resume! { #holds } #[cfg(not(#condition))] #rt::resume! { #fails })
            }
            Err(Obstacle::Error(error)) => error.into_compile_error(),
        }
    }

    fn tokens(&self, known: &Known) -> TokenStream {
        let Self { is_kernel, options, item, .. } = self;
        let macros = known.macros.iter().map(|Macro { name, body, .. }| quote!({ #body } #name));
        let conditions = known.conditions.iter().map(|(condition, holds)| quote!((#condition) #holds));
        quote!(#(#macros)* [#(#conditions)*] #is_kernel (#options) #item)
    }
}

/// Reads what [`Request::tokens`] writes. A macro that answers puts its own definition first.
impl Parse for Request {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut known = Known::default();
        while input.peek(syn::token::Brace) {
            let body;
            braced!(body in input);
            known.macros.push(Macro::new(input.parse::<Ident>()?, rules::unescaped(body.parse()?)));
        }
        let content;
        bracketed!(content in input);
        while !content.is_empty() {
            let condition;
            parenthesized!(condition in content);
            known.conditions.push((condition.parse()?, content.parse::<LitBool>()?.value));
        }
        let is_kernel = input.parse::<LitBool>()?.value;
        let options;
        parenthesized!(options in input);
        Ok(Self { is_kernel, options: options.parse()?, known, item: input.parse()? })
    }
}

/// `#[cl_fn] macro_rules!`: the same macro, with a first rule that tells its definition.
pub fn marked_macro(mut item: ItemMacro) -> TokenStream {
    MARKED.with_borrow_mut(|marked| marked.extend(item.ident.as_ref().map(Ident::to_string)));
    let (rules, told) = (&item.mac.tokens, rules::escaped(item.mac.tokens.clone()));
    item.mac.tokens = quote! {
        (#QUESTION [$($resume:tt)*] $($request:tt)*) => { $($resume)*! { { #told } $($request)* } };
        #rules
    };
    item.attrs.push(syn::parse_quote!(#[allow(unused_macros, unused_macro_rules)]));
    item.into_token_stream()
}

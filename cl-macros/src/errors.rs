//! Collects errors, so that one run reports all of them.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
#[must_use]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }

    /// The expansion goes out with the errors, so that uses of the item do not fail as well.
    pub fn with(self, expansion: TokenStream) -> TokenStream {
        self.0.into_iter().map(syn::Error::into_compile_error).chain([expansion]).collect()
    }
}

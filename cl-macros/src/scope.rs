//! Lets a witness find out whether its item stands directly in a module, or inside a function.
//!
//! A name that is the item's alone is declared beside it. The witness sees whether `use self::*` brings that name in.

use std::cell::{Cell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Item;

use crate::runtime;

thread_local! {
    static MARKER: RefCell<Option<Ident>> = const { RefCell::new(None) };
    static IS_USED: Cell<bool> = const { Cell::new(false) };
}

/// The name beside the item that is being expanded, if it has one.
pub fn marker() -> Option<Ident> {
    MARKER.with_borrow(Clone::clone)
}

/// The same, and has it declared.
pub fn use_marker() -> Option<Ident> {
    IS_USED.set(true);
    marker()
}

/// What `expand` makes of the item, with the name declared if that uses it.
pub fn with_marker(item: Item, expand: impl FnOnce(Item) -> TokenStream) -> TokenStream {
    // A span's debug text tells apart what one `macro_rules!` has written twice.
    let mut hasher = DefaultHasher::new();
    (item.to_token_stream().to_string(), format!("{:?}", Span::call_site())).hash(&mut hasher);
    let (rt, name) = (runtime(Span::call_site()), format_ident!("ClLevel{:x}", hasher.finish()));
    let outer = MARKER.replace(Some(name.clone()));
    IS_USED.set(false);
    let expansion = expand(item);
    let is_used = IS_USED.take();
    MARKER.set(outer);
    let declaration = is_used.then(|| quote!(#[allow(unused_imports)] use #rt::InModule as #name;));
    quote!(#expansion #declaration)
}

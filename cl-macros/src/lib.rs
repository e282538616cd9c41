//! The macros behind [`cl-runtime`](https://docs.rs/cl-runtime). Depend on that crate, which re-exports them.
//!
//! A macro sees no types, so it guesses none. Each function body goes one way through these stages:
//!
//! 1. `expand` expands the user's macros, and applies `#[cfg]`.
//! 2. `syntax` resolves names and refuses what is outside the language.
//! 3. `lower` turns the result into the runtime's IR, with a numbered slot for each type and callee.
//! 4. `witness` writes a copy of the body that is never run, from which rustc fills in those slots.
//!
//! `definition` joins the last two into a constant for the runtime's compiler, `flow` traces what decides each barrier,
//! `host` makes the body runnable without a device, `watch` lets the host find its races, and `item` wraps all this in
//! what each kind of item needs.

mod c_body;
mod c_name;
mod command_line;
mod definition;
mod errors;
mod expand;
mod flow;
mod fragments;
mod hints;
mod host;
mod inline;
mod item;
mod library_names;
mod lower;
mod scope;
mod standalone;
mod syntax;
mod twin;
mod type_vars;
mod watch;
mod witness;

use std::cell::RefCell;

use proc_macro::TokenStream;
use proc_macro_crate::FoundCrate;
use proc_macro2::Span;
use quote::quote_spanned;
use syn::Item;

use expand::{Known, Request};

/// Makes a function a kernel: OpenCL C at compile time, and a typed `launch`.
///
/// | Option | Meaning |
/// |---|---|
/// | `grid = n`, `[w, h]` or `[w, h, d]` | The work-items, as an expression over the arguments. |
/// | `group = ..` | The size of a group. |
/// | `requires = ..` | A condition that is checked before anything runs. It may repeat. |
/// | `specialise = name` | Builds the kernel anew for each value of this argument, which is then a constant. It may repeat. |
/// | `fast_math` | Lets the driver fuse and reorder float operations. |
/// | `link_late` | Pastes the C together at the first launch, for a shorter build. |
#[proc_macro_attribute]
pub fn cl_kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let options = fragments::parenthesised(options.into());
    expand(function, |function| {
        serve(Request { is_kernel: true, options, known: Known::default(), item: Item::Fn(function) })
    })
}

/// Lets kernels call a function, or the functions of an `impl` or `trait`. Host code calls them as before.
///
/// On a `macro_rules!`, it lets kernels use the macro. On a module, it marks all in it that a device can run, but for the
/// items with `#[cl_fn(skip)]`.
///
/// On a free function, `#[cl_fn(unsafe(opencl = "..", ptx = ".."))]` gives code that devices run instead of the body.
#[proc_macro_attribute]
pub fn cl_fn(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item| match item {
        Item::Mod(module) => item::module(module),
        Item::Macro(definition) if definition.ident.is_some() => expand::marked_macro(definition),
        item => serve(Request { is_kernel: false, options: options.into(), known: Known::default(), item }),
    })
}

/// `#[cl_fn]` for a module in a file of its own, where Rust allows no attribute: put this around the file's items.
#[proc_macro]
pub fn cl_items(items: TokenStream) -> TokenStream {
    expand(items, |file: syn::File| item::items_of_module(file.items))
}

/// Goes on with an attribute's work, once a macro or a `#[cfg]` in the item has been asked about.
#[doc(hidden)]
#[proc_macro]
pub fn resume(request: TokenStream) -> TokenStream {
    expand(request, serve)
}

fn serve(request: Request) -> proc_macro2::TokenStream {
    let is_kernel = request.is_kernel;
    request.run(|options, item| {
        scope::with_marker(item, |item| match item {
            Item::Fn(function) if is_kernel => item::kernel(options, function),
            item => item::helper(options, item, item::Origin::User),
        })
    })
}

/// Translates a closure in host code, so that a kernel can take it where it has an `Fn` bound.
///
/// What it captures is copied when it is made and passed at each launch, so new values build no new program.
#[proc_macro]
pub fn cl_closure(closure: TokenStream) -> TokenStream {
    expand(closure, |closure| item::call_site(&closure))
}

/// Lets kernels use a struct or an enum.
#[proc_macro_derive(ClType)]
pub fn derive_cl_type(input: TokenStream) -> TokenStream {
    expand(input, |input| item::derive(&input))
}

/// Lets a struct that holds slices be one argument of a kernel. It needs `#[derive(ClType)]` too.
///
/// For a struct `Mesh`, it declares `MeshBuffers`, which `launch` takes: the same fields, with a `Buffer` for each slice.
#[proc_macro_derive(ClBuffers)]
pub fn derive_cl_buffers(input: TokenStream) -> TokenStream {
    expand(input, |input| item::buffers(&input))
}

/// `cl_fn` for the language's own library: faults are reported at the caller's line, and a body may be C.
///
/// `host = path` names the function that Rust calls where a kernel calls this one. `extension` declares the trait that an
/// impl names, to give twins to a type of the standard library.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn builtin(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item| item::helper(options.into(), item, item::Origin::Builtin))
}

/// For the language's library: twins that are an error to call, for the standard methods that kernels lack.
#[doc(hidden)]
#[proc_macro]
pub fn refused_methods(table: TokenStream) -> TokenStream {
    expand(table, |table: item::RefusedMethods| table.0)
}

thread_local! {
    /// What the crate being compiled calls the runtime. An editor expands many crates in one process.
    static RUNTIME_NAME: RefCell<String> = RefCell::default();
}

fn expand<T: syn::parse::Parse>(input: TokenStream, expand: impl FnOnce(T) -> proc_macro2::TokenStream) -> TokenStream {
    RUNTIME_NAME.set(match proc_macro_crate::crate_name("cl-runtime") {
        Ok(FoundCrate::Name(name)) => name,
        // The runtime itself and its doc tests, or a build without Cargo.
        _ => "cl_runtime".to_owned(),
    });
    syn::parse2(fragments::parenthesised(input.into())).map_or_else(syn::Error::into_compile_error, expand).into()
}

/// Whether it is the runtime, or a crate that the runtime has device code for.
fn is_known_crate(name: &str) -> bool {
    RUNTIME_NAME.with_borrow(|own| own == name)
        || cfg!(feature = "glam") && name == "glam"
        || cfg!(feature = "num-traits") && name == "num_traits"
}

/// Whether the crate being compiled is the runtime. Its iterators are not Rust's, and its names hide no methods.
fn is_in_the_runtime() -> bool {
    std::env::var_os("CARGO_CRATE_NAME").is_some_and(|name| name == "cl_runtime")
}

/// The path of the runtime's support for generated code.
fn runtime(span: Span) -> proc_macro2::TokenStream {
    let name = RUNTIME_NAME.with_borrow(|name| syn::Ident::new(name, span));
    quote_spanned!(span=> ::#name::__private)
}

/// An identifier that cannot clash with the user's.
fn hidden(name: &str) -> syn::Ident {
    syn::Ident::new(name, Span::mixed_site())
}

/// The tokens, with errors about them pointing at `span`.
fn respan(tokens: proc_macro2::TokenStream, span: Span) -> proc_macro2::TokenStream {
    let moved = tokens.into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    moved.collect()
}

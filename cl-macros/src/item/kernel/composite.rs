//! Parameters that hold a buffer and something more: a shaped view, an `Option` of a slice, or a struct of slices.
//!
//! Each becomes several ordinary parameters. The launcher takes the argument apart, and the body starts by putting it together.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{
    FnArg, GenericArgument, Ident, ItemFn, Pat, Path, PathArguments, Stmt, Type, parse_quote, parse_quote_spanned,
};

use crate::syntax::bare_type;
use crate::{hidden, runtime};

pub struct Composite {
    /// The parameters that it has become.
    pub parts: Vec<Ident>,
    /// The launcher's parameter, and its statements that bind those.
    pub declaration: TokenStream,
    pub split: TokenStream,
}

/// A kernel's options, after the lists of fields that `#[derive(ClBuffers)]` has put before them.
pub struct Answers {
    lists: Vec<Group>,
    pub options: TokenStream,
}

impl Answers {
    pub fn split(options: TokenStream) -> Self {
        let (mut tokens, mut lists) = (options.into_iter().peekable(), Vec::new());
        while let Some(TokenTree::Group(list)) = tokens.next_if(|token| matches!(token, TokenTree::Group(_))) {
            lists.push(list);
        }
        Self { lists, options: tokens.collect() }
    }

    /// A call of the macro of the first struct whose fields are not known yet.
    pub fn question(&self, kernel: &ItemFn) -> Option<TokenStream> {
        let (_, path) = kernel.sig.inputs.iter().filter_map(struct_of_slices).nth(self.lists.len())?;
        let (rt, Self { lists, options }, mut name) = (runtime(path.span()), self, path.clone());
        name.segments.last_mut()?.arguments = PathArguments::None;
        Some(quote!(#name! { [#rt::cl_kernel] [#(#lists)*] [#options] #kernel }))
    }
}

/// Any other type with a lifetime could hold a reference, which no argument can.
fn struct_of_slices(input: &FnArg) -> Option<(&Pat, &Path)> {
    let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
    let Type::Path(syn::TypePath { qself: None, path, .. }) = bare_type(ty) else { return None };
    let last = path
        .segments
        .last()
        .filter(|last| ["ArrayView", "ArrayViewMut", "Reader"].iter().all(|name| last.ident != name))?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    matches!(arguments.args.first()?, GenericArgument::Lifetime(_)).then_some((pat, path))
}

/// `fields` has a name and a kind for each.
fn fields(pattern: &Pat, path: &Path, fields: &Group, position: usize) -> (Composite, Vec<FnArg>, Stmt) {
    let (span, rt) = (path.span(), runtime(path.span()));
    let name = if let Pat::Ident(name) = pattern { name.ident.clone() } else { hidden(&format!("argument{position}")) };
    let (mut owner, mut on_host) = (path.clone(), path.clone());
    Outliving.visit_path_mut(&mut owner);
    let last = on_host.segments.last_mut().expect("a path has a segment");
    last.ident = format_ident!("{}Buffers", last.ident, span = last.ident.span());
    let words = Vec::from_iter(fields.stream().into_iter().map(|word| word.to_string()));
    let each = words.chunks(2).enumerate().map(|(at, field)| {
        let part = format_ident!("{}_{}", name, field[0].trim_start_matches("r#"), span = hidden("part").span());
        let ty = quote_spanned!(span=> <#owner as #rt::FieldType<#at>>::Type);
        let input: FnArg = match field[1].as_str() {
            "mutable" => parse_quote_spanned!(span=> #part: &mut [#ty]),
            "shared" => parse_quote_spanned!(span=> #part: &[#ty]),
            _ => parse_quote_spanned!(span=> #part: #ty),
        };
        (part, input)
    });
    let (parts, inputs): (Vec<_>, Vec<_>) = each.unzip();
    let ty = crate::witness::without_lifetimes(path);
    let opening = parse_quote_spanned!(span=> let #pattern = <#ty>::cl_assemble(#(#parts),*););
    let split = quote!(let (#(#parts,)*) = #name.cl_into_fields(););
    (Composite { declaration: quote!(#name: #on_host), parts, split }, inputs, opening)
}

struct Outliving;

impl VisitMut for Outliving {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = parse_quote!('static);
    }
}

/// Replaces each such parameter in the kernel.
pub fn flatten(kernel: &mut ItemFn, answers: &Answers) -> Vec<Composite> {
    let (mut composites, mut openings, mut lists) = (Vec::new(), Vec::new(), answers.lists.iter());
    for (position, input) in std::mem::take(&mut kernel.sig.inputs).into_iter().enumerate() {
        let of_struct =
            struct_of_slices(&input).and_then(|(pattern, path)| Some(fields(pattern, path, lists.next()?, position)));
        match of_struct.or_else(|| slice_and_detail(&input)) {
            Some((composite, inputs, opening)) => {
                kernel.sig.inputs.extend(inputs);
                composites.push(composite);
                openings.push(opening);
            }
            None => kernel.sig.inputs.push(input),
        }
    }
    kernel.block.stmts.splice(..0, openings);
    composites
}

/// The slice keeps the parameter's name, for messages.
fn slice_and_detail(input: &FnArg) -> Option<(Composite, Vec<FnArg>, Stmt)> {
    let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
    let (Pat::Ident(pattern), Type::Path(path)) = (&**pat, bare_type(ty)) else { return None };
    let last = path.path.segments.last()?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let arguments =
        Vec::from_iter(arguments.args.iter().filter(|argument| !matches!(argument, GenericArgument::Lifetime(_))));
    let (name, span) = (pattern.ident.clone(), ty.span());
    let (rt, detail) = (runtime(span), format_ident!("{name}_detail", span = hidden("detail").span()));
    let (slice, detail_type, declared, split, whole) = match (last.ident.to_string().as_str(), &arguments[..]) {
        (kind @ ("ArrayView" | "ArrayViewMut"), [element, axes]) => {
            let (mutability, on_host) =
                if kind == "ArrayView" { (None, quote!(Shaped)) } else { (Some(quote!(mut)), quote!(ShapedMut)) };
            (
                quote!(&#mutability [#element]),
                quote!(#rt::Strided<#axes>),
                quote_spanned!(span=> #rt::#on_host<'_, #element, #axes>),
                quote!(let (#name, #detail) = #name.into_parts();),
                quote_spanned!(span=> <#ty>::cl_from_parts(#name, #detail)),
            )
        }
        ("Option", [GenericArgument::Type(inner)]) => {
            let Type::Reference(reference @ syn::TypeReference { mutability, elem, .. }) = bare_type(inner) else {
                return None;
            };
            let Type::Slice(syn::TypeSlice { elem: element, .. }) = bare_type(elem) else { return None };
            let (queue, empty) = (hidden("queue"), format_ident!("{name}_empty", span = detail.span()));
            let split = quote! {
                let (#detail, #mutability #empty);
                #detail = #name.is_some();
                #empty = #queue.upload::<#element>(&[])?;
                let #name = #name.unwrap_or(&#mutability #empty);
            };
            let whole =
                quote!(if #detail { ::core::option::Option::Some(#name) } else { ::core::option::Option::None });
            (
                quote!(#reference),
                quote!(bool),
                quote!(::core::option::Option<&#mutability #rt::Buffer<#element>>),
                split,
                whole,
            )
        }
        _ => return None,
    };
    let inputs = vec![parse_quote_spanned!(span=> #name: #slice), parse_quote_spanned!(span=> #detail: #detail_type)];
    let composite = Composite { declaration: quote!(#name: #declared), parts: vec![name, detail], split };
    Some((composite, inputs, parse_quote!(let #pattern = #whole;)))
}

//! `#[cl_kernel]`: the function becomes one that launches it, and a struct of the same name holds its source.

mod composite;
mod on_host;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, FnArg, Ident, ItemFn, Pat, Type};

use self::composite::{Answers, Composite};
use super::bounds::marker_struct;
use super::closure_parameters::ClosureParameters;
use super::kernel_options::Options;
use super::signature::{Function, twin_attributes};
use crate::definition::Role;
use crate::errors::Errors;
use crate::flow::GroupShape;
use crate::lower::template::KernelParameter;
use crate::standalone::{Standalone, mentions, mentions_generics};
use crate::syntax::{bare, bare_type, has_impl_trait, is_group};
use crate::{hidden, runtime};

struct Parameter<'a> {
    name: Ident,
    ty: &'a Type,
    kind: Kind<'a>,
}

#[derive(Clone, Copy)]
enum Kind<'a> {
    Group,
    Value,
    Buffer { element: &'a Type, mutable: bool, one_each: bool },
}

struct KernelItem<'a> {
    item: &'a ItemFn,
    function: &'a Standalone,
    options: Options,
    parameters: Vec<Parameter<'a>>,
    closures: ClosureParameters,
    composites: Vec<Composite>,
    /// The section of its documentation that shows it as it was written.
    declaration: String,
}

pub fn kernel(options: TokenStream, mut item: ItemFn) -> TokenStream {
    let mut errors = Errors::default();
    if let Some(receiver) = item.sig.receiver() {
        errors.at(receiver, "a kernel must be a free function");
        return errors.with(TokenStream::new());
    }
    let answers = Answers::split(options);
    if let Some(question) = answers.question(&item) {
        return question;
    }
    let options = errors.keep(Options::parse(answers.options.clone())).unwrap_or_default();
    let (declaration, composites) = (super::declaration::section(&item), composite::flatten(&mut item, &answers));
    let function = Function { attributes: &item.attrs, signature: &item.sig, block: &item.block, owner: None }
        .standalone(&mut errors);
    let parameters = function.parameters.iter().enumerate().map(|(at, (pattern, ty))| Parameter::new(at, pattern, ty));
    let closures = ClosureParameters::of(&item.sig, &function);
    let kernel = KernelItem {
        item: &item,
        function: &function,
        options,
        parameters: parameters.collect(),
        closures,
        composites,
        declaration,
    };
    kernel.check(&mut errors);
    let (description, launcher) = (kernel.description(&mut errors), kernel.launcher(&mut errors));
    errors.with(quote!(#launcher #description))
}

fn encoded_name(parameter: &Ident) -> Ident {
    hidden(&format!("encoded_{}", parameter.unraw()))
}

impl<'a> Parameter<'a> {
    fn new(position: usize, pattern: &Pat, ty: &'a Type) -> Self {
        let kind = match bare_type(ty) {
            Type::Reference(reference) => match (bare_type(&reference.elem), reference.mutability.is_some()) {
                (Type::Slice(slice), mutable) => Kind::Buffer { element: &slice.elem, mutable, one_each: false },
                (element, mutable) => Kind::Buffer { element, mutable, one_each: true },
            },
            _ if is_group(ty) => Kind::Group,
            _ => Kind::Value,
        };
        let name =
            if let Pat::Ident(name) = pattern { name.ident.clone() } else { hidden(&format!("argument{position}")) };
        Self { name, ty, kind }
    }

    /// A buffer's name and length, for an error.
    fn length(&self) -> TokenStream {
        let (name, text) = (&self.name, self.name.unraw().to_string());
        quote!((#text, #name.len()))
    }

    fn is_element(&self) -> bool {
        matches!(self.kind, Kind::Buffer { one_each: true, .. })
    }

    fn declaration(&self) -> Option<TokenStream> {
        let (name, ty, rt) = (&self.name, self.ty, runtime(self.ty.span()));
        match self.kind {
            Kind::Group => None,
            Kind::Value => Some(quote!(#name: #ty)),
            Kind::Buffer { element, mutable, .. } => {
                let mutability = mutable.then(|| quote!(mut));
                Some(quote_spanned!(ty.span()=> #name: &#mutability #rt::Buffer<#element>))
            }
        }
    }
}

impl KernelItem<'_> {
    fn group(&self) -> Option<&Parameter<'_>> {
        self.parameters.iter().find(|parameter| matches!(parameter.kind, Kind::Group))
    }

    fn check(&self, errors: &mut Errors) {
        let signature = &self.item.sig;
        if self.function.returns_value() {
            errors.at(&signature.output, "a kernel returns nothing: write its results to a `&mut` parameter");
        }
        if let syn::Safety::Unsafe(keyword) = signature.safety {
            errors.at(keyword, "a kernel is launched from safe code: put `unsafe` blocks inside it");
        }
        for (input, parameter) in signature.inputs.iter().zip(&self.parameters) {
            if let FnArg::Typed(typed) = input
                && has_impl_trait(&typed.ty)
                && !self.closures.includes(parameter.ty)
            {
                errors.at(&typed.ty, "a kernel's parameter cannot be `impl Trait`: name a generic type");
            }
        }
        for name in &self.options.specialise {
            if !self.parameters.iter().any(|parameter| parameter.name == *name && matches!(parameter.kind, Kind::Value))
            {
                errors.at(name, "`specialise` takes the name of a parameter that is passed by value");
            }
        }
        for second in self.parameters.iter().filter(|parameter| matches!(parameter.kind, Kind::Group)).skip(1) {
            errors.at(second.ty, "a kernel takes one `Group`");
        }
        let Some(element) = self.parameters.iter().find(|parameter| parameter.is_element()) else { return };
        if self.group().is_some() {
            errors.at(
                element.ty,
                "a kernel that takes `Group` runs whole groups, so it cannot have an element each: take a slice",
            );
        } else if let Some(grid) = &self.options.grid {
            errors.at(grid, "a kernel with element parameters runs once for each element: leave out `grid`");
        }
    }

    /// The group's size as a constant, unless it depends on an argument.
    fn fixed_group(&self) -> Option<TokenStream> {
        let names = Vec::from_iter(self.parameters.iter().map(|parameter| &parameter.name));
        let group = self.options.group.as_ref().filter(|group| !mentions(group.to_token_stream(), &names))?;
        let sides = if let Expr::Array(array) = bare(group) { Vec::from_iter(&array.elems) } else { vec![group] };
        let ones = (sides.len()..3).map(|_| quote!(1));
        Some(quote!([#((#sides) as usize,)* #(#ones),*]))
    }

    fn group_shape(&self) -> GroupShape {
        let names = Vec::from_iter(self.parameters.iter().map(|parameter| &parameter.name));
        GroupShape::new(self.options.group.as_ref(), &names, &self.function.generics)
    }

    fn description(&self, errors: &mut Errors) -> TokenStream {
        let (rt, Standalone { name, generics, .. }) = (runtime(Span::call_site()), self.function);
        let kinds = Vec::from_iter(self.parameters.iter().map(|parameter| match parameter.kind {
            Kind::Group => KernelParameter::Group,
            Kind::Value => KernelParameter::Value,
            Kind::Buffer { mutable, one_each, .. } => KernelParameter::Buffer { mutable, one_each, assigned: false },
        }));
        let definition = self.function.define(name, &Role::Kernel(&kinds, self.group_shape()), errors);
        let values = self.parameters.iter().filter(|parameter| matches!(parameter.kind, Kind::Value));
        let checks = values.filter(|value| !mentions_generics(value.ty.to_token_stream(), generics)).map(
            |Parameter { ty, .. }| {
                let (rt, ty) = (runtime(ty.span()), crate::witness::without_lifetimes(ty));
                quote_spanned!(ty.span()=> const _: () = #rt::assert_argument::<#ty>();)
            },
        );
        let (attributes, visibility, declaration) =
            (twin_attributes(&self.item.attrs), &self.item.vis, marker_struct(name, generics));
        let (text, fast_math, (parameters, arguments, bounds)) =
            (name.unraw().to_string(), self.options.fast_math, generics.split_for_impl());
        let group = self.fixed_group().map_or_else(|| quote!(None), |group| quote!(Some(#group)));
        quote! {
            #attributes #visibility #declaration
            #attributes const _: () = {
                #definition
                #(#checks)*
                impl #parameters #rt::Kernel for #name #arguments #bounds {
                    const NAME: &'static str = #text;
                    const FUNCTION: &'static #rt::Function = { let () = Self::BARRIERS_ARE_CHECKED; <Self as #rt::Callee>::FUNCTION };
                    const FAST_MATH: bool = #fast_math;
                    const FIXED_GROUP: ::core::option::Option<[usize; 3]> = ::core::option::Option::#group;
                }
                impl #parameters #name #arguments #bounds {
                    pub const SOURCE: &'static str = #rt::Program::of::<Self>().source;
                }
            };
        }
    }

    fn launcher(&self, errors: &mut Errors) -> TokenStream {
        let (rt, Standalone { name, generics, .. }) = (runtime(Span::call_site()), self.function);
        let (queue, launch, grid) = (hidden("queue"), hidden("launch"), hidden("grid"));
        let elements =
            Vec::from_iter(self.parameters.iter().filter(|parameter| parameter.is_element()).map(Parameter::length));
        let size = |size: &Expr| {
            let rt = runtime(size.span());
            quote_spanned!(size.span()=> #rt::Grid::from(#size))
        };
        let (grid_parameter, grid) = match &self.options.grid {
            _ if !elements.is_empty() => (None, quote!(#launch.common_len(&[#(#elements),*])?)),
            Some(given) => (None, size(given)),
            None => (Some(quote!(#grid: impl #rt::IntoGrid,)), quote!(#grid.into())),
        };
        let group = self.options.group.as_ref().map(size).map_or_else(|| quote!(None), |group| quote!(Some(#group)));
        let requirements = self.options.requires.iter().map(|condition| {
            let buffers = self.parameters.iter().filter(|parameter| matches!(parameter.kind, Kind::Buffer { .. }));
            let buffers = buffers
                .filter(|buffer| self.composites.iter().all(|composite| !composite.parts.contains(&buffer.name)));
            let lengths =
                buffers.filter(|buffer| mentions(condition.to_token_stream(), &[&buffer.name])).map(Parameter::length);
            quote!(#launch.require(#condition, ::core::stringify!(#condition), &[#(#lengths),*])?;)
        });
        let whole_groups = self.group().is_some();
        let declarations = self.parameters.iter().filter_map(|parameter| {
            match self.composites.iter().find(|composite| composite.parts.contains(&parameter.name)) {
                Some(composite) => (composite.parts[0] == parameter.name).then(|| composite.declaration.clone()),
                None => parameter.declaration(),
            }
        });
        let arguments = self.parameters.iter().filter_map(|Parameter { name, ty, kind }| {
            let (rt, text) = (runtime(ty.span()), name.unraw().to_string());
            match kind {
                Kind::Group => None,
                Kind::Value if self.options.specialise.contains(name) => {
                    Some(quote_spanned!(ty.span()=> #rt::Argument::constant(&#name)))
                }
                Kind::Value => {
                    let encoded = encoded_name(name);
                    Some(quote_spanned!(ty.span()=> #rt::Argument::value(&#name, &#encoded)))
                }
                Kind::Buffer { one_each, mutable, .. } => {
                    Some(quote_spanned!(ty.span()=> #rt::Argument::buffer(#text, #name, #one_each, #mutable)))
                }
            }
        });
        let values = self
            .parameters
            .iter()
            .filter(|own| matches!(own.kind, Kind::Value) && !self.options.specialise.contains(&own.name));
        let encodings = values.map(|Parameter { name, ty, .. }| {
            let (rt, encoded) = (runtime(ty.span()), encoded_name(name));
            quote_spanned!(ty.span()=> let #encoded = #rt::Passed(&#name).encoded();)
        });
        let slices = if whole_groups { super::local_slices::lengths(&self.item.block, errors) } else { Vec::new() };
        let slices = (!slices.is_empty()).then(|| quote!(.with_local_slices(&[#(#slices),*])));
        let (host_functions, on_host) = self.on_host(&launch, errors);
        let (own, generics) = (self.closures.on_device(generics), self.closures.launcher_generics(generics));
        let (ItemFn { attrs, vis, .. }, (parameters, _, bounds)) = (self.item, generics.split_for_impl());
        let (declaration, splits) = (&self.declaration, self.composites.iter().map(|composite| &composite.split));
        let program = match self.options.link_late {
            true => quote!(#rt::linked_late::<#name<#(#own),*>>()?),
            false => quote!(#rt::Program::of::<#name<#(#own),*>>()),
        };
        let (shape, arguments_name, claims) = (hidden("shape"), hidden("arguments"), hidden("claims"));
        quote! {
            #(#attrs)*
            #[cfg_attr(doc, doc = #declaration)]
            #[allow(clippy::too_many_arguments, clippy::missing_errors_doc, clippy::used_underscore_binding, clippy::items_after_statements)]
            #vis fn #name #parameters(#queue: &#rt::Queue, #grid_parameter #(#declarations),*) -> #rt::Result<()> #bounds {
                #host_functions
                let #launch = #rt::Launch::new(#queue, #program) #slices;
                #(#requirements)*
                let #shape = #rt::Shape { grid: #grid, group: ::core::option::Option::#group, whole_groups: #whole_groups };
                #(#splits)*
                #[allow(unused_imports)]
                use #rt::AsItIs as _;
                #(#encodings)*
                let #arguments_name = [#(#arguments),*];
                let ::core::option::Option::Some((#launch, #claims)) = #launch.start(#shape, &#arguments_name)? else {
                    return ::core::result::Result::Ok(());
                };
                #claims.conclude({ #on_host })
            }
        }
    }
}

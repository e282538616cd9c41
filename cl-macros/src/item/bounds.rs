//! The bounds that device code needs beside those that the user wrote.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{GenericArgument, Generics, Path, PathArguments, Token, Type, TypeParamBound, WherePredicate, parse_quote};

use crate::syntax::last_name;
use crate::{hints, runtime};

pub type Bounds = Punctuated<TypeParamBound, Token![+]>;

pub const OPERATORS: [&str; 12] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Neg", "Not"];

/// The traits of `num-traits` that kernels have.
const NUMERIC: &str = "AsPrimitive Bounded Float FloatCore FromPrimitive Num NumAssign NumAssignOps NumCast NumOps One \
PrimInt Real ToPrimitive Unsigned Zero";

/// The traits whose methods, if they have any, a kernel can call on an unsized type.
const FOR_UNSIZED: &str = "ClType Debug Display Equality Order Send Sized Sync TotalOrder";

/// The runtime's trait that holds the device code for one of the standard library's.
pub enum Counterpart {
    /// With a constant for each method.
    Constants(TokenStream),
    /// With a twin for each method.
    Twins(TokenStream),
}

pub fn counterpart(standard: &Path) -> Option<Counterpart> {
    let (ident, rt) = (last_name(standard), runtime(standard.span()));
    let arguments = match &standard.segments.last()?.arguments {
        PathArguments::AngleBracketed(arguments) => Vec::from_iter(&arguments.args),
        _ => Vec::new(),
    };
    let operand = arguments.iter().find(|argument| matches!(argument, GenericArgument::Type(_)));
    let (name, span) = (ident.to_string(), ident.span());
    Some(match name.as_str() {
        _ if OPERATORS.contains(&name.trim_end_matches("Assign")) => {
            Counterpart::Constants(quote_spanned!(span=> #rt::Operator<#rt::op::#ident, #operand>))
        }
        "Index" | "IndexMut" => {
            Counterpart::Constants(quote_spanned!(span=> #rt::Indexing<#rt::mode::#ident, #operand>))
        }
        "PartialEq" | "Eq" => Counterpart::Constants(quote_spanned!(span=> #rt::Equality<#operand>)),
        "PartialOrd" => Counterpart::Constants(quote_spanned!(span=> #rt::Order<#operand>)),
        "Ord" => Counterpart::Constants(quote_spanned!(span=> #rt::TotalOrder)),
        "AsMut" | "AsRef" | "Default" | "From" | "Into" | "Product" | "Sum" | "TryFrom" | "TryInto" => {
            Counterpart::Twins(quote_spanned!(span=> #rt::mirror::#ident<#operand>))
        }
        _ if hints::is_of_num_traits(standard) && NUMERIC.split(' ').any(|known| known == name) => {
            Counterpart::Twins(quote_spanned!(span=> #rt::num_traits::#ident<#operand>))
        }
        _ if is_iterator(standard) => Counterpart::Twins(quote_spanned!(span=> #rt::mirror::#ident<#(#arguments),*>)),
        _ => return None,
    })
}

pub fn is_iterator(path: &Path) -> bool {
    ["Iterator", "IntoIterator", "DoubleEndedIterator", "ExactSizeIterator"].iter().any(|name| last_name(path) == name)
}

/// The device's iterators are not the standard library's, so their bounds replace the originals.
pub fn add_counterparts(bounds: &mut Bounds) {
    let mut device = Bounds::new();
    for bound in bounds.iter() {
        if let TypeParamBound::Trait(standard) = bound
            && let Some(Counterpart::Constants(path) | Counterpart::Twins(path)) = counterpart(&standard.path)
            && standard.path.segments.iter().all(|segment| segment.ident != "mirror")
        {
            let lifetimes = &standard.lifetimes;
            device.push(parse_quote!(#lifetimes #path));
            if is_iterator(&standard.path) {
                continue;
            }
        }
        device.push(bound.clone());
    }
    *bounds = device;
}

pub fn for_device(bounds: &mut Bounds, tokens: impl ToTokens) {
    let rt = runtime(tokens.span());
    add_counterparts(bounds);
    bounds.insert(0, parse_quote!(#rt::ClType));
}

/// Drops `?Sized` beside a user's trait whose twins ask for `Self: Sized`, so that the host can still use it as `dyn`.
fn require_size_for_twins(bounds: &mut Bounds) {
    let path =
        |bound: &TypeParamBound| if let TypeParamBound::Trait(bound) = bound { Some(bound.path.clone()) } else { None };
    let is_users = |path: Path| {
        counterpart(&path).is_none()
            && !hints::is_trait_of_slices(last_name(&path))
            && FOR_UNSIZED.split(' ').all(|name| last_name(&path) != name)
    };
    if bounds.iter().filter_map(path).any(is_users) {
        drop_maybe_sized(bounds);
    }
}

pub fn drop_maybe_sized(bounds: &mut Bounds) {
    *bounds = bounds.iter().filter(|bound| !bound.to_token_stream().to_string().starts_with('?')).cloned().collect();
}

pub fn device_generics(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    // That parameter of a companion is the type of a function.
    for generic in generics.type_params_mut().filter(|generic| generic.ident != "ClCalled") {
        generic.colon_token.get_or_insert_default();
        require_size_for_twins(&mut generic.bounds);
        for_device(&mut generic.bounds, &generic.ident);
    }
    for predicate in generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate {
            require_size_for_twins(&mut predicate.bounds);
            add_counterparts(&mut predicate.bounds);
        }
    }
    let mut pinner = Pinner::default();
    pinner.visit_generics_mut(&mut generics);
    generics.make_where_clause().predicates.extend(pinner.outlives);
    generics
}

/// A witness's closure has one type for each parameter, so it is no `for<'a> Fn(&'a T)`. Such a bound becomes
/// `Fn(&'static T)`, which asks nothing more of code that is not borrow-checked.
#[derive(Default)]
struct Pinner {
    in_closure: bool,
    outlives: Vec<WherePredicate>,
}

impl VisitMut for Pinner {
    fn visit_parenthesized_generic_arguments_mut(&mut self, signature: &mut syn::ParenthesizedGenericArguments) {
        let outer = std::mem::replace(&mut self.in_closure, true);
        syn::visit_mut::visit_parenthesized_generic_arguments_mut(self, signature);
        self.in_closure = outer;
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        syn::visit_mut::visit_type_reference_mut(self, reference);
        if self.in_closure {
            let target = &reference.elem;
            self.outlives.push(parse_quote!(#target: 'static));
            reference.lifetime = Some(parse_quote!('static));
        }
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if self.in_closure {
            *lifetime = parse_quote!('static);
        }
    }
}

/// The same for each `impl Trait` in a parameter's type. `generics` get the predicates that this needs.
pub fn device_type(ty: &Type, generics: &mut Generics) -> Type {
    struct Anonymous;
    impl VisitMut for Anonymous {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            syn::visit_mut::visit_type_mut(self, ty);
            if let Type::ImplTrait(anonymous) = ty {
                for_device(&mut anonymous.bounds, anonymous.impl_token);
                *ty = parse_quote!((#ty));
            }
        }
    }
    let (mut ty, mut pinner) = (ty.clone(), Pinner::default());
    Anonymous.visit_type_mut(&mut ty);
    pinner.visit_type_mut(&mut ty);
    generics.make_where_clause().predicates.extend(pinner.outlives);
    ty
}

/// `struct name<generics>`, without their bounds, holding nothing.
pub fn marker_struct(name: impl ToTokens, generics: &Generics) -> TokenStream {
    let lifetimes = Vec::from_iter(generics.lifetimes().map(|generic| &generic.lifetime));
    let types = generics.type_params().map(|generic| &generic.ident);
    let parameters = generics.params.iter().filter_map(|generic| match generic {
        syn::GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(#ident: ?::core::marker::Sized)),
        syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => Some(quote!(const #ident: #ty)),
        syn::GenericParam::Lifetime(_) => None,
    });
    quote!(struct #name<#(#lifetimes,)* #(#parameters),*> { generics: ::core::marker::PhantomData<fn(#(&#lifetimes (),)* #(*const #types),*)> })
}

/// The names of the types and constants, for a turbofish.
pub fn generic_names(generics: &Generics) -> Vec<&syn::Ident> {
    let names = generics.params.iter().filter_map(|generic| match generic {
        syn::GenericParam::Type(generic) => Some(&generic.ident),
        syn::GenericParam::Const(generic) => Some(&generic.ident),
        syn::GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

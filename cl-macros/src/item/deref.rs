//! Marked impls of `Deref` and `DerefMut`.
//!
//! rustc calls these where no token says so, and only types tell the linker where. A type's description cannot hold a
//! function that takes the type, so the impl must return a field, and the description names that.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Expr, ItemImpl, Member, Path, Stmt, UnOp};

use super::bounds::device_generics;
use super::helper::methods;
use super::signature::twin_attributes;
use crate::syntax::{bare, last_name};
use crate::{c_name, runtime};

pub fn is_deref(path: &Path) -> bool {
    ["Deref", "DerefMut"].iter().any(|name| last_name(path) == name)
}

/// The field, if all that the impl's method does is return it.
pub fn returned_field(block: &ItemImpl) -> Option<&Member> {
    let [Stmt::Expr(result, None)] = &methods(block).next()?.block.stmts[..] else { return None };
    field_in(result)
}

fn field_in(expr: &Expr) -> Option<&Member> {
    match bare(expr) {
        Expr::Reference(reference) => field_in(&reference.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => field_in(&unary.expr),
        Expr::Index(index) if matches!(bare(&index.index), Expr::Range(all) if all.start.is_none() && all.end.is_none()) => {
            field_in(&index.expr)
        }
        Expr::Field(field) if matches!(bare(&field.base), Expr::Path(base) if base.path.is_ident("self")) => {
            Some(&field.member)
        }
        _ => None,
    }
}

pub fn implement(block: &ItemImpl) -> syn::Result<TokenStream> {
    let (path, _) = block.trait_.as_ref().expect("the caller has seen the trait");
    let message = "a kernel can go through a `Deref` that only returns a field, as `&self.0` does: for anything else, \
        leave the impl unmarked and give kernels a method";
    let field = c_name::field(returned_field(block).ok_or_else(|| syn::Error::new_spanned(path, message))?);
    let (rt, attributes, ty) = (runtime(Span::call_site()), twin_attributes(&block.attrs), &block.self_ty);
    let generics = device_generics(&block.generics);
    let (parameters, _, bounds) = generics.split_for_impl();
    Ok(if last_name(path) == "DerefMut" {
        quote!(#attributes impl #parameters #rt::DerefMutField for #ty #bounds { const FIELD: &'static str = #field; })
    } else {
        quote! {
            #attributes impl #parameters #rt::Reference for #ty #bounds {}
            #attributes impl #parameters #rt::DerefField for #ty #bounds {
                const FIELD: (&'static str, &'static #rt::Type) = (#field, <<Self as #path>::Target as #rt::ClType>::TYPE);
            }
        }
    })
}

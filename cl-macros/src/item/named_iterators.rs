//! A device's iterators are not the standard library's, so a signature that names one of those is rewritten.

use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, ReturnType, Signature, Type, parse_quote_spanned};

use crate::runtime;
use crate::syntax::last_name;

/// Those for which the runtime has a `NamedIterator` impl.
const NAMES: &str = "Chain Chunks ChunksExact ChunksExactMut ChunksMut Cloned Copied Enumerate IntoIter Iter IterMut \
    Once RangeInclusive Rev Skip StepBy Take Windows Zip";

struct Replacer;

impl VisitMut for Replacer {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        let Type::Path(syn::TypePath { qself: None, path, .. }) = ty else { return };
        // `Self::Iter<'a>` and `T::Iter<'a>` are associated types.
        let is_associated = path
            .segments
            .iter()
            .nth_back(1)
            .is_some_and(|owner| owner.ident.to_string().starts_with(char::is_uppercase));
        let has_arguments = path.segments.last().is_some_and(|last| !last.arguments.is_none());
        if has_arguments && !is_associated && NAMES.split_whitespace().any(|name| last_name(path) == name) {
            let (span, rt) = (ty.span(), runtime(ty.span()));
            *ty = parse_quote_spanned!(span=> <#ty as #rt::NamedIterator>::OnDevice);
        }
    }
}

pub fn replace_in_type(ty: &mut Type) {
    // The runtime's own have the same names.
    if !crate::is_in_the_runtime() {
        Replacer.visit_type_mut(ty);
    }
}

pub fn replaced_in(signature: &Signature) -> Signature {
    let mut signature = signature.clone();
    for input in &mut signature.inputs {
        if let FnArg::Typed(typed) = input {
            replace_in_type(&mut typed.ty);
        }
    }
    if let ReturnType::Type(_, ty) = &mut signature.output {
        replace_in_type(ty);
    }
    signature
}

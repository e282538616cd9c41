//! How a call finds the twin of its function: one with the same signature, whose result also names its device code.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{ExprPath, Path, PathArguments, Type};

use crate::item::{Counterpart, OPERATORS, counterpart};
use crate::library_names::is_float_method;
use crate::syntax::{bare_type, last_name};
use crate::{command_line, hints, runtime};

pub const PRIMITIVES: &str = "bool char f16 bf16 f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

/// Free functions of the standard library that kernels can call, by their module.
const STANDARD: [(&str, &str); 8] = [
    ("array", "from_fn"),
    ("atomic", "fence"),
    ("cmp", "max min"),
    ("convert", "identity"),
    ("hint", "black_box"),
    ("iter", "empty from_fn once repeat repeat_n repeat_with successors zip"),
    ("mem", "replace swap take"),
    ("ptr", "read read_volatile"),
];

/// Those that a bare name is taken for, if no marked function has it. The rest are more often a user's, or have two homes.
const BARE: &str = "black_box identity max min once repeat repeat_n repeat_with replace successors swap take zip";

/// Those that are known under any path, since programs import them.
const IMPORTED: &str = "fence";
const OF_GLAM: &str = "dquat dvec2 dvec3 dvec4 ivec2 ivec3 ivec4 quat uvec2 uvec3 uvec4 vec2 vec3 vec3a vec4";

/// The traits of `num-traits` whose functions are called by the trait's name.
const NUMERIC_WITH_FUNCTIONS: &str = "Bounded Float FromPrimitive NumCast One ToPrimitive Zero";

pub fn has_standard_functions(module: &str) -> bool {
    STANDARD.iter().any(|(known, _)| *known == module)
}

/// Whether the path may name a free function that the runtime has code for. The witness checks that it does.
pub fn is_standard_function(path: &Path) -> bool {
    let (owner, name) = (path.segments.iter().nth_back(1), last_name(path));
    let is_among = |names: &str| names.split(' ').any(|known| name == known);
    STANDARD.iter().any(|(module, names)| owner.is_some_and(|owner| owner.ident == module) && is_among(names))
        || is_among(IMPORTED)
        || cfg!(feature = "glam") && is_among(OF_GLAM)
}

/// The twin of a method or associated function. rustc shows this name when there is none.
pub fn name(function: &Ident) -> Ident {
    format_ident!("{}_marked_with_cl_fn", function.unraw(), span = function.span())
}

/// An expression for the twin of the function at `path`, which is called with `arity` arguments. Unless it
/// `is_checked` against [`called`], the companion's type parameter is left at its default.
pub fn path(path: &ExprPath, arity: usize, is_checked: bool) -> TokenStream {
    let (owner, function, span) = (owner(path), last_name(&path.path), last_name(&path.path).span());
    let rt = runtime(span);
    if ["Default", "From", "Into", "TryFrom", "TryInto"].contains(&owner.as_str()) && path.qself.is_none() {
        let (mirror, twin) = (Ident::new(&owner, span), name(function));
        return quote_spanned!(span=> #rt::mirror::#mirror::#twin);
    }
    if path.qself.is_none()
        && let Some(home) = home_of_standard_method(&owner, &function.to_string())
    {
        let (home, twin, generics) = (crate::respan(home, span), name(function), generics(path));
        return quote_spanned!(span=> #rt::#home::#twin #generics);
    }
    let owner_path = Path { segments: path.path.segments.iter().rev().skip(1).rev().cloned().collect(), ..path.path };
    if path.qself.is_none()
        && NUMERIC_WITH_FUNCTIONS.split(' ').any(|known| owner == known)
        && hints::is_of_num_traits(&owner_path)
    {
        let (mirror, twin, generics) = (Ident::new(&owner, span), name(function), generics(path));
        return quote_spanned!(span=> #rt::num_traits::#mirror::#twin #generics);
    }
    // The type's own function hides that of any trait.
    if let Some(float) = primitive_owner(path).filter(|owner| owner == "f32" || owner == "f64")
        && is_float_method(&function.to_string())
    {
        let twin = name(function);
        return quote_spanned!(span=> <::core::primitive::#float as #rt::FloatMethods<_>>::#twin);
    }
    if let Some(syn::QSelf { ty, position: position @ 1.., .. }) = &path.qself
        && let implemented =
            (Path { segments: path.path.segments.iter().take(*position).cloned().collect(), ..path.path })
        && implemented.segments.iter().all(|segment| segment.ident != "mirror")
        && let Some(Counterpart::Twins(mirror)) = counterpart(&implemented)
    {
        let (twin, generics) = (name(function), generics(path));
        return crate::witness::without_lifetimes(&quote_spanned!(span=> <#ty as #mirror>::#twin #generics));
    }
    if !is_free_function(path) {
        let mut twin = path.clone();
        twin.path.segments.last_mut().expect("a path has a segment").ident = name(function);
        return crate::witness::without_lifetimes(&twin);
    }
    let fallback = match is_standard_function(&path.path) || BARE.split(' ').any(|name| path.path.is_ident(name)) {
        true => {
            let module = (owner == "iter" && function == "from_fn").then(|| quote_spanned!(span=> iter::));
            quote_spanned!(span=> <Called = ()> = #rt::standard::#module #function<Called>)
        }
        false => {
            let arguments = Vec::from_iter((0..arity).map(|at| format_ident!("A{at}")));
            quote_spanned!(span=> <#(#arguments),*> = #rt::Unmarked<(#(#arguments,)*)>)
        }
    };
    let (import, alias, generics) = (import_companion(path, &alias(span)), alias(span), generics(path));
    let companion = if is_checked { quote!(#alias) } else { quote_spanned!(span=> <#alias>) };
    quote_spanned!(span=> ({ type #alias #fallback; { #import #companion::in_kernels #generics } }))
}

/// Where the runtime has the twin of a method that is named by its standard trait, as in `Add::add`.
fn home_of_standard_method(owner: &str, method: &str) -> Option<TokenStream> {
    Some(match (owner, method) {
        _ if OPERATORS.contains(&owner) && method == owner.to_lowercase() => quote!(operator_functions),
        ("Clone", "clone") => quote!(CloneMethod),
        ("Ord", "cmp") => quote!(CmpMethod),
        ("Ord", "min" | "max" | "clamp") => quote!(OrdMethods),
        ("PartialEq", "eq" | "ne") => quote!(EqualityMethods),
        ("PartialOrd", "partial_cmp" | "lt" | "le" | "gt" | "ge") => quote!(OrderMethods),
        ("AsMut" | "AsRef" | "IntoIterator" | "Iterator", _) => {
            let mirror = format_ident!("{owner}");
            quote!(mirror::#mirror)
        }
        _ => return None,
    })
}

/// An expression for the free function that Rust finds at `path`, with its generic arguments left to inference.
///
/// The companion of a function that cannot be named in a witness has a variant `ClCalled`, which is found instead.
pub fn called(path: &ExprPath) -> TokenStream {
    let span = last_name(&path.path).span();
    let (rt, companion, called) = (runtime(span), Ident::new("ClCompanion", span), Ident::new("ClCalled", span));
    // A function in a block may hide the module's, which is all that an import of such a name finds.
    let function = match path.path.segments.len() == 1 && command_line::has_dependency(last_name(&path.path)) {
        true => {
            let name = last_name(&path.path);
            quote_spanned!(span=> #[allow(non_snake_case)] let #called = #name;)
        }
        false => import(path, &called),
    };
    let imports = [import_companion(path, &companion), function];
    quote_spanned!(span=> { use #rt::NoCompanion as #companion; { #(#imports)* { use #companion::*; #called } } })
}

/// The type or module before the function's name, if any.
pub fn owner(path: &ExprPath) -> String {
    path.path.segments.iter().nth_back(1).map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The type in `u32::name` or `<u32>::name`.
pub fn primitive_owner(path: &ExprPath) -> Option<Ident> {
    let owner = match &path.qself {
        None => &path.path.segments.iter().nth_back(1)?.ident,
        Some(syn::QSelf { ty, position: 0, .. })
            if let Type::Path(ty) = bare_type(ty)
                && path.path.segments.len() == 1 =>
        {
            ty.path.get_ident()?
        }
        Some(_) => return None,
    };
    PRIMITIVES.split(' ').any(|name| owner == name).then(|| owner.clone())
}

pub fn is_free_function(path: &ExprPath) -> bool {
    let owner = owner(path);
    let is_type = owner.starts_with(char::is_uppercase)
        || PRIMITIVES.split(' ').any(|name| name == owner)
        || path.path.segments.iter().nth_back(1).is_some_and(|owner| hints::is_lowercase_type(&owner.ident));
    path.qself.is_none() && !is_type
}

/// A marked free function has an enum of the same name, which any import of it brings along. Returns that import,
/// and the path of the enum's `member`.
pub fn companion(path: &ExprPath, member: &str) -> (TokenStream, TokenStream) {
    let span = last_name(&path.path).span();
    let (alias, member, generics) = (alias(span), Ident::new(member, span), generics(path));
    (import_companion(path, &alias), quote_spanned!(span=> #alias::#member #generics))
}

/// The name of a free function's companion: its own, unless a module beside it has that. `owner` precedes it in a call.
pub fn companion_name(function: &Ident, owner: Option<&str>) -> Ident {
    match hints::is_declared_beside_a_module(function, owner) {
        true => format_ident!("{}_in_kernels", function.unraw(), span = function.span()),
        false => function.clone(),
    }
}

fn import_companion(function: &ExprPath, alias: &Ident) -> TokenStream {
    let mut path = function.clone();
    path.path.segments.last_mut().expect("a path has a segment").ident =
        companion_name(last_name(&function.path), Some(&owner(function)));
    import(&path, alias)
}

fn import(path: &ExprPath, alias: &Ident) -> TokenStream {
    let mut plain = path.path.clone();
    plain.segments.last_mut().expect("a path has a segment").arguments = PathArguments::None;
    // A bare `use half` could mean the companion or the crate.
    let module = plain
        .get_ident()
        .filter(|name| command_line::has_dependency(name))
        .map(|_| quote_spanned!(alias.span()=> self::));
    quote_spanned!(alias.span()=> use #module #plain as #alias;)
}

fn generics(path: &ExprPath) -> &PathArguments {
    &path.path.segments.last().expect("a path has a segment").arguments
}

fn alias(span: Span) -> Ident {
    Ident::new("CalledFunction", span)
}

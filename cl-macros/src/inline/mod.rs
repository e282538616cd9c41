//! `#[cl_fn(unsafe(..))]`: OpenCL C or PTX that a device runs in place of a function's Rust body.

mod ptx;

use proc_macro2::{Span, TokenStream};
use ptx::{ptx, word_len};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Error, Ident, LitInt, LitStr, Pat, Result, Type};

use crate::lower::Table;
use crate::lower::template::{Piece, pieces};
use crate::standalone::Standalone;
use crate::syntax::{bare_type, is_group};
use crate::witness::without_lifetimes;
use crate::{c_name, runtime};

const USAGE: &str = "the one option of `#[cl_fn]` is `unsafe(opencl = \"..\", ptx = \"..\")`, on a free function";

pub struct Inline {
    keyword: Span,
    opencl: Option<LitStr>,
    /// The OpenCL extension that `opencl` needs.
    extension: Option<LitStr>,
    ptx: Option<LitStr>,
    /// The least compute capability that `ptx` needs.
    sm: Option<LitInt>,
}

struct Parameter<'a> {
    ident: &'a Ident,
    c_name: String,
    ty: &'a Type,
    /// What it refers to, if it is a reference.
    target: Option<&'a Type>,
}

impl Inline {
    pub fn misplaced(options: TokenStream) -> Error {
        Error::new_spanned(options, USAGE)
    }

    pub fn parse(options: TokenStream) -> Result<Self> {
        let mut inline = Self { keyword: Span::call_site(), opencl: None, extension: None, ptx: None, sm: None };
        let parser = syn::meta::parser(|outer| {
            let keyword = outer.path.get_ident().filter(|name| *name == "unsafe").ok_or_else(|| outer.error(USAGE))?;
            inline.keyword = keyword.span();
            outer.parse_nested_meta(|option| {
                let repeated = match option.path.require_ident()?.to_string().as_str() {
                    "opencl" => inline.opencl.replace(option.value()?.parse()?).is_some(),
                    "extension" => inline.extension.replace(option.value()?.parse()?).is_some(),
                    "ptx" => inline.ptx.replace(option.value()?.parse()?).is_some(),
                    "sm" => inline.sm.replace(option.value()?.parse()?).is_some(),
                    _ => {
                        return Err(option
                            .error("expected `opencl = \"..\"`, `extension = \"..\"`, `ptx = \"..\"` or `sm = ..`"));
                    }
                };
                if repeated { Err(option.error("this option is given twice")) } else { Ok(()) }
            })
        });
        parser.parse2(options)?;
        inline.check().map(|()| inline)
    }

    fn check(&self) -> Result<()> {
        if let Some(text) = self.opencl.iter().chain(&self.ptx).find(|text| text.value().contains('\0')) {
            return Err(Error::new_spanned(text, "inline code cannot hold a NUL"));
        }
        if let Some(text) = self.ptx.as_ref().filter(|text| !text.value().is_ascii()) {
            return Err(Error::new_spanned(text, "NVIDIA's assembler takes only ASCII, also in comments"));
        }
        match (&self.extension, &self.sm) {
            (Some(name), _) if self.opencl.is_none() => Err(Error::new_spanned(name, "`extension` goes with `opencl`")),
            (Some(name), _) if word_len(&name.value()) < name.value().len().max(1) => {
                Err(Error::new_spanned(name, "expected the name of an extension, such as `cl_khr_fp16`"))
            }
            (_, Some(sm)) if self.ptx.is_none() => Err(Error::new_spanned(sm, "`sm` goes with `ptx`")),
            _ => Ok(()),
        }
    }

    /// An `unsafe` block at the user's keyword, so that `#![forbid(unsafe_code)]` sees it.
    pub fn lint_marker(&self) -> TokenStream {
        let block = quote_spanned!(self.keyword=> unsafe {});
        quote!(#[allow(unused_unsafe, clippy::undocumented_unsafe_blocks)] const _: () = #block;)
    }

    /// The start of the C function's body, which returns unless the Rust body is to run.
    pub fn opening(&self, function: &Standalone, result: Option<u16>, table: &mut Table) -> Result<Vec<Piece>> {
        let parameters = function.parameters.iter().map(|(pattern, ty)| match pattern {
            _ if is_group(ty) => Err(Error::new_spanned(ty, "a function with inline code cannot take the `Group`")),
            Pat::Ident(syn::PatIdent { ident, by_ref: None, subpat: None, .. }) => {
                let target = if let Type::Reference(reference) = bare_type(ty) { Some(&*reference.elem) } else { None };
                Ok(Parameter { ident, c_name: c_name::standalone(ident), ty, target })
            }
            _ => Err(Error::new_spanned(pattern, "inline code needs a plain name for each parameter")),
        });
        let (parameters, mut opening) = (parameters.collect::<Result<Vec<_>>>()?, Vec::new());
        if let Some(text) = &self.ptx {
            let sm: u32 = self.sm.as_ref().map_or(Ok(0), LitInt::base10_parse)?;
            opening.push(format!("#if defined(__NV_CL_C_VERSION) && CL_SM + 0 >= {sm}\n").into());
            opening.extend(ptx(text, &parameters, &function.output, result)?);
            opening.push("#endif\n".into());
        }
        if let Some(text) = &self.opencl {
            opening.extend(self.extension.iter().map(|name| format!("#ifdef {}\n", name.value()).into()));
            opening.extend(opencl(text, &parameters, result.is_some(), table)?);
            opening.extend(self.extension.iter().map(|_| "#endif\n".into()));
        }
        Ok(opening)
    }
}

/// Opens a block that runs if every reference is valid and points where the text can reach.
///
/// After a fault the arguments may be anything, so the text does not run then. Any float is a valid argument, though.
fn guard(parameters: &[Parameter], reachable: impl Fn(&str) -> String) -> Piece {
    let is_float = |ty: &Type| matches!(ty, Type::Path(ty) if ty.path.is_ident("f32") || ty.path.is_ident("f64"));
    if !parameters.is_empty() && parameters.iter().all(|parameter| is_float(parameter.ty)) {
        return "    {\n".into();
    }
    let references = parameters.iter().filter(|parameter| parameter.target.is_some());
    let tests = references.map(|Parameter { c_name, .. }| format!(" && {c_name}.valid && {}", reachable(c_name)));
    format!("    if (!cl->faulted{}) {{\n", tests.collect::<String>()).into()
}

fn opencl(text: &LitStr, parameters: &[Parameter], has_result: bool, table: &mut Table) -> Result<Vec<Piece>> {
    let mut block = vec![guard(parameters, |name| format!("{name}.is_global"))];
    for Parameter { ident, c_name: name, target, .. } in parameters {
        if ident.unraw() != name {
            return Err(Error::new_spanned(ident, "OpenCL C reserves this name, or cannot spell it: pick another"));
        }
        let Some(target) = target else { continue };
        block.push(format!("        cl_ref cl_held_{name} = {name};\n").into());
        let element = match bare_type(target) {
            Type::Slice(slice) => {
                block.push(format!("        ulong {name}_len = {name}.len;\n").into());
                &*slice.elem
            }
            other => other,
        };
        let (rt, element) = (runtime(Span::call_site()), without_lifetimes(element));
        let element = Piece::type_name(table.add(quote!(#rt::TypeEntry::<#element>(#rt::TypeVar::NEW))));
        let pointer = format!("* {name} = CL_IN(");
        block.extend(pieces![
            "        __global ",
            element.clone(),
            pointer,
            element,
            format!(", global, cl_held_{name});\n")
        ]);
    }
    // Some drivers turn `double` into `float` with only a warning.
    let source = text.value();
    let mut words = source.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    if words.any(|word| word.trim_end_matches(|letter: char| letter.is_ascii_digit()) == "double") {
        let rt = runtime(Span::call_site());
        block.push(quote!(P::Needs(#rt::Needs::F64)).into());
    }
    // The empty line ends a comment or a backslash on the text's last line.
    let end = if has_result { "" } else { "        return;\n" };
    block.push(format!("        {{\n{}\n\n        }}\n{end}    }}\n", text.value()).into());
    Ok(block)
}

//! Builders for the runtime's `Template`, `Piece` and `Expr`. Generated code knows the last two as `P` and `E`.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use crate::{command_line, runtime};

pub struct Template {
    pub name: String,
    pub span: Span,
    pub form: Form,
    pub parameters: Vec<Parameter>,
    pub result: Option<u16>,
    pub body: Body,
}

pub struct Parameter {
    pub name: String,
    pub ty: u16,
    pub changes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Helper,
    Closure,
    /// The library's, or a helper with `#[track_caller]`. An intrinsic that needs no state takes no site either.
    WithSite,
}

/// Each `TokenStream` but an intrinsic's is a slice of statements.
pub enum Body {
    Statements(TokenStream),
    Kernel(Vec<KernelParameter>, TokenStream),
    Inline(Vec<Piece>, TokenStream),
    Intrinsic(TokenStream, Vec<Piece>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum KernelParameter {
    Group,
    Value,
    /// A slice, or with `one_each` a reference to the work-item's own element.
    Buffer {
        mutable: bool,
        one_each: bool,
        /// For a `&mut` element: every work-item that does not fault assigns it, and none uses its old value.
        assigned: bool,
    },
}

/// A part of some C text.
#[derive(Clone)]
pub enum Piece {
    Text(String),
    Hole(TokenStream),
}

/// An expression that needs no statement of its own.
#[derive(Clone)]
pub struct Term(TokenStream);

macro_rules! pieces {
    ($($piece:expr),* $(,)?) => { vec![$($crate::lower::template::Piece::from($piece)),*] };
}
pub(crate) use pieces;

/// Asks rustc, so that inside `macro_rules!` it is the line that a panic would name.
pub fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

impl ToTokens for Template {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (rt, name) = (runtime(Span::call_site()), &self.name);
        let form = match (self.form, &self.body) {
            (_, Body::Intrinsic(intrinsic, _)) => {
                quote!(if #intrinsic.takes_state() { #rt::Form::WithSite } else { #rt::Form::Pure })
            }
            (Form::Helper, _) => quote!(#rt::Form::Helper),
            (Form::Closure, _) => quote!(#rt::Form::Closure),
            (Form::WithSite, _) => quote!(#rt::Form::WithSite),
        };
        let parameters = self
            .parameters
            .iter()
            .map(|Parameter { name, ty, changes }| quote!(#rt::Parameter { name: #name, ty: #ty, changes: #changes }));
        let result = self.result.map_or_else(|| quote!(None), |result| quote!(Some(#result)));
        let (file, line) = (quote_spanned!(self.span=> ::core::file!()), line(self.span));
        let (parameters, body) = (quote!(&[#(#parameters),*]), self.body.to_token_stream());
        let mut hasher = DefaultHasher::new();
        (parameters.to_string(), body.to_string()).hash(&mut hasher);
        let hash = hasher.finish();
        let checks_overflow = command_line::checks_overflow();
        tokens.extend(quote!({
            use ::core::option::Option::{None, Some};
            use #rt::{Expr as E, IrOperator as O, Piece as P, Statement as ClStatement};
            &#rt::Template {
                name: #name,
                hash: #hash,
                file: #file,
                line: #line,
                form: #form,
                parameters: #parameters,
                result: #result,
                checks_overflow: #checks_overflow,
                body: #rt::Body::#body,
            }
        }));
    }
}

impl ToTokens for Body {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Statements(statements) => quote!(Statements(#statements)),
            Self::Kernel(parameters, statements) => quote!(Kernel(&[#(#parameters),*], #statements)),
            Self::Inline(text, statements) => {
                let text = list(text);
                quote!(Inline(#text, #statements))
            }
            Self::Intrinsic(intrinsic, text) => {
                let text = list(text);
                quote!(Intrinsic(#intrinsic, #text))
            }
        });
    }
}

impl ToTokens for KernelParameter {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let rt = runtime(Span::call_site());
        tokens.extend(match self {
            Self::Group => quote!(#rt::KernelParameter::Group),
            Self::Value => quote!(#rt::KernelParameter::Value),
            Self::Buffer { mutable, one_each, assigned } => {
                quote!(#rt::KernelParameter::Buffer { mutable: #mutable, one_each: #one_each, assigned: #assigned })
            }
        });
    }
}

/// A slice of pieces, with neighbouring texts joined.
pub fn list(pieces: &[Piece]) -> TokenStream {
    let runs = pieces.chunk_by(|a, b| matches!((a, b), (Piece::Text(_), Piece::Text(_))));
    let runs = runs.map(|run| match run {
        [Piece::Hole(hole)] => hole.clone(),
        texts => {
            let text: String = texts.iter().filter_map(Piece::text).collect();
            quote!(P::Text(#text))
        }
    });
    quote!(&[#(#runs),*])
}

impl Piece {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn type_name(ty: u16) -> Self {
        Self::Hole(quote!(P::Type(#ty)))
    }

    pub fn support(name: &str) -> Self {
        let (rt, name) = (runtime(Span::call_site()), Ident::new(name, Span::call_site()));
        Self::Hole(quote!(P::Support(#rt::support::#name)))
    }
}

impl From<&str> for Piece {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Piece {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<TokenStream> for Piece {
    fn from(hole: TokenStream) -> Self {
        Self::Hole(hole)
    }
}

impl ToTokens for Term {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

impl Term {
    /// `variant` is the part after `E::`.
    pub fn new(variant: TokenStream) -> Self {
        Self(quote!(E::#variant))
    }

    pub fn variable(name: &str, ty: u16) -> Self {
        Self::new(quote!(Variable(#name, #ty)))
    }

    pub fn zero(ty: u16) -> Self {
        Self::new(quote!(Zero(#ty)))
    }

    pub fn bool(value: bool) -> Self {
        Self::new(quote!(Bool(#value)))
    }

    pub fn usize(value: usize) -> Self {
        Self::new(quote!(Usize(#value)))
    }

    pub fn call(callee: u16, arguments: &[Self], site: Span) -> Self {
        let line = line(site);
        Self::new(quote!(Call(#callee, &[#(#arguments),*], #line)))
    }

    pub fn construct(ty: u16, variant: &str, fields: impl IntoIterator<Item = (String, Self)>) -> Self {
        let fields = fields.into_iter().map(|(name, value)| quote!((#name, #value)));
        Self::new(quote!(Construct(#ty, #variant, &[#(#fields),*])))
    }

    pub fn as_type(&self, ty: u16) -> Self {
        Self::new(quote!(As(&#self, #ty)))
    }

    pub fn field(&self, variant: &str, name: &str) -> Self {
        Self::new(quote!(Field(&#self, #variant, #name)))
    }

    /// An element of a slice, an array or a vector.
    pub fn index(&self, index: &Self, site: Span) -> Self {
        let line = line(site);
        Self::new(quote!(Index(&#self, &#index, #line, None)))
    }

    /// `self[index]`, by the callees for `index` and `index_mut`.
    pub fn index_by(&self, [read, write]: [u16; 2], index: &Self, site: Span) -> Self {
        let line = line(site);
        Self::new(quote!(Index(&#self, &#index, #line, Some([#read, #write]))))
    }

    pub fn subslice(&self, start: &Self, end: &Self, inclusive: bool, ty: u16, site: Span) -> Self {
        let line = line(site);
        Self::new(
            quote!(Subslice { base: &#self, start: &#start, end: &#end, inclusive: #inclusive, ty: #ty, line: #line }),
        )
    }

    pub fn len_less(&self, less: usize) -> Self {
        Self::new(quote!(Len(&#self, #less)))
    }

    pub fn negated(&self) -> Self {
        Self::new(quote!(Not(&#self)))
    }

    /// `symbol` is `&&` or `||`.
    pub fn logic(&self, symbol: &str, right: &Self) -> Self {
        let operator = if symbol == "&&" { quote!(And) } else { quote!(Or) };
        Self::new(quote!(Logic(&#self, O::#operator, &#right)))
    }

    /// `symbol` is one that a pattern needs.
    pub fn test(&self, symbol: &str, bound: &Self) -> Self {
        let operator = match symbol {
            "==" => quote!(Eq),
            ">=" => quote!(Ge),
            "<=" => quote!(Le),
            "<" => quote!(Lt),
            _ => unreachable!("no pattern tests `{symbol}`"),
        };
        Self::new(quote!(Test(&#self, O::#operator, &#bound)))
    }
}

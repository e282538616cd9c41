//! Builders for the runtime's `Template`, `Piece` and `Expr`, which generated code knows as `P` and `E`.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use crate::runtime;

pub struct Template {
    pub name: String,
    pub span: Span,
    pub form: Form,
    pub parameters: Vec<u16>,
    pub result: Option<u16>,
    pub is_uniform: bool,
    pub text: Vec<Piece>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Pure,
    WithState,
    WithSite,
}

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
        let Self { name, parameters, is_uniform, .. } = self;
        let rt = runtime(Span::call_site());
        let form = match self.form {
            Form::Pure => quote!(Pure),
            Form::WithState => quote!(WithState),
            Form::WithSite => quote!(WithSite),
        };
        let result = self.result.map_or_else(|| quote!(None), |result| quote!(Some(#result)));
        let (text, file, line) = (list(&self.text), quote_spanned!(self.span=> ::core::file!()), line(self.span));
        let mut hasher = DefaultHasher::new();
        text.to_string().hash(&mut hasher);
        let hash = hasher.finish();
        tokens.extend(quote!({
            use ::core::option::Option::{None, Some};
            use #rt::{Expr as E, Piece as P};
            &#rt::Template {
                name: #name,
                hash: #hash,
                file: #file,
                line: #line,
                form: #rt::Form::#form,
                parameters: &[#(#parameters),*],
                result: #result,
                checks_overflow: ::core::cfg!(debug_assertions),
                is_uniform: #is_uniform,
                text: #text,
            }
        }));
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

    pub fn declared(ty: u16) -> Self {
        Self::Hole(quote!(P::Declared(#ty)))
    }

    pub fn fixed_len(ty: u16) -> Self {
        Self::Hole(quote!(P::FixedLen(#ty)))
    }

    pub fn support(name: &str) -> Self {
        let (rt, name) = (runtime(Span::call_site()), Ident::new(name, Span::call_site()));
        Self::Hole(quote!(P::Support(#rt::support::#name)))
    }

    pub fn site(span: Span) -> Self {
        let line = line(span);
        Self::Hole(quote!(P::Site(#line)))
    }

    pub fn assign(place: &Term, value: &Term) -> Self {
        Self::Hole(quote!(P::Assign(#place, #value)))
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

impl From<Term> for Piece {
    fn from(term: Term) -> Self {
        Self::Hole(quote!(P::Value(#term)))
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

    pub fn index(&self, index: &Self, site: Span) -> Self {
        let line = line(site);
        Self::new(quote!(Index(&#self, &#index, Some(#line))))
    }

    pub fn subslice(&self, start: &Self, end: &Self, ty: u16, site: Span) -> Self {
        let line = line(site);
        Self::new(quote!(Subslice { base: &#self, start: &#start, end: &#end, ty: #ty, line: #line }))
    }

    pub fn len_less(&self, less: usize) -> Self {
        Self::new(quote!(Len(&#self, #less)))
    }

    pub fn negated(&self) -> Self {
        Self::new(quote!(Not(&#self)))
    }

    pub fn logic(&self, symbol: &str, right: &Self) -> Self {
        Self::new(quote!(Logic(&#self, #symbol, &#right)))
    }

    pub fn test(&self, symbol: &str, bound: &Self) -> Self {
        Self::new(quote!(Test(&#self, #symbol, &#bound)))
    }
}

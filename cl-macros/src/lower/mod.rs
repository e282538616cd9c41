//! From a parsed body to the runtime's IR. Rust's expressions hold statements and C's do not, so each expression is
//! lowered into a [`Destination`], and what must happen first is emitted before it.

mod assigned;
mod captures;
mod closure;
mod control;
mod expr;
mod function;
mod indexing;
mod operands;
mod pattern;
mod place;
mod print;
mod statement;
mod table;
pub mod template;
mod votes;

use std::collections::HashSet;

pub use closure::{MOST_CAPTURES, lower_call_site};
pub use function::Entry;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use statement::{Header, Loop, Statement};
pub use table::Table;
use template::{Form, Template, Term};

use crate::c_name::Names;
use crate::syntax::tree::{Body, Target, TypeVar, VariableId};
use crate::type_vars::TypeVarNames;

pub struct Lowered {
    pub template: Template,
    pub table: Table,
    pub needs: Needs,
}

/// What the witness must do for the template.
#[derive(Default)]
pub struct Needs {
    /// The type variables to fill in.
    pub type_vars: HashSet<TypeVar>,
    pub names: TypeVarNames,
    /// Statements for its end, where all types are known.
    pub closing: Vec<TokenStream>,
    /// For a result that is an `impl Trait`: a function that holds its type variable to those bounds.
    pub result_bounds: Option<TokenStream>,
    /// Whether to prove that each name means what the template takes it for. The library's own names do.
    pub checks_names: bool,
    /// Whether several calls of one function share a pointer to it. A generic helper needs that, since it is no static.
    shares_callees: bool,
}

struct Lowerer<'a> {
    body: &'a Body,
    names: &'a mut Names,
    needs: Needs,
    frame: Frame,
    /// Whether the function is a kernel, and so runs once.
    is_kernel: bool,
    /// Whether it is the library's.
    is_library: bool,
    /// Whether its faults are reported at its caller's line.
    reports_caller: bool,
    /// How many expressions enclose the one being lowered.
    depth: usize,
    /// How many operands may need a copy.
    copies: usize,
    /// The closures that the witness knows of.
    described: HashSet<TypeVar>,
}

/// The state of the function or closure being lowered.
#[derive(Default)]
struct Frame {
    table: Table,
    /// Declarations of variables that outlive the C block that gives them their value.
    hoisted: Vec<Statement>,
    hoisted_variables: Vec<VariableId>,
    statements: Vec<Statement>,
    targets: Vec<(Target, Destination)>,
    /// The types of the references to local memory that are in scope, and whether any has left it.
    live_locals: Vec<u16>,
    has_freed_locals: bool,
    /// `None` if the C function returns `void`.
    result: Option<TypeVar>,
    environment: Option<closure::Environment>,
}

#[derive(Clone)]
enum Destination {
    Discard,
    Assign(Term),
    Return,
}

pub fn lower(body: &Body, names: &mut Names, entry: &Entry, shares_callees: bool) -> Lowered {
    lower_in(Frame::default(), Needs { shares_callees, ..Needs::default() }, body, names, entry)
}

fn lower_in(frame: Frame, needs: Needs, body: &Body, names: &mut Names, entry: &Entry) -> Lowered {
    let is_library = matches!(entry, Entry::Helper { is_library: true, .. });
    let mut lowerer = Lowerer {
        body,
        names,
        needs: Needs { checks_names: !is_library, ..needs },
        frame,
        is_kernel: matches!(entry, Entry::Kernel { .. }),
        is_library,
        reports_caller: matches!(entry, Entry::Helper { form: Form::WithSite, .. }),
        depth: 0,
        copies: 0,
        described: HashSet::new(),
    };
    // Together, since they are all used before the witness.
    for type_var in body.early_type_vars() {
        lowerer.needs.names.tuple_of(type_var);
    }
    let template = lowerer.function(&body.function, entry);
    Lowered { template, table: lowerer.frame.table, needs: lowerer.needs }
}

impl Lowerer<'_> {
    fn emit(&mut self, statement: Statement) {
        self.frame.statements.push(statement);
    }

    /// `variant` is the part after `ClStatement::`.
    fn simple(&mut self, variant: TokenStream) {
        self.emit(Statement::Simple(variant));
    }

    /// Collects what `lower` emits, instead of emitting it.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Vec<Statement>, T) {
        let outer = std::mem::take(&mut self.frame.statements);
        let result = lower(self);
        (std::mem::replace(&mut self.frame.statements, outer), result)
    }

    fn branch(&mut self, condition: Term, site: Span, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (then, otherwise) = (self.nested(then).0, self.nested(otherwise).0);
        self.emit(Statement::If { condition, then, otherwise, site, collective: false });
    }

    /// One without a value gets it later, and so `changes`.
    fn declaration(name: &str, ty: u16, value: Option<Term>, changes: bool) -> TokenStream {
        match value {
            Some(value) => quote!(Let { name: #name, ty: #ty, value: Some(#value), changes: #changes }),
            None => quote!(Let { name: #name, ty: #ty, value: None, changes: true }),
        }
    }

    fn declare(&mut self, name: &str, ty: u16, value: Option<Term>, changes: bool) -> Term {
        self.simple(Self::declaration(name, ty, value, changes));
        Term::variable(name, ty)
    }

    fn hoist(&mut self, name: &str, ty: u16) -> Term {
        self.frame.hoisted.push(Statement::Simple(Self::declaration(name, ty, None, true)));
        Term::variable(name, ty)
    }

    fn temporary(&mut self, ty: u16, value: Term) -> Term {
        let name = self.names.temporary();
        self.declare(&name, ty, Some(value), false)
    }

    fn changing_temporary(&mut self, ty: u16, value: Option<Term>) -> Term {
        let name = self.names.temporary();
        self.declare(&name, ty, value, true)
    }

    fn assign(&mut self, place: &Term, value: &Term) {
        self.simple(quote!(Assign(#place, #value)));
    }
}

//! From a parsed body to a C template. Rust's expressions hold statements and C's do not, so each expression is
//! lowered into a [`Destination`], and what must happen first is emitted before it.

mod bounds;
mod captures;
mod closure;
mod control;
mod expr;
mod function;
mod operands;
mod pattern;
mod place;
mod print;
mod render;
mod table;
pub mod template;
mod uniform;
mod votes;

use std::collections::HashSet;

pub use closure::{MOST_CAPTURES, lower_call_site};
pub use function::{Entry, KernelParameter, helper_header};
use proc_macro2::{Span, TokenStream};
pub use table::Table;
use template::{Piece, Template, Term, pieces};
use uniform::{Proviso, Uniform};

use crate::c_name::Names;
use crate::slot_names::SlotNames;
use crate::syntax::tree::{Body, Slot, Target, Unroll, VariableId};

pub struct Lowered {
    pub template: Template,
    /// How many of the template's pieces come before its first statement.
    pub header_len: usize,
    pub table: Table,
    pub needs: Needs,
}

/// What the witness must do for the template.
#[derive(Default)]
pub struct Needs {
    /// The slots to fill in.
    pub slots: HashSet<Slot>,
    pub names: SlotNames,
    /// Statements for its end, where all types are known.
    pub closing: Vec<TokenStream>,
}

struct Lowerer<'a> {
    body: &'a Body,
    names: &'a mut Names,
    needs: Needs,
    frame: Frame,
    uniform: Uniform<'a>,
    /// The index expressions that are known to be in bounds, by their slots.
    in_bounds: Vec<Slot>,
    /// Index expressions that are checked already, by their slots, and their places.
    held: Vec<(Slot, Term)>,
    /// Whether the function is a kernel, and so runs once.
    is_kernel: bool,
    /// How many expressions enclose the one being lowered.
    depth: usize,
    /// How many operands may need a copy.
    copies: usize,
    /// The closures that the witness knows of.
    described: HashSet<Slot>,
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
    /// `None` if the C function returns `void`.
    result: Option<Slot>,
    environment: Option<closure::Environment>,
}

#[derive(Clone)]
enum Destination {
    Discard,
    Assign(Term),
    /// As a value of this type.
    Return(Slot),
}

enum Statement {
    Line(Vec<Piece>),
    /// Lines for one of the runtime's `Early`, which the linker may leave out.
    DeclareCopy(TokenStream),
    TakeCopy(TokenStream),
    /// A line that all work-items of a group must reach together.
    Collective(Vec<Piece>),
    If {
        condition: Term,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
        site: Span,
        uniform: Option<Proviso>,
        /// Whether it decides who reaches a barrier.
        collective: bool,
    },
    /// A loop without some checks where the test holds, and with them where it does not.
    Either {
        test: Vec<Piece>,
        unchecked: Vec<Statement>,
        checked: Vec<Statement>,
    },
    Loop(Loop),
    Labelled(Target, Vec<Statement>),
    Break(Target),
    Continue(Target),
    Return(Option<Term>),
    /// Both lists, in an order that depends on the table's entry.
    Ordered(u16, Vec<Statement>, Vec<Statement>),
}

struct Loop {
    target: Target,
    header: Header,
    body: Vec<Statement>,
    unroll: Option<Unroll>,
    site: Span,
    /// Whether its header gives the same in the whole group.
    uniform: Option<Proviso>,
    /// Whether the group must go through it together.
    collective: bool,
    /// Whether it ends soon by its form.
    short: bool,
}

#[derive(Clone)]
enum Header {
    While(Option<Term>),
    Count(Count),
}

#[derive(Clone)]
struct Count {
    ty: u16,
    counter: String,
    start: Term,
    end: Term,
    /// For an inclusive range, the flag that says whether a pass is left.
    more: Option<String>,
    constant: bool,
}

pub fn lower(body: &Body, names: &mut Names, entry: &Entry) -> Lowered {
    lower_in(Frame::default(), body, names, entry)
}

fn lower_in(frame: Frame, body: &Body, names: &mut Names, entry: &Entry) -> Lowered {
    let kinds = if let Entry::Kernel { parameters, .. } = entry { Some(*parameters) } else { None };
    let (uniform, is_kernel) = (Uniform::of(body, kinds.unwrap_or_default()), kinds.is_some());
    let mut lowerer = Lowerer {
        body,
        names,
        needs: Needs::default(),
        frame,
        uniform,
        in_bounds: Vec::new(),
        held: Vec::new(),
        is_kernel,
        depth: 0,
        copies: 0,
        described: HashSet::new(),
    };
    // Together, since they are all used before the witness.
    for constant in &body.constants {
        lowerer.needs.names.tuple_of(constant.slot);
    }
    let (template, header_len) = lowerer.function(&body.function, entry);
    Lowered { template, header_len, table: lowerer.frame.table, needs: lowerer.needs }
}

impl Lowerer<'_> {
    fn emit(&mut self, statement: Statement) {
        self.frame.statements.push(statement);
    }

    fn line(&mut self, pieces: Vec<Piece>) {
        self.emit(Statement::Line(pieces));
    }

    /// Collects what `lower` emits, instead of emitting it.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Vec<Statement>, T) {
        let outer = std::mem::take(&mut self.frame.statements);
        let result = lower(self);
        (std::mem::replace(&mut self.frame.statements, outer), result)
    }

    fn branch(&mut self, condition: Term, site: Span, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (then, otherwise) = (self.nested(then).0, self.nested(otherwise).0);
        self.emit(Statement::If { condition, then, otherwise, site, uniform: None, collective: false });
    }

    /// Without a value it is zeroed, since a work-item that has faulted may read it unassigned.
    fn declaration(name: &str, ty: u16, value: Option<Term>) -> Vec<Piece> {
        let value = value.map_or_else(|| Term::zero(ty), |value| value.as_type(ty));
        pieces![Piece::declared(ty), " ", name, " = ", value, ";"]
    }

    fn declare(&mut self, name: &str, ty: u16, value: Option<Term>) -> Term {
        self.line(Self::declaration(name, ty, value));
        Term::variable(name, ty)
    }

    fn hoist(&mut self, name: &str, ty: u16) -> Term {
        self.frame.hoisted.push(Statement::Line(Self::declaration(name, ty, None)));
        Term::variable(name, ty)
    }

    fn temporary(&mut self, ty: u16, value: Option<Term>) -> Term {
        let name = self.names.temporary();
        self.declare(&name, ty, value)
    }

    fn assign(&mut self, place: &Term, value: &Term) {
        self.line(pieces![Piece::assign(place, value)]);
    }
}

//! Statements while they are being built, and as the runtime's `Statement`.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::template::{Term, line};
use crate::runtime;
use crate::syntax::tree::{Target, Unroll};

pub(super) enum Statement {
    /// One that holds no other, as the part after `ClStatement::`.
    Simple(TokenStream),
    /// The same, where all work-items of a group must reach it together.
    Collective(TokenStream),
    If {
        condition: Term,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
        site: Span,
        /// Whether it decides who reaches a barrier.
        collective: bool,
    },
    Loop(Loop),
    Labelled(Target, Vec<Statement>),
    Break(Target),
    Continue(Target),
    Return(Option<Term>),
    /// Both lists, in an order that depends on the table's entry.
    Ordered(u16, Vec<Statement>, Vec<Statement>),
}

pub(super) struct Loop {
    pub target: Target,
    pub header: Header,
    pub body: Vec<Statement>,
    pub unroll: Option<Unroll>,
    pub site: Span,
    /// Whether the group must go through it together.
    pub collective: bool,
}

pub(super) enum Header {
    While(Term),
    Count { counter: String, ty: u16, start: Term, end: Term, inclusive: bool },
}

impl Statement {
    pub fn returns(&self) -> bool {
        match self {
            Self::Return(_) => true,
            Self::If { then, otherwise, .. } => {
                [then, otherwise].iter().all(|branch| branch.last().is_some_and(Self::returns))
            }
            _ => false,
        }
    }
}

/// A slice of the runtime's statements.
pub(super) fn tokens(statements: &[Statement]) -> TokenStream {
    Writer::default().list(statements)
}

/// Numbers the labels itself, since a `match` guard is lowered once for each alternative of its pattern.
#[derive(Default)]
struct Writer {
    /// Innermost last.
    open: Vec<Open>,
    labels: u16,
}

struct Open {
    target: Target,
    label: u16,
    is_loop: bool,
    has_outer_jumps: bool,
}

fn vote(collective: bool, site: Span) -> TokenStream {
    let line = line(site);
    if collective { quote!(Some(#line)) } else { quote!(None) }
}

impl Writer {
    fn list(&mut self, statements: &[Statement]) -> TokenStream {
        let statements = statements.iter().map(|statement| self.statement(statement));
        quote!(&[#(ClStatement::#statements),*])
    }

    fn statement(&mut self, statement: &Statement) -> TokenStream {
        match statement {
            Statement::Simple(tokens) | Statement::Collective(tokens) => tokens.clone(),
            Statement::If { condition, then, otherwise, site, collective } => {
                let (then, otherwise) = (self.list(then), self.list(otherwise));
                let vote = vote(*collective, *site);
                quote!(If { condition: #condition, then: #then, otherwise: #otherwise, vote: #vote })
            }
            Statement::Loop(repeat) => self.repeat(repeat),
            Statement::Labelled(target, body) => {
                let (Open { label, .. }, body) = self.within(*target, false, body);
                quote!(Block(#label, #body))
            }
            Statement::Break(target) => {
                let label = self.jump_to(*target);
                quote!(Break(#label))
            }
            Statement::Continue(target) => {
                let label = self.jump_to(*target);
                quote!(Continue(#label))
            }
            Statement::Return(Some(value)) => quote!(Return(Some(#value))),
            Statement::Return(None) => quote!(Return(None)),
            Statement::Ordered(order, first, second) => {
                let (first, second) = (self.list(first), self.list(second));
                quote!(Ordered(#order, #first, #second))
            }
        }
    }

    fn repeat(&mut self, repeat: &Loop) -> TokenStream {
        let rt = runtime(Span::call_site());
        let header = match &repeat.header {
            Header::While(condition) => quote!(While(#condition)),
            Header::Count { counter, ty, start, end, inclusive } => {
                quote!(Count { counter: #counter, ty: #ty, start: #start, end: #end, inclusive: #inclusive })
            }
        };
        let unroll = match repeat.unroll {
            Some(Unroll::Fully) => quote!(Some(#rt::Unroll::Fully)),
            Some(Unroll::By(passes)) => quote!(Some(#rt::Unroll::By(#passes))),
            None => quote!(None),
        };
        let vote = vote(repeat.collective, repeat.site);
        let (Open { label, has_outer_jumps, .. }, body) = self.within(repeat.target, true, &repeat.body);
        quote!(Loop(&#rt::Loop {
            label: #label,
            header: #rt::Header::#header,
            body: #body,
            unroll: #unroll,
            vote: #vote,
            has_outer_jumps: #has_outer_jumps,
        }))
    }

    fn within(&mut self, target: Target, is_loop: bool, body: &[Statement]) -> (Open, TokenStream) {
        self.labels += 1;
        self.open.push(Open { target, label: self.labels, is_loop, has_outer_jumps: false });
        let body = self.list(body);
        (self.open.pop().expect("it was pushed above"), body)
    }

    fn jump_to(&mut self, target: Target) -> u16 {
        let at = self.open.iter().rposition(|open| open.target == target).expect("the parser found it");
        self.open[at].has_outer_jumps |= self.open[at + 1..].iter().any(|open| open.is_loop);
        self.open[at].label
    }
}

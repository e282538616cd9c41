//! Places, and what borrows or assigns them.

use quote::quote;
use syn::BinOp;
use syn::spanned::Spanned;

use super::indexing::Mode;
use super::operands::like;
use super::template::{Term, line};
use super::{Lowerer, Statement};
use crate::c_name;
use crate::syntax::tree::{Expr, Kind, Range};

#[derive(Clone, Copy)]
struct Access {
    /// The term must mean the same place after later statements, and however often it is used.
    pinned: bool,
    /// A reference to the place may outlive the statement.
    borrowed: bool,
    mode: Mode,
}

impl Lowerer<'_> {
    pub(super) fn place(&mut self, expr: &Expr, pinned: bool) -> Term {
        self.place_in(Mode::Read, expr, pinned)
    }

    pub(super) fn place_in(&mut self, mode: Mode, expr: &Expr, pinned: bool) -> Term {
        self.place_for(expr, Access { pinned, borrowed: false, mode })
    }

    pub(super) fn borrow(&mut self, place: &Expr, mutable: bool) -> Term {
        self.place_for(place, Access { pinned: false, borrowed: true, mode: Mode::of_borrow(mutable) })
    }

    /// A place for patterns to take apart, with its indices checked once.
    pub(super) fn scrutinee(&mut self, expr: &Expr, mutable: bool) -> Term {
        let place = self.place_for(expr, Access { pinned: true, borrowed: true, mode: Mode::of_borrow(mutable) });
        if !matches!(expr.kind, Kind::Index(..) | Kind::Subslice(..) | Kind::Field(..)) || !expr.indexes {
            return place;
        }
        self.held(&place, expr)
    }

    /// A name for where the place is now.
    fn held(&mut self, place: &Term, expr: &Expr) -> Term {
        self.held_for(Mode::Write, place, expr)
    }

    fn held_for(&mut self, mode: Mode, place: &Term, expr: &Expr) -> Term {
        let (name, ty) = (self.names.temporary(), self.ty(expr.type_var));
        let usage = match mode {
            Mode::Read => Some(self.known_type(quote!(()))),
            Mode::Receiver(Some(callee)) => Some(self.entry(quote!(CalleeEntry), &[callee], expr.first)),
            Mode::Write | Mode::Receiver(None) => None,
        };
        let usage = usage.map_or_else(|| quote!(None), |slot| quote!(Some(#slot)));
        self.simple(quote!(Hold(#name, #place, #usage)));
        Term::new(quote!(At(#name, #ty)))
    }

    /// Whether both `base` and what indexes it may fault, so that the order of their checks shows. The runtime's own
    /// kernels check their arguments before they run.
    fn may_both_fault(base: &Expr, index: &Expr) -> bool {
        let may_fault = |part: &Expr| {
            !matches!(
                part.kind,
                Kind::Literal(_) | Kind::Variable(_) | Kind::Constant(_) | Kind::Cast(..) | Kind::Field(..)
            )
        };
        let is_indexed = matches!(base.kind, Kind::Index(..) | Kind::Subslice(..) | Kind::Field(..) | Kind::Deref(_));
        is_indexed && base.indexes && index.any(&may_fault) && !crate::is_in_the_runtime()
    }

    fn place_for(&mut self, expr: &Expr, usage: Access) -> Term {
        let operand = |lowerer: &mut Self, expr| if usage.pinned { lowerer.settled(expr) } else { lowerer.value(expr) };
        match &expr.kind {
            Kind::Variable(variable) => self.variable(*variable),
            // Each `&mut CONSTANT` borrows a copy.
            Kind::Constant(_) if usage.borrowed && usage.mode == Mode::Write => self.lasting_copy(expr),
            Kind::Constant(constant) => self.constant(*constant),
            Kind::Deref(reference) => {
                self.check(quote!(dereferenced), reference.type_var, expr.first);
                if !reference.is_place() || self.is_stable(reference) {
                    let reference = operand(self, reference);
                    return Term::new(quote!(Deref(&#reference)));
                }
                // No copy of the operand will do, since a `Deref` impl leads into the operand itself.
                let reference = self.place_in(usage.mode, reference, false);
                let target = Term::new(quote!(Deref(&#reference)));
                if usage.pinned { self.held(&target, expr) } else { target }
            }
            Kind::Field(..) if let Some(field) = self.captured_field(expr) => field,
            Kind::Field(base, member) => self.place_for(base, usage).field("", &c_name::field(member)),
            Kind::Index(base, index) => {
                let indexers = self.indexers(base, index, usage.mode);
                let mut whole =
                    self.place_for(base, Access { pinned: usage.pinned || self.must_precede(base, &[index]), ..usage });
                let (statements, position) = self.nested(|lowerer| operand(lowerer, index));
                if !statements.is_empty() && Self::may_both_fault(base, index) {
                    whole = self.held_for(usage.mode, &whole, base);
                }
                self.frame.statements.extend(statements);
                indexers
                    .map_or_else(|| whole.index(&position, expr.first), |by| whole.index_by(by, &position, expr.first))
            }
            Kind::Subslice(base, range @ Range { start, end, inclusive }) => {
                self.check_sliced(base);
                let (whole, referent) = (self.place_for(base, Access { pinned: true, ..usage }), self.referent(base));
                let bounds = Vec::from_iter(range.ends());
                let is_held = bounds.iter().any(|bound| Self::may_both_fault(base, bound));
                let whole = if is_held { self.held_for(usage.mode, &whole, base) } else { whole };
                let whole = self.operand(base, whole, &bounds);
                let start = start.as_ref().map_or_else(|| Term::usize(0), |start| self.settled(start));
                let (end, ty) = (end.as_ref().map(|end| operand(self, end)), self.ty(expr.type_var));
                self.in_order(
                    vec![whole],
                    |_| referent.clone(),
                    |whole| {
                        let end = end.unwrap_or_else(|| whole[0].len_less(0));
                        whole[0].subslice(&start, &end, *inclusive, ty, expr.first)
                    },
                )
            }
            _ if usage.borrowed && self.may_be_promoted(expr) => self.static_copy(expr),
            _ if usage.borrowed => self.lasting_copy(expr),
            _ => operand(self, expr),
        }
    }

    /// Rust may keep a borrowed temporary alive for longer than the C block that makes it.
    fn lasting_copy(&mut self, expr: &Expr) -> Term {
        let (value, name, ty) = (self.value(expr), self.names.temporary(), self.ty(expr.type_var));
        let copy = self.hoist(&name, ty);
        self.assign(&copy, &value);
        copy
    }

    /// Whether a borrow of it may be `'static`, and so outlive the C function. The parser has already made constants
    /// of those that it can prove to be; this one may say yes too often.
    pub(super) fn may_be_promoted(&self, expr: &Expr) -> bool {
        let is_outermost = self.is_kernel && self.frame.environment.is_none();
        !is_outermost && !expr.any(&|part| matches!(part.kind, Kind::Variable(_) | Kind::Call(_)))
    }

    /// In the kernel's own frame. The value is the same each time, so it does no harm to write it again.
    fn static_copy(&mut self, expr: &Expr) -> Term {
        let (value, name, ty) = (self.value(expr), self.names.temporary(), self.ty(expr.type_var));
        self.simple(quote!(Static(#name, #ty)));
        let copy = Term::new(quote!(At(#name, #ty)));
        self.assign(&copy, &value);
        copy
    }

    /// Rust evaluates the right side first.
    pub(super) fn assignment(&mut self, place: &Expr, value: &Expr) {
        let early = place.acts || value.acts && !matches!(place.kind, Kind::Variable(_));
        let term = if early { self.settled(value) } else { self.value(value) };
        let value = self.operand(value, term, &[place]);
        let place = self.place_in(Mode::Write, place, false);
        let value = self.copied(vec![value], |_| like(&place));
        self.assign(&place, &value[0]);
    }

    /// Rust evaluates the right side first if both are primitives, and otherwise the left.
    pub(super) fn update(&mut self, left: &Expr, op: BinOp, name: &str, right: &Expr) {
        let ordered = left.acts || right.acts;
        let (find, place) = self.nested(|lowerer| lowerer.place_in(Mode::Write, left, ordered));
        let (compute, value) =
            self.nested(|lowerer| if ordered { lowerer.settled(right) } else { lowerer.value(right) });
        if find.is_empty() || compute.is_empty() {
            self.frame.statements.extend(find.into_iter().chain(compute));
        } else {
            let (rt, left, right) = (
                crate::runtime(op.span()),
                self.type_var(left.type_var, op.span()),
                self.type_var(right.type_var, op.span()),
            );
            let order = self.closing_type_var();
            let type_var = self.type_var(order, op.span());
            self.needs.closing.push(quote!(#rt::is(#type_var, (&#rt::Operands(#left, #right)).order_of_update());));
            let order = self.ty(order);
            self.emit(Statement::Ordered(order, find, compute));
        }
        let (ty, operator, line) =
            (self.ty(left.type_var), self.operator(name, left.type_var, right.type_var, op.span()), line(left.first));
        self.simple(quote!(Update { place: #place, ty: #ty, operator: #operator, value: #value, line: #line }));
    }
}

//! The type of each expression, and the dereferences that rustc leaves implicit.

use super::{Early, Expr, Field, Function, Kind, Layout, Slot, Type, Usage};

/// An expression and how often it is dereferenced.
#[derive(Clone, Copy)]
pub struct Place<'e> {
    pub expr: &'e Expr,
    pub derefs: usize,
}

impl Function {
    pub const fn type_of(&self, expr: &Expr) -> &'static Type {
        match *expr {
            Expr::Variable(_, slot)
            | Expr::At(_, slot)
            | Expr::As(_, slot)
            | Expr::Integer(_, slot)
            | Expr::Float(_, slot)
            | Expr::Zero(slot)
            | Expr::Construct(slot, ..)
            | Expr::Array(slot, _) => self.ty(slot),
            Expr::Like(_, model) | Expr::After(_, model) | Expr::CapturedConstant(model) => self.type_of(model),
            Expr::Early(early) => match self.copy_type(early) {
                Some(ty) => ty,
                None => self.type_of(&early.operand),
            },
            Expr::Constant(index) => self.parts.constants[index as usize].ty,
            Expr::Deref(reference) => self.type_of(reference).deref(1),
            Expr::Field(..) | Expr::FieldFromEnd(..) => self.selected_field(expr).2.ty,
            Expr::Index(base, ..) => match self.indexer(expr, false) {
                Some(indexer) => indexer.result().deref(1),
                None => self.place_type(self.sequence(base)).element(),
            },
            Expr::Subslice { ty, .. } => self.ty(ty).peeled(),
            Expr::Call(callee, ..) => self.callee(callee).result(),
            Expr::CallValue(closure, ..) => self.closure_of(closure).0.result(),
            Expr::Usize(_) | Expr::Len(..) => Type::USIZE,
            Expr::Bool(_) | Expr::Not(_) | Expr::Logic(..) | Expr::IsVariant(..) | Expr::Test(..) => Type::BOOL,
        }
    }

    /// The function that an index expression calls, if it calls one.
    pub const fn indexer(&self, expr: &Expr, mutable: bool) -> Option<&'static Function> {
        let Expr::Index(.., Some(slots)) = *expr else { return None };
        let callee = self.callee(slots[mutable as usize]);
        if callee.is_named() { Some(callee) } else { None }
    }

    /// The slice, array or vector that dereferencing the expression leads to.
    pub const fn sequence<'e>(&self, expr: &'e Expr) -> Place<'e> {
        let (mut ty, mut derefs) = (self.type_of(expr), 0);
        while ty.can_deref() {
            (ty, derefs) = (ty.deref(1), derefs + 1);
        }
        self.place(expr, derefs)
    }

    /// The owner, the variant (empty in a struct) and the field of a field expression.
    pub const fn selected_field(&self, expr: &Expr) -> (Place<'static>, &'static str, &'static Field) {
        let (Expr::Field(base, variant, _) | Expr::FieldFromEnd(base, variant, _)) = *expr else { unreachable!() };
        let base_type = self.type_of(base);
        let (mut owner, mut derefs) = (base_type.peeled(), base_type.depth());
        while let Expr::Field(_, _, name) = *expr
            && owner.can_deref()
            && owner.find_field(variant, name).is_none()
        {
            (owner, derefs) = (owner.deref(1), derefs + 1);
        }
        let field = match *expr {
            Expr::Field(_, _, name) => owner.field(variant, name),
            Expr::FieldFromEnd(_, _, back) => &owner.fields(variant)[owner.fields(variant).len() - back],
            _ => unreachable!(),
        };
        (self.place(base, derefs), if let Kind::Enum { .. } = owner.kind { variant } else { "" }, field)
    }

    /// Folds explicit dereferences and coercions into the count, and cancels a borrow against one.
    pub const fn place<'e>(&self, mut expr: &'e Expr, mut derefs: usize) -> Place<'e> {
        loop {
            match *expr {
                Expr::Deref(inner) => (expr, derefs) = (inner, derefs + 1),
                Expr::CapturedConstant(inner) if derefs > 0 => expr = inner,
                Expr::Early(early) if self.copy_type(early).is_none() => expr = &early.operand,
                Expr::After(early, inner) if self.copy_type(early).is_none() => expr = inner,
                Expr::As(inner, slot) => {
                    let (from, to) = (self.type_of(inner), self.ty(slot));
                    if from.depth() + derefs < to.depth()
                        || matches!(from.kind, Kind::Never)
                        || from.derefs_to(to.referent()).is_some()
                    {
                        return Place { expr, derefs };
                    }
                    (expr, derefs) = (inner, from.depth() + derefs - to.depth());
                }
                _ => return Place { expr, derefs },
            }
        }
    }

    /// For the slot of a [`Hold`](super::Statement::Hold).
    pub const fn may_write(&self, usage: Option<Slot>) -> bool {
        let Some(slot) = usage else { return true };
        matches!(self.ty(slot).kind, Kind::Reference { mutable: true, .. })
    }

    /// The place behind all references.
    pub const fn peeled<'e>(&self, expr: &'e Expr) -> Place<'e> {
        self.place(expr, self.type_of(expr).depth())
    }

    pub const fn place_type(&self, place: Place) -> &'static Type {
        self.type_of(place.expr).deref(place.derefs)
    }

    /// The type of the operand's copy, or `None` if it needs none.
    pub const fn copy_type(&self, early: &Early) -> Option<&'static Type> {
        let from = self.type_of(&early.operand);
        let to = match early.usage {
            _ if from.depth() == 0 => return None,
            Usage::Like(ref model) => self.type_of(model),
            Usage::Argument(callee, position) => self.callee(callee).parameter(position),
            Usage::ClosureArgument(ref closure, position) => self.closure_of(closure).0.parameter(position),
            Usage::Referent { is_stable: true } => from.deref(from.depth() - 1),
            Usage::Referent { is_stable: false } => return Some(from.deref(from.depth() - 1)),
        };
        if from.depth() > to.depth() { Some(to) } else { None }
    }

    /// Where the local memory ends that these references lead to, if the first starts at `floor`.
    pub const fn local_bytes_of(&self, mut references: &[Slot], mut floor: usize) -> usize {
        while let [reference, tail @ ..] = references {
            (floor, references) = (Layout::in_local_memory(self.ty(*reference).deref(1), floor).1, tail);
        }
        floor
    }

    /// What calling a closure runs, and whether that takes the closure too.
    pub const fn closure_of(&self, closure: &Expr) -> (&'static Function, bool) {
        match self.type_of(closure).peeled().kind {
            Kind::Closure { call, takes_environment, .. } => (call, takes_environment),
            _ => unreachable!(),
        }
    }
}

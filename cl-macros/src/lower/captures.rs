//! What a closure without `move` captures. As in Rust, that is the outermost places that it uses, so a reference in a
//! field outlasts the field. How each is held depends on types, and is left to the runtime's `Captured`.

use syn::{BinOp, Member};

use crate::syntax::tree::{Body, Callee, Closure, Expr, Kind, Pattern, Shape, Statement, TypeVar, VariableId};
use crate::syntax::{Operator, classify};

/// A variable, or a field of one, through any references.
#[derive(Clone, PartialEq)]
pub(super) struct FieldPath {
    pub variable: VariableId,
    fields: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Copied or moved.
    Value,
    /// The same, as the argument of this callee at this position. It may be dereferenced to fit.
    Argument(TypeVar, usize),
    /// Some parts are copied or moved.
    Parts,
    /// A pattern binds a part to a variable of this type, and so moves the part unless that is `Copy` or a reference.
    Bound(TypeVar),
    /// Rust may move a part out and borrow the rest. It does if neither type is `Copy`: a field's, and that of the part.
    Split(TypeVar, TypeVar),
    /// The base of `..base`, which moves the fields that are not `Copy`.
    Rest,
    /// Looked at where it lies.
    Viewed,
    Borrowed,
    /// Indexed or called, behind all references.
    Entered,
    /// Of this callee.
    Receiver(TypeVar),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Use {
    pub role: Role,
    /// Of the captured place, or of what is reached from it.
    pub type_var: TypeVar,
    pub is_of_field: bool,
}

pub(super) struct CapturedPlace<'e> {
    pub path: FieldPath,
    pub expr: &'e Expr,
    pub uses: Vec<Use>,
}

impl FieldPath {
    pub fn whole(variable: VariableId) -> Self {
        Self { variable, fields: Vec::new() }
    }

    pub fn of(expr: &Expr) -> Option<Self> {
        match &expr.kind {
            Kind::Variable(variable) => Some(Self::whole(*variable)),
            Kind::Field(base, member) => {
                let mut path = Self::of(without_derefs(base))?;
                path.fields.push(member.clone());
                Some(path)
            }
            _ => None,
        }
    }

    fn holds(&self, other: &Self) -> bool {
        self.variable == other.variable && other.fields.starts_with(&self.fields)
    }
}

impl CapturedPlace<'_> {
    /// Whether a copy will do, whatever its type.
    pub fn is_only_read(&self) -> bool {
        let is_read = |usage: &Use| match usage.role {
            Role::Value | Role::Argument(..) | Role::Parts | Role::Rest => usage.type_var == self.expr.type_var,
            Role::Split(..) => true,
            _ => false,
        };
        self.uses.iter().all(is_read)
    }
}

fn without_derefs(expr: &Expr) -> &Expr {
    if let Kind::Deref(reference) = &expr.kind { without_derefs(reference) } else { expr }
}

/// `depth` is that of the closure's own variables.
pub(super) fn captured_places<'e>(body: &Body, closure: &'e Closure, depth: usize) -> Vec<CapturedPlace<'e>> {
    let mut finder = Finder { body, depth, mentions: Vec::new() };
    finder.visit(&closure.function.body, Role::Value);
    finder.mentions.sort_by_key(|(path, ..)| path.fields.len());

    let mut places = Vec::<CapturedPlace>::new();
    for (path, expr, role) in finder.mentions {
        let place = match places.iter().position(|place| place.path.holds(&path)) {
            Some(known) => &mut places[known],
            None => places.push_mut(CapturedPlace { path: path.clone(), expr: without_derefs(expr), uses: Vec::new() }),
        };
        let is_of_field = path != place.path;
        let type_var =
            if is_of_field || matches!(expr.kind, Kind::Deref(_)) { expr.type_var } else { place.expr.type_var };
        let usage = Use { role, type_var, is_of_field };
        if !place.uses.contains(&usage) {
            place.uses.push(usage);
        }
    }
    // Rust moves a place that is both borrowed as a whole and moved from. Otherwise it captures the parts one by one.
    for place in &mut places {
        let is_borrowed = |usage: &Use| !usage.is_of_field && matches!(usage.role, Role::Borrowed | Role::Receiver(_));
        if !place.uses.iter().any(is_borrowed) {
            for usage in &mut place.uses {
                if let Role::Bound(part) = usage.role {
                    usage.role = Role::Split(part, part);
                }
            }
        }
    }
    places
}

struct Finder<'b, 'e> {
    body: &'b Body,
    depth: usize,
    mentions: Vec<(FieldPath, &'e Expr, Role)>,
}

impl<'e> Finder<'_, 'e> {
    fn visit(&mut self, expr: &'e Expr, role: Role) {
        match (FieldPath::of(without_derefs(expr)), &expr.kind) {
            (Some(path), _) if self.body.variables[path.variable.0].depth < self.depth => {
                self.mentions.push((path, expr, role));
            }
            (_, Kind::Closure(inner)) if inner.by_move => self.visit_moved(&inner.function.body),
            _ => expr.children().into_iter().for_each(|child| self.visit_child(expr, child)),
        }
    }

    /// In an inner `move` closure. Ours copies whole variables, where Rust's moves the fields that it uses.
    fn visit_moved(&mut self, expr: &'e Expr) {
        let (mut root, mut field) = (expr, None);
        while let Kind::Field(base, _) = &root.kind {
            (root, field) = (without_derefs(base), Some(root));
        }
        match (&root.kind, field) {
            (Kind::Variable(variable), _) if self.body.variables[variable.0].depth >= self.depth => {}
            (Kind::Variable(_), None) => self.visit(root, Role::Value),
            (Kind::Variable(_), Some(field)) => {
                self.visit(root, Role::Parts);
                self.visit(root, Role::Split(field.type_var, expr.type_var));
            }
            _ => root.children().into_iter().for_each(|child| self.visit_moved(child)),
        }
    }

    fn visit_child(&mut self, parent: &'e Expr, child: &'e Expr) {
        let patterns = patterns_matching(parent, child);
        if patterns.is_empty() {
            return self.visit(child, self.role(parent, child));
        }
        self.visit(child, matched(&patterns));
        if FieldPath::of(child).is_some() {
            for variable in patterns.iter().flat_map(|pattern| &pattern.bindings) {
                self.visit(child, Role::Bound(self.body.variables[variable.0].type_var));
            }
        }
    }

    fn role(&self, parent: &Expr, child: &Expr) -> Role {
        let is = |expr: &Expr| std::ptr::eq(expr, child);
        match &parent.kind {
            Kind::Borrow { .. } => Role::Borrowed,
            Kind::Assign(place, _) if is(place) => Role::Borrowed,
            Kind::Binary(place, op, _) if is(place) && matches!(classify(*op), Operator::Update(_)) => Role::Borrowed,
            Kind::Binary(
                _,
                BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_),
                _,
            ) => Role::Viewed,
            Kind::Index(base, _) | Kind::Subslice(base, _) if is(base) => Role::Entered,
            Kind::Call(call) if is(&call.arguments[0]) => match (&call.callee, &child.kind) {
                (Callee::Method(..), _) => Role::Receiver(call.type_var),
                // The call may consume it, and cannot change it.
                (Callee::Value, Kind::Variable(called)) if !self.body.variables[called.0].changes => Role::Value,
                (Callee::Value, _) => Role::Entered,
                (Callee::Path(_), _) => Role::Argument(call.type_var, 0),
            },
            Kind::Call(call) if !matches!(call.callee, Callee::Value) => Role::Argument(
                call.type_var,
                call.arguments.iter().position(is).expect("a call's children are its arguments"),
            ),
            Kind::Construct(construct) if construct.rest.as_ref().is_some_and(is) => Role::Rest,
            _ => Role::Value,
        }
    }
}

/// The patterns of `parent` that `child` is matched against.
fn patterns_matching<'e>(parent: &'e Expr, child: &Expr) -> Vec<&'e Pattern> {
    let is = |expr: &Expr| std::ptr::eq(expr, child);
    match &parent.kind {
        Kind::Let(pattern, _) => vec![pattern],
        Kind::Match(scrutinee, arms) if is(scrutinee) => arms.iter().map(|arm| &arm.pattern).collect(),
        Kind::Block(_, block) => Vec::from_iter(block.statements.iter().find_map(|statement| match statement {
            Statement::Let { pattern, value: Some(value), .. } if is(value) => Some(pattern),
            _ => None,
        })),
        _ => Vec::new(),
    }
}

fn matched(patterns: &[&Pattern]) -> Role {
    let any = |test: fn(&Pattern) -> bool| patterns.iter().copied().any(test);
    if any(|pattern| pattern.borrows && matches!(pattern.shape, Shape::Bind(..))) {
        Role::Borrowed
    } else if any(|pattern| pattern.name().is_some()) {
        Role::Value
    } else if any(|pattern| pattern.borrows) {
        Role::Viewed
    } else {
        Role::Parts
    }
}

//! Walks over the tree, for the analyses of `lower`.

use super::tree::{Expr, Header, Kind, Printed, Range, Statement};

impl Range {
    pub fn ends(&self) -> impl Iterator<Item = &Expr> {
        self.start.iter().chain(&self.end).map(Box::as_ref)
    }
}

impl Expr {
    /// The expressions directly inside, but for those in patterns.
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Literal(_) | Kind::Variable(_) | Kind::Constant(_) | Kind::FunctionValue(_) => Vec::new(),
            Kind::Continue(..) | Kind::Panic(_) | Kind::Barrier | Kind::Local(..) => Vec::new(),
            Kind::Borrow { place: inner, .. } | Kind::Unary { operand: inner, .. } | Kind::Deref(inner) => vec![inner],
            Kind::Field(inner, _) | Kind::Cast(inner, _) | Kind::Repeat(inner, _) | Kind::Let(_, inner) => vec![inner],
            Kind::Index(left, right) | Kind::Binary(left, _, right) | Kind::Assign(left, right) => vec![left, right],
            Kind::Subslice(base, range) => [&**base].into_iter().chain(range.ends()).collect(),
            Kind::Call(call) => call.arguments.iter().collect(),
            Kind::Closure(closure) => vec![&closure.function.body],
            Kind::Construct(construct) => {
                construct.fields.iter().map(|(_, value)| value).chain(&construct.rest).collect()
            }
            Kind::Tuple(parts) | Kind::Array(parts) => parts.iter().collect(),
            Kind::Block(_, block) => {
                block.statements.iter().flat_map(Statement::exprs).chain(block.tail.as_deref()).collect()
            }
            Kind::If { condition, then, otherwise } => {
                [condition, then].into_iter().chain(otherwise).map(Box::as_ref).collect()
            }
            Kind::Match(scrutinee, arms) => [&**scrutinee]
                .into_iter()
                .chain(arms.iter().flat_map(|arm| arm.guard.iter().chain([&arm.body])))
                .collect(),
            Kind::Loop(repeat) => match &repeat.header {
                Header::Forever => vec![&repeat.body],
                Header::While(condition) => vec![condition, &repeat.body],
                Header::Count(_, range) => range.ends().chain([&repeat.body]).collect(),
            },
            Kind::Break(_, _, value) | Kind::Return(value) => value.as_deref().into_iter().collect(),
            Kind::Print(parts) => parts
                .iter()
                .filter_map(|part| if let Printed::Value { value, .. } = part { Some(value) } else { None })
                .collect(),
        }
    }

    /// Itself and all inside it, outermost first.
    pub fn walk<'e>(&'e self, visit: &mut impl FnMut(&'e Self)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    pub fn holds_barrier(&self) -> bool {
        self.any(&|expr| {
            matches!(&expr.kind, Kind::Barrier | Kind::Local(..))
                || matches!(&expr.kind, Kind::Call(call) if call.collective)
        })
    }
}

impl Statement {
    fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Let { value, otherwise, .. } => value.iter().chain(otherwise.as_deref()).collect(),
            Self::Expr(expr) => vec![expr],
        }
    }
}

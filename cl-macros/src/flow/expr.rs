//! The value of each kind of expression.

use syn::BinOp;

use super::Tracer;
use super::control::Exit;
use super::graph::{Id, Node, Part, SAME};
use crate::c_name;
use crate::syntax::tree::{Block, Construct, Expr, Kind, Literal, Number, Pattern, Statement};
use crate::syntax::{Operator, classify, last_name};

impl<'a> Tracer<'a> {
    pub(super) fn optional(&mut self, expr: Option<&'a Expr>) -> Id {
        expr.map_or(SAME, |expr| self.value(expr))
    }

    fn values(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Id> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn value(&mut self, expr: &'a Expr) -> Id {
        match &expr.kind {
            Kind::Literal(Literal { value, tokens }) => self.graph.intern(match *value {
                Number::Integer(number) => Node::Number(number as i128),
                _ => Node::Symbol(tokens.to_string()),
            }),
            Kind::Constant(constant) => {
                self.graph.intern(Node::Symbol(self.body.constants[constant.0].value.to_string()))
            }
            Kind::Borrow { mutable: true, place } => {
                let (value, place) = self.locate(place);
                self.forget(place);
                value
            }
            Kind::Variable(_) | Kind::Borrow { .. } | Kind::Deref(_) => self.locate(expr).0,
            Kind::Field(..) | Kind::Index(..) | Kind::Subslice(..) => self.locate(expr).0,
            Kind::Cast(operand, _) => self.value(operand),
            Kind::Binary(left, op, right) => self.binary(left, *op, right),
            Kind::Assign(place, value) => {
                let (value, (_, place)) = (self.value(value), self.locate(place));
                self.assign(place.as_ref(), value);
                SAME
            }
            Kind::Call(call) => self.call(call, expr.first),
            Kind::FunctionValue(_) | Kind::Closure(_) => self.apply(expr, &[]),
            Kind::Construct(construct) => self.construct(construct),
            Kind::Tuple(parts) => {
                let parts = self.values(parts);
                self.graph.tuple(parts)
            }
            Kind::Array(elements) => {
                let elements = self.values(elements).into_iter().enumerate();
                self.graph.with(SAME, elements.map(|(at, element)| (Part::at(at), element)))
            }
            Kind::Repeat(element, _) => {
                let element = self.value(element);
                self.graph.sequence(SAME, element)
            }
            Kind::Block(None, block) => self.block(block),
            Kind::Block(Some((target, _)), block) => self.scope(Exit::Break(*target), |tracer| tracer.block(block)),
            Kind::If { condition, then, otherwise } => {
                let test = self.value(condition);
                self.branch(test, condition.first, Some(then), otherwise.as_deref())
            }
            Kind::Let(pattern, value) => {
                let value = self.value(value);
                self.bind(&pattern.shape, value)
            }
            Kind::Match(scrutinee, arms) => self.arms(scrutinee, arms),
            Kind::Loop(repeat) => self.repeat(repeat, expr.first),
            Kind::Break(target, _, value) => self.leave(Exit::Break(*target), value.as_deref()),
            Kind::Continue(target, _) => self.leave(Exit::Continue(*target), None),
            Kind::Return(value) => self.leave(Exit::Return, value.as_deref()),
            // A fault is no way to miss a barrier.
            Kind::Panic(_) => {
                self.state.is_reached = false;
                SAME
            }
            Kind::Barrier | Kind::Local(..) => {
                self.barrier(expr.first);
                SAME
            }
            _ => {
                let operands = self.values(expr.children());
                self.graph.computed(operands)
            }
        }
    }

    fn leave(&mut self, exit: Exit, value: Option<&'a Expr>) -> Id {
        let value = self.optional(value);
        self.jump(exit, value);
        SAME
    }

    fn binary(&mut self, left: &'a Expr, op: BinOp, right: &'a Expr) -> Id {
        let (a, place) = self.locate(left);
        if let Operator::Logic(_) = classify(op) {
            let b = self.branch(a, left.first, Some(right), None);
            return self.graph.computed([a, b]);
        }
        let (b, graph) = (self.value(right), &mut self.graph);
        let value = match op {
            BinOp::Add(_) | BinOp::AddAssign(_) => graph.sum(a, 1, b),
            BinOp::Sub(_) | BinOp::SubAssign(_) => graph.sum(a, -1, b),
            BinOp::Mul(_) | BinOp::MulAssign(_) => graph.product(a, b),
            BinOp::Div(_) | BinOp::DivAssign(_) => graph.quotient(a, b),
            BinOp::Rem(_) => {
                let quotient = graph.quotient(a, b);
                let whole = graph.product(quotient, b);
                graph.sum(a, -1, whole)
            }
            BinOp::Shr(_) if let Node::Number(bits @ 0..32) = graph.nodes[b] => {
                let divisor = graph.intern(Node::Number(1 << bits));
                graph.quotient(a, divisor)
            }
            BinOp::Shr(_) => graph.quotient(a, b),
            // `id & !(N - 1)` rounds down.
            BinOp::BitAnd(_) if matches!(right.kind, Kind::Unary { negate: false, .. }) => graph.quotient(a, b),
            _ => graph.computed([a, b]),
        };
        if let Operator::Update(_) = classify(op) {
            self.assign(place.as_ref(), value);
            return SAME;
        }
        value
    }

    fn construct(&mut self, construct: &'a Construct) -> Id {
        let values = self.values(construct.fields.iter().map(|(_, value)| value));
        let whole = match (last_name(&construct.path).to_string().as_str(), &values[..]) {
            ("Some", &[content]) => return self.graph.option(SAME, content),
            ("Range" | "RangeInclusive", &[start, end, ..]) => {
                let len = self.graph.sum(end, -1, start);
                self.graph.sequence(len, start)
            }
            ("RangeFrom", &[start]) => self.graph.sequence(SAME, start),
            _ => self.optional(construct.rest.as_ref()),
        };
        let names = construct.fields.iter().map(|(member, _)| Part::named(&c_name::field(member)));
        self.graph.with(whole, names.zip(values))
    }

    fn block(&mut self, block: &'a Block) -> Id {
        self.items.push(&block.items);
        for statement in &block.statements {
            match statement {
                Statement::Expr(expr) => _ = self.value(expr),
                Statement::Let { pattern, value, otherwise, .. } => {
                    self.local(pattern, value.as_ref(), otherwise.as_deref())
                }
            }
        }
        let value = self.optional(block.tail.as_deref());
        self.items.pop();
        value
    }

    fn local(&mut self, pattern: &Pattern, value: Option<&'a Expr>, otherwise: Option<&'a Expr>) {
        let Some(expr) = value else {
            self.bind(&pattern.shape, SAME);
            return;
        };
        match (pattern.name(), &expr.kind) {
            (Some(name), Kind::Borrow { mutable: true, place }) if !self.body.variables[name.0].changes => {
                let (value, place) = self.locate(place);
                self.declare(name, value);
                self.variables[name.0].points_at = place;
                self.variables[name.0].is_shared = expr.any(&|part| matches!(part.kind, Kind::Local(..)));
            }
            (Some(name), Kind::Closure(closure)) => {
                let before = self.state.clone();
                let value = self.value(expr);
                self.state = before;
                self.declare(name, value);
                self.variables[name.0].closure = Some(closure);
            }
            (Some(name), kind) => {
                let value = self.value(expr);
                self.declare(name, value);
                self.variables[name.0].is_shared = matches!(kind, Kind::Local(..));
            }
            (None, _) => {
                let value = self.value(expr);
                let test = self.bind(&pattern.shape, value);
                if otherwise.is_some() {
                    self.branch(test, expr.first, otherwise, None);
                }
            }
        }
    }
}

//! Expressions.

use super::place::Reference;
use super::{Binding, Frame, Leaves, Translator};
use crate::compiler::ir::{Early, Expr, Kind, Layout, Operator, Type};
use crate::compiler::opt::ssa::{Access, Label, Op, Ty, Value, alignment};
use crate::compiler::opt::{Result, Unsupported};

impl Translator<'_> {
    pub(super) fn value(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Leaves> {
        self.read(frame, frame.function.place(expr, 0))
    }

    /// An index or a bound.
    pub(super) fn number(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        Ok(self.convert(frame, expr, Type::USIZE)?[0])
    }

    /// The value as a `to`, after the borrow, dereferences or coercion that rustc would insert.
    pub(super) fn convert(&mut self, frame: &mut Frame, expr: &Expr, to: &'static Type) -> Result<Leaves> {
        let f = frame.function;
        let from = f.type_of(expr);
        if from.id == to.id {
            return self.value(frame, expr);
        }
        if let Kind::Never = from.kind {
            self.value(frame, expr)?;
            return Ok(self.undefined(to));
        }
        if let Some(derefs) = from.derefs_to(to.referent()) {
            return match to.kind {
                Kind::Reference { mutable, .. } => Ok(self.reference(frame, f.place(expr, derefs), mutable)?.leaves()),
                _ => self.read(frame, f.place(expr, derefs)),
            };
        }
        if from.depth() < to.depth() {
            let mutable = matches!(to.kind, Kind::Reference { mutable: true, .. });
            return Ok(self.reference(frame, f.place(expr, 0), mutable)?.leaves());
        }
        let place = f.place(expr, from.depth() - to.depth());
        let (found, mut leaves) = (f.place_type(place), self.read(frame, place)?);
        match (found.kind, Ty::of(to)) {
            (Kind::Reference { target: &Type { kind: Kind::Array(_, len), .. }, .. }, _) => leaves[2] = self.usize(len),
            // A shift's amount keeps its low bits, and stays too large if it was.
            (Kind::Scalar { .. }, Some(ty)) if found.is_wide() => {
                let (zero, top) = (self.usize(0), self.new.constant(Ty::U64, 1 << 63));
                let is_small = self.new.equal(leaves[1], zero);
                let excess = self.new.select(is_small, zero, top);
                let amount = self.new.binary(Op::Or, leaves[0], excess);
                leaves = vec![self.new.cast(ty, amount)];
            }
            (Kind::Scalar { .. } | Kind::Enum { .. }, Some(ty)) => leaves = vec![self.new.cast(ty, leaves[0])],
            _ if leaves.len() != self.new.kernel.shapes.leaves(to).len() => {
                return Err(Unsupported("an unknown coercion"));
            }
            _ => {}
        }
        Ok(leaves)
    }

    pub(super) fn take_copy(&mut self, frame: &mut Frame, early: &Early) -> Result<()> {
        let Some(ty) = frame.function.copy_type(early) else { return Ok(()) };
        let leaves = self.convert(frame, &early.operand, ty)?;
        let Some(Binding::Memory(copy)) = frame.variables.get(early.name) else {
            return Err(Unsupported("a copy is taken before it is declared"));
        };
        self.store(*copy, ty, &leaves);
        Ok(())
    }

    /// An expression that is no place.
    pub(super) fn computed(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Leaves> {
        let f = frame.function;
        let single = match *expr {
            Expr::Constant(index) => {
                let constant = &f.parts.constants[index as usize];
                return Ok(self.constant(constant.memory(), constant.name));
            }
            Expr::As(inner, slot) => return self.convert(frame, inner, f.ty(slot)),
            Expr::Like(inner, model) => return self.convert(frame, inner, f.type_of(model)),
            Expr::Integer(_, slot) | Expr::Float(_, slot) => return self.literal_as(frame, expr, f.ty(slot)),
            Expr::Zero(slot) => return Ok(self.zero(f.ty(slot))),
            Expr::Call(callee, arguments, line) => return self.call(frame, f.callee(callee), None, arguments, line),
            Expr::CallValue(closure, arguments, line) => {
                let (callee, takes_environment) = f.closure_of(closure);
                let captures = takes_environment.then(|| self.reference(frame, f.peeled(closure), true)).transpose()?;
                return self.call(frame, callee, captures, arguments, line);
            }
            Expr::Construct(slot, variant, fields) => return self.construct(frame, f.ty(slot), variant, fields),
            Expr::Array(slot, elements) => return self.array(frame, f.ty(slot), elements),
            Expr::Bool(holds) => self.new.boolean(holds),
            Expr::Usize(number) => self.usize(number),
            Expr::Len(base, less) => {
                let len = match f.place_type(f.sequence(base)).fixed_len() {
                    Some(len) => self.usize(len),
                    None => self.reference(frame, f.sequence(base), false)?.len,
                };
                self.new.plus(len, -(less as i128))
            }
            Expr::Not(condition) => {
                let holds = self.condition(frame, condition)?;
                self.new.not(holds)
            }
            Expr::Logic(left, operator, right) => {
                let (left, decisive) = (self.condition(frame, left)?, operator == Operator::Or);
                let (done, early) = (self.new.open_block(), self.new.boolean(decisive));
                let is_decided = self.new.equal(left, early);
                self.new.jump_if(is_decided, done, &[early]);
                let late = if self.new.has_ended() { early } else { self.condition(frame, right)? };
                self.new.jump(done, &[late]);
                self.new.close_block().map_or(early, |results| results[0])
            }
            Expr::IsVariant(place, variant) => {
                let ty = f.type_of(place).peeled();
                let Kind::Enum { tag, .. } = ty.kind else { return Ok(vec![self.new.boolean(true)]) };
                let wanted = self.literal(tag, ty.variant(variant).discriminant as u128)[0];
                let Reference { at, .. } = self.reference(frame, f.peeled(place), false)?;
                let at = self.new.inside(at, 0, alignment(ty), tag.size);
                let found = self.new.load(self.new.ty(wanted), at, Access::PLAIN);
                self.new.equal(found, wanted)
            }
            Expr::Test(place, operator, bound) => self.test(frame, place, operator, bound)?,
            _ => unreachable!("a place"),
        };
        Ok(vec![single])
    }

    pub(super) fn condition(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        Ok(self.convert(frame, expr, Type::BOOL)?[0])
    }

    /// Jumps to `target` if the condition is `wanted`. Each side of `&&` is a branch, so that its facts are plain to see.
    pub(super) fn jump_if(&mut self, frame: &mut Frame, condition: &Expr, wanted: bool, target: Label) -> Result<()> {
        match *condition {
            Expr::Not(inner) => self.jump_if(frame, inner, !wanted, target)?,
            Expr::Logic(left, operator, right) if wanted == (operator == Operator::Or) => {
                self.jump_if(frame, left, wanted, target)?;
                self.jump_if(frame, right, wanted, target)?;
            }
            Expr::Logic(left, _, right) => {
                let skip = self.new.open_block();
                self.jump_if(frame, left, !wanted, skip)?;
                self.jump_if(frame, right, wanted, target)?;
                self.new.jump(skip, &[]);
                self.new.close_block();
            }
            _ => {
                let holds = self.condition(frame, condition)?;
                let taken = if wanted { holds } else { self.new.not(holds) };
                self.new.jump_if(taken, target, &[]);
            }
        }
        Ok(())
    }

    fn test(&mut self, frame: &mut Frame, place: &Expr, operator: Operator, bound: &Expr) -> Result<Value> {
        let ty = frame.function.type_of(place).peeled();
        let (left, right) = (self.read(frame, frame.function.peeled(place))?, self.literal_as(frame, bound, ty)?);
        let low = self.operator(operator, Ty::BOOL, &[left[0], right[0]]);
        if !ty.is_wide() {
            return Ok(low);
        }
        let is_signed = matches!(ty.class(), Some(crate::compiler::ir::Class::Signed));
        let words =
            [left[1], right[1]].map(|word| self.new.cast(if is_signed { Ty::U64.signed() } else { Ty::U64 }, word));
        let (is_tied, high) = (self.new.equal(words[0], words[1]), self.operator(operator, Ty::BOOL, &words));
        Ok(self.new.select(is_tied, low, high))
    }

    /// An operator that C has, whose result is a `ty`.
    pub(super) fn operator(&mut self, operator: Operator, ty: Ty, operands: &[Value]) -> Value {
        let op = match operator {
            Operator::Gt => return self.new.less(operands[1], operands[0]),
            Operator::Ge => return self.new.at_most(operands[1], operands[0]),
            Operator::Ne => {
                let is_equal = self.new.equal(operands[0], operands[1]);
                return self.new.not(is_equal);
            }
            Operator::Add => Op::Add,
            Operator::Sub => Op::Sub,
            Operator::Mul => Op::Mul,
            Operator::Div => Op::Div,
            Operator::And => Op::And,
            Operator::Or => Op::Or,
            Operator::Xor => Op::Xor,
            Operator::Eq => Op::Eq,
            Operator::Lt => Op::Lt,
            Operator::Le => Op::Le,
            Operator::Neg => Op::Neg,
            Operator::Not => Op::Not,
            Operator::Cast => Op::Cast,
        };
        self.new.pure(op, ty, operands)
    }

    fn literal_as(&mut self, frame: &mut Frame, expr: &Expr, ty: &'static Type) -> Result<Leaves> {
        let bits = match *expr {
            Expr::Integer(bits, _) => Some(bits),
            // From the digits as written, since going through `f64` could round twice.
            Expr::Float(digits, _) if ty.size == 4 => digits.parse().ok().map(|value| f32::to_bits(value).into()),
            Expr::Float(digits, _) => digits.parse().ok().map(|value| f64::to_bits(value).into()),
            _ => return self.read(frame, frame.function.peeled(expr)),
        };
        Ok(self.literal(ty, bits.ok_or(Unsupported("a float's digits do not parse"))?))
    }

    pub(super) fn literal(&mut self, ty: &'static Type, bits: u128) -> Leaves {
        let leaves = self.new.kernel.shapes.leaves(ty);
        leaves.iter().map(|leaf| self.new.integer(leaf.ty, (bits >> (8 * leaf.byte)) as i128)).collect()
    }

    fn construct(
        &mut self,
        frame: &mut Frame,
        ty: &'static Type,
        variant: &str,
        given: &[(&str, Expr)],
    ) -> Result<Leaves> {
        let mut values = Vec::with_capacity(given.len());
        for (name, expr) in given {
            values.push((*name, self.convert(frame, expr, ty.field(variant, name).ty)?));
        }
        let (mut leaves, variant) = match ty.kind {
            Kind::Enum { tag, .. } => (self.literal(tag, ty.variant(variant).discriminant as u128), variant),
            _ => (Vec::new(), ""),
        };
        for (owner, field, _) in Layout::fields(ty) {
            leaves.extend(match values.iter_mut().find(|(name, _)| *name == field.name) {
                _ if owner != variant => self.undefined(field.ty),
                Some((_, value)) => std::mem::take(value),
                None => self.zero(field.ty),
            });
        }
        Ok(leaves)
    }

    fn array(&mut self, frame: &mut Frame, ty: &'static Type, elements: &[Expr]) -> Result<Leaves> {
        let values = elements.iter().map(|element| self.convert(frame, element, ty.element()));
        let values = values.collect::<Result<Vec<_>>>()?;
        if self.new.kernel.shapes.leaves(ty).iter().all(|leaf| leaf.large_array.is_none()) {
            return Ok(values.concat());
        }
        let array = self.variable("", ty);
        for (index, value) in values.iter().enumerate() {
            let index = self.usize(index);
            self.store_element(array, ty, index, value);
        }
        Ok(vec![array.at.base])
    }

    pub(super) fn store_element(&mut self, array: Reference, ty: &'static Type, index: Value, value: &[Value]) {
        let at = self.element(array.at, ty, index);
        self.store(Reference { at, ..array }, ty.element(), value);
    }
}

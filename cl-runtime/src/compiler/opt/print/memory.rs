//! Loads, stores and atomic operations.

use rustc_hash::FxHashSet;

use super::Printer;
use super::expression::{Expression, Level, c_type};
use super::inlining::element_access;
use crate::compiler::emit::support;
use crate::compiler::ir::AtomicOp;
use crate::compiler::opt::Driver;
use crate::compiler::opt::ssa::{
    Access, Arithmetic, Base, Def, Instruction, Kernel, Kind, Object, Op, Origin, Space, Ty, Value, size, visit,
};

pub fn qualifier(space: Space) -> &'static str {
    match space {
        Space::Private => "",
        Space::Global => "__global ",
        Space::Local => "__local ",
        Space::Constant => "__constant ",
    }
}

/// C's `bool` has no fixed size.
pub fn stored_type(ty: Ty) -> String {
    if ty == Ty::BOOL { "uchar".to_owned() } else { c_type(ty) }
}

/// Zero, since a grid has less than 2^63 work-items, but to a compiler it may differ between them.
pub const VARYING_ZERO: &str = "(get_local_id(0) & cl_launch.x >> 63)";

/// From this size on, local memory is zeroed 16 bytes at a time.
const LARGE_LOCAL_BYTES: usize = 4096;

/// The counters of the loops without a hint that go from a constant to a constant.
pub fn short_counters(kernel: &Kernel) -> FxHashSet<Value> {
    let (code, mut counters) = (&kernel.code, FxHashSet::<Value>::default());
    let tests = code.defs.iter().filter(|def| def.op == Op::Lt && code.bits(def.operands[1]).is_some());
    let tested = FxHashSet::from_iter(tests.map(|def| def.operands[0]));
    visit(&code.body, &mut |repeat| {
        let parameters =
            repeat.results.iter().zip(&repeat.operands).filter(|_| matches!(repeat.kind, Kind::Loop(_, None)));
        counters.extend(
            parameters.filter(|(own, first)| tested.contains(own) && code.bits(**first).is_some()).map(|(own, _)| own),
        );
    });
    counters
}

impl Printer<'_, '_> {
    /// The type of the numbers, if C declares the object as an array of them or a pointer to them.
    pub(super) fn flat_type(&self, object: &Object) -> Option<Ty> {
        match object.origin {
            Origin::Variable | Origin::Static | Origin::Local(_) => self.kernel.shapes.uniform_lane(object.ty),
            Origin::Buffer { .. } | Origin::Table { .. } => Ty::of(object.ty).filter(|ty| ty.lanes == 1),
            Origin::Argument(_) => None,
        }
    }

    pub(super) fn base(&self, value: Value) -> (Base, Object) {
        let base = self.kernel.code.base(value).expect("`dispatch` has made every base a constant");
        (base, self.kernel.objects[base.object()])
    }

    /// A pointer to the object's start, of its own type.
    pub(super) fn start_of(&self, base: Base) -> Expression {
        let (object, name) = (&self.kernel.objects[base.object()], &self.names.objects[&base.object()]);
        // A buffer's pointer has had it added where it is declared.
        if self.target.driver == Driver::Llvmpipe && matches!(object.space(), Space::Local | Space::Constant) {
            return Expression::primary(format!("({name} + {VARYING_ZERO})"));
        }
        let is_value = object.space() == Space::Private && self.flat_type(object).is_none();
        if is_value { Expression::new(Level::Unary, format!("&{name}")) } else { Expression::primary(name) }
    }

    fn pointer_type(object: &Object, ty: Ty) -> String {
        format!("{}{}*", qualifier(object.space()), stored_type(ty))
    }

    /// A pointer to the object's lanes, the access's offset, and how many lanes its base lies into the object.
    fn lanes(&mut self, access: &Instruction, lane: Ty) -> (Expression, Expression, Option<Expression>) {
        let ((base, object), offset) = (self.base(access.operands[0]), access.operands[1]);
        let start = self.start_of(base);
        let pointer =
            if self.flat_type(&object) == Some(lane) { start } else { start.cast(&Self::pointer_type(&object, lane)) };
        let number = |number: u64| Expression::primary(number.min(i64::MAX as u64).to_string());
        match (self.kernel.code.number(offset), (base.byte() / lane.size()) as u64) {
            (Some(offset), field) => (pointer, number((offset as u64).wrapping_add(field)), None),
            (None, field) => {
                let (root, addend) = self.steps_back(offset).unwrap_or((offset, 0));
                let constant = Some(addend + i128::from(field)).filter(|constant| *constant != 0);
                let constant = constant.map(|constant| Expression::new(Level::Unary, constant.to_string()));
                match self.steps_through(root).filter(|_| self.is_scalar(access)) {
                    Some((start, counter)) => {
                        (pointer.infix("+", &self.expression(start)), self.expression(counter), constant)
                    }
                    None => (pointer, self.expression(root), constant),
                }
            }
        }
    }

    fn is_scalar(&self, access: &Instruction) -> bool {
        self.kernel.code.accessed(access).is_some_and(|ty| ty.lanes == 1)
    }

    /// An offset as a value and the counter of a loop with a constant end. A GPU gets the two apart, since the counter
    /// is a constant too once the driver has unrolled the loop.
    fn steps_through(&self, offset: Value) -> Option<(Value, Value)> {
        let Def { op, operands: [a, b, _], .. } = self.kernel.code[offset];
        let is_exact = op == Op::Exact(Arithmetic::Add) && self.inlining.is_inline(offset);
        let pairs = [(a, b), (b, a)].into_iter().filter(|_| is_exact && !self.target.is_cpu);
        pairs.into_iter().find(|(_, counter)| self.short_counters.contains(counter))
    }

    /// An offset as a value and a negative constant. `widen_accesses` says why a GPU gets the two apart; a positive one
    /// is in the base already.
    fn steps_back(&self, offset: Value) -> Option<(Value, i128)> {
        let is_exact = self.kernel.code[offset].op == Op::Exact(Arithmetic::Add) && self.inlining.is_inline(offset);
        Some(self.kernel.code.with_addend(offset)).filter(|(_, addend)| is_exact && *addend < 0 && !self.target.is_cpu)
    }

    /// A pointer to the first lane that is accessed.
    fn first_lane(&mut self, access: &Instruction, ty: Ty) -> Expression {
        let (pointer, offset, field) = self.lanes(access, ty.lane());
        field.iter().fold(pointer.infix("+", &offset), |pointer, field| pointer.infix("+", field))
    }

    /// What an aligned access reads or writes.
    fn place(&mut self, access: &Instruction, ty: Ty) -> Expression {
        let (base, object) = self.base(access.operands[0]);
        if let Some((index, path)) = element_access(self.kernel, access)
            && (index != access.operands[1] || self.steps_back(index).is_none() && self.steps_through(index).is_none())
        {
            let index = self
                .kernel
                .code
                .bits(index)
                .map_or_else(|| self.expression(index).to_string(), |index| index.to_string());
            return Expression::primary(format!("{}[{index}]{path}", self.start_of(base)));
        }
        if ty.lanes > 1 {
            let moved = Self::pointer_type(&object, if moves_as_words(&object, ty) { WORDS } else { ty });
            return Expression::new(Level::Unary, format!("*{}", self.first_lane(access, ty).cast(&moved)));
        }
        let (pointer, index) = match self.lanes(access, ty) {
            (pointer, offset, Some(field)) => (pointer.infix("+", &offset), field),
            (pointer, offset, None) => (pointer, offset),
        };
        Expression::primary(format!("{}[{index}]", pointer.within(Level::Primary)))
    }

    /// A GPU moves a vector in one instruction only if it is aligned. `None` where a test for that would gain nothing.
    fn alignment_test(&mut self, access: &Instruction, ty: Ty) -> Option<Expression> {
        let (object, (_, offset, field)) = (self.base(access.operands[0]).1, self.lanes(access, ty.lane()));
        let index = field.map_or(offset.clone(), |field| offset.infix("+", &field));
        let number = |number: usize| Expression::primary(number.to_string());
        let index = match (object.origin, self.target.starts) {
            _ if self.target.is_cpu || matches!(object.space(), Space::Private | Space::Constant) => return None,
            (Origin::Buffer { parameter, .. }, Some(multiple)) if multiple < ty.size() => {
                Expression::primary(&self.names.parameters[parameter].start)
                    .infix("/", &number(ty.bytes.into()))
                    .infix("+", &index)
            }
            _ => index,
        };
        Some(index.infix("&", &number(usize::from(ty.lanes) - 1)).infix("==", &number(0)))
    }

    fn as_words(&mut self, words: Expression) -> Expression {
        Expression::call(self.support(support::WORDS), &[words])
    }

    fn goes_by_words(&self, access: &Instruction, ty: Ty) -> bool {
        moves_as_words(&self.base(access.operands[0]).1, ty) && element_access(self.kernel, access).is_none()
    }

    pub(super) fn load(&mut self, load: &Instruction) -> Expression {
        let (Kind::Load(Access { is_aligned, is_guarded }), Some(ty)) = (&load.kind, self.kernel.code.accessed(load))
        else {
            unreachable!("a load")
        };
        let aligned = |this: &mut Self| match this.place(load, ty) {
            words if this.goes_by_words(load, ty) => {
                Expression::call(&format!("as_{}", c_type(ty)), &[this.as_words(words)])
            }
            place => place,
        };
        let value = if self.volatile.contains(&load.results[0]) {
            self.volatile_load(load, ty)
        } else if *is_aligned {
            aligned(self)
        } else {
            let anywhere =
                Expression::call(&format!("vload{}", ty.lanes), &[Expression::primary("0"), self.first_lane(load, ty)]);
            self.alignment_test(load, ty).map_or(anywhere.clone(), |test| test.choice(&aligned(self), &anywhere))
        };
        if !is_guarded {
            return value;
        }
        let guarded = self.faulted().choice(&self.zero(ty), &value);
        if ty.is_integer() && ty.bytes < 4 { guarded.cast(&c_type(ty)) } else { guarded }
    }

    fn volatile_load(&mut self, load: &Instruction, ty: Ty) -> Expression {
        let pointer = format!("volatile {}", Self::pointer_type(&self.base(load.operands[0]).1, ty.lane()));
        if ty.lanes == 1 {
            return Expression::new(Level::Unary, format!("*({pointer})&{}", self.place(load, ty)));
        }
        let first = self.first_lane(load, ty).cast(&pointer);
        let lanes = Vec::from_iter((0..ty.lanes).map(|lane| format!("({first})[{lane}]")));
        Expression::new(Level::Unary, format!("({})({})", c_type(ty), lanes.join(", ")))
    }

    pub(super) fn store(&mut self, store: &Instruction, Access { is_aligned, is_guarded }: Access) -> String {
        let (ty, value) = (self.kernel.code[store.operands[2]].ty, self.expression(store.operands[2]));
        let aligned = |this: &mut Self| match this.goes_by_words(store, ty) {
            true => format!(
                "{} = {};",
                this.place(store, ty),
                this.as_words(Expression::call("as_uint4", std::slice::from_ref(&value)))
            ),
            false => format!("{} = {value};", this.place(store, ty)),
        };
        let statement = if is_aligned {
            aligned(self)
        } else {
            let anywhere = format!("vstore{}({value}, 0, {});", ty.lanes, self.first_lane(store, ty));
            self.alignment_test(store, ty)
                .map_or(anywhere.clone(), |test| format!("if ({test}) {} else {anywhere}", aligned(self)))
        };
        if is_guarded { format!("if (!{}) {{ {statement} }}", self.faulted()) } else { statement }
    }

    pub(super) fn atomic(&mut self, atomic: &Instruction, op: AtomicOp) -> Expression {
        let (ty, space) = (self.kernel.code[atomic.results[0]].ty, self.base(atomic.operands[0]).1.space());
        let name = match op {
            AtomicOp::Add => "add",
            AtomicOp::Sub => "sub",
            AtomicOp::Min => "min",
            AtomicOp::Max => "max",
            AtomicOp::And => "and",
            AtomicOp::Or => "or",
            AtomicOp::Xor => "xor",
            AtomicOp::Swap => "xchg",
            AtomicOp::CompareExchange => "cmpxchg",
        };
        let space = if space == Space::Local { "local" } else { "global" };
        let function = match (ty.is_float(), ty.bytes) {
            (true, bytes) => {
                let prefix = self.support(if bytes == 8 { support::F64_ATOMIC } else { support::F32_ATOMIC });
                format!("{prefix}_{name}_{space}_{}", c_type(ty))
            }
            (false, 8) if matches!(op, AtomicOp::Add | AtomicOp::Sub | AtomicOp::Swap | AtomicOp::CompareExchange) => {
                format!("{}_{name}", self.support(support::WIDE_ATOMIC))
            }
            (false, 8) => format!("{}_{name}", self.support(support::EXTENDED_ATOMIC)),
            (false, 4) => format!("atomic_{name}"),
            (false, _) => format!("{}_{space}", self.support(support::NARROW_EXCHANGE)),
        };
        let mut arguments = vec![Expression::new(Level::Unary, format!("&{}", self.place(atomic, ty)))];
        arguments.extend((ty.bytes < 4).then(|| Expression::primary(ty.bytes.to_string())));
        arguments.extend(self.expressions(&atomic.operands[2..]));
        let call = Expression::call(&function, &arguments);
        let call = if ty.bytes < 4 { call.cast(&c_type(ty)) } else { call };
        if !self.kernel.defers_faults {
            return call;
        }
        // After a fault a compare-exchange seems to succeed, so that a loop around it ends.
        let skipped = if op == AtomicOp::CompareExchange { self.expression(atomic.operands[2]) } else { self.zero(ty) };
        self.faulted().choice(&skipped, &call)
    }

    pub(super) fn clear(&mut self, clear: &Instruction) -> String {
        let (base, object) = self.base(clear.operands[0]);
        // A compiler may move a load past a store of another scalar type. A vector counts as every type.
        let (unit, bytes) = match self.flat_type(&object) {
            _ if size(object.ty) >= LARGE_LOCAL_BYTES => ("uint4".to_owned(), 16),
            Some(lane) if lane.bytes >= 4 => (c_type(lane), lane.size()),
            _ => ("uchar4".to_owned(), 4),
        };
        format!(
            "{}({unit}, {}, {})",
            self.support(support::CLEAR),
            self.start_of(base),
            size(object.ty).div_ceil(bytes)
        )
    }
}

const WORDS: Ty = Ty { lanes: 4, ..Ty::U32 };

/// NVIDIA's compiler splits an access of 16 bytes in more than four lanes.
fn moves_as_words(object: &Object, ty: Ty) -> bool {
    object.space() == Space::Global && ty.lanes > WORDS.lanes && ty.size() == WORDS.size()
}

//! The functions at the bottom of the library, as operations.

use super::place::Reference;
use super::{Leaves, Translator};
use crate::compiler::ir::{self, Class, Function, Id, Intrinsic, Type};
use crate::compiler::opt::ssa::{Access, Arithmetic, Base, Fault, Input, Kind, Op, Site, Ty, Value, alignment, size};
use crate::compiler::opt::{Result, Unsupported};

impl Translator<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        callee: &'static Function,
        arguments: Vec<Leaves>,
        site: Site,
    ) -> Result<Leaves> {
        let (result, values) = (callee.result(), arguments.concat());
        let lanes = Access { is_aligned: false, ..Access::PLAIN };
        let single = match intrinsic {
            Intrinsic::Zero => return Ok(self.zero(result)),
            Intrinsic::ChecksOverflow => self.new.boolean(site.function.template().checks_overflow),
            Intrinsic::Id(id) => self.id(id, values[0]),
            Intrinsic::Len => values[2],
            Intrinsic::Element | Intrinsic::Part | Intrinsic::LoadLanes | Intrinsic::StoreLanes => {
                let element = callee.parameter(0).deref(1);
                let element = if let Intrinsic::Element = intrinsic { result.deref(1) } else { element.element() };
                let at = self.new.indexed(Reference::of(&values).at, values[3], size(element) / alignment(element));
                match intrinsic {
                    Intrinsic::Element => return Ok(self.reference_to(at, element).leaves()),
                    Intrinsic::Part => return Ok(Reference { at, len: values[4] }.leaves()),
                    Intrinsic::LoadLanes => self.new.load(Ty::of(result).expect("a vector"), at, lanes),
                    _ => {
                        self.new.store(at, values[4], lanes);
                        return Ok(Vec::new());
                    }
                }
            }
            Intrinsic::Reinterpret => return self.reinterpret(Reference::of(&values), callee.parameter(0), result),
            Intrinsic::ReadBuffer => return self.read_buffer(values[0], result.buffer_element()),
            Intrinsic::IsPrivate => {
                let first_shared = self.new.constant(Ty::BASE, Base::FIRST_SHARED);
                self.new.less(values[0], first_shared)
            }
            Intrinsic::Atomic(op) => {
                let operands = [&values[..2], &values[3..]].concat();
                self.new.emit(Kind::Atomic(op), &operands, &[self.new.ty(values[3])])[0]
            }
            Intrinsic::Require(message) => {
                let [.., holds, first, second] = values[..] else { unreachable!("a condition and two numbers") };
                self.new.check(Fault { site, message }, holds, [first, second]);
                return Ok(arguments[0].clone());
            }
            Intrinsic::Cast if callee.parameter(0).is_wide() || result.is_wide() => {
                return self.wide_cast(callee, &arguments, site);
            }
            Intrinsic::LaggingBarrier | Intrinsic::Effectful | Intrinsic::Faulting | Intrinsic::Collective => {
                return self.call_in_c(intrinsic, callee, &arguments, site);
            }
            _ => match self.arithmetic(intrinsic, callee, &values) {
                Some(value) => value,
                None => return self.call_in_c(Intrinsic::Pure, callee, &arguments, site),
            },
        };
        Ok(vec![single])
    }

    /// `None` if it stays a call.
    fn arithmetic(&mut self, intrinsic: Intrinsic, callee: &'static Function, values: &[Value]) -> Option<Value> {
        let (from, ty) = (Ty::of(callee.parameter(0))?, Ty::of(callee.result())?);
        let op = match intrinsic {
            Intrinsic::Add => Op::Add,
            Intrinsic::Sub => Op::Sub,
            Intrinsic::Mul => Op::Mul,
            Intrinsic::Neg => Op::Neg,
            Intrinsic::And => Op::And,
            Intrinsic::Or => Op::Or,
            Intrinsic::Xor => Op::Xor,
            Intrinsic::Div => Op::Div,
            Intrinsic::Rem => Op::Rem,
            Intrinsic::AddOverflows => Op::Overflows(Arithmetic::Add),
            Intrinsic::SubOverflows => Op::Overflows(Arithmetic::Sub),
            Intrinsic::MulOverflows => Op::Overflows(Arithmetic::Mul),
            Intrinsic::Math(name) => Op::Math(name),
            Intrinsic::Test(name) => Op::Test(name),
            Intrinsic::CountBits(name) => Op::CountBits(name),
            Intrinsic::Splat => Op::Splat,
            Intrinsic::Transmute if from.size() == ty.size() && from != Ty::BOOL && ty != Ty::BOOL => Op::Transmute,
            Intrinsic::Shl | Intrinsic::Shr => {
                let amount = match self.new.kernel.code.bits(values[1]) {
                    Some(amount) => self.new.constant(ty, amount % u64::from(ty.width())),
                    None => self.new.cast(ty, values[1]),
                };
                return Some(self.new.binary(
                    if intrinsic == Intrinsic::Shl { Op::Shl } else { Op::Shr },
                    values[0],
                    amount,
                ));
            }
            _ => return None,
        };
        Some(self.new.pure(op, ty, values))
    }

    /// Between integers a cast only picks or fills words.
    fn wide_cast(&mut self, callee: &'static Function, arguments: &[Leaves], site: Site) -> Result<Leaves> {
        let (from, to, words) = (callee.parameter(0), callee.result(), &arguments[0]);
        if [from, to].iter().any(|ty| matches!(ty.class(), Some(Class::Float))) {
            return self.call_in_c(Intrinsic::Pure, callee, arguments, site);
        }
        Ok(match (Ty::of(from), Ty::of(to)) {
            (None, None) => words.clone(),
            (_, Some(ty)) => vec![self.new.cast(ty, words[0])],
            (Some(ty), None) => {
                let zero = self.new.zero(ty);
                let is_negative = self.new.less(words[0], zero);
                let (ones, zeros) = (self.new.integer(Ty::U64, -1), self.usize(0));
                vec![self.new.cast(Ty::U64, words[0]), self.new.select(is_negative, ones, zeros)]
            }
        })
    }

    /// A choice among the buffers of this element, which folds away once the number is a constant.
    fn read_buffer(&mut self, number: Value, element: &Type) -> Result<Leaves> {
        let buffers = self.read_buffers.iter().enumerate().filter(|(_, (own, _))| own.id == element.id);
        let mut buffers = Vec::from_iter(buffers.map(|(own, (_, buffer))| (own, buffer.leaves())));
        let (_, last) = buffers.pop().ok_or(Unsupported("a reader has no buffer"))?;
        Ok(buffers.into_iter().fold(last, |others, (own, leaves)| {
            let own = self.usize(own);
            let is_wanted = self.new.equal(number, own);
            leaves.into_iter().zip(others).map(|(own, other)| self.new.select(is_wanted, own, other)).collect()
        }))
    }

    fn id(&mut self, id: Id, dimension: Value) -> Value {
        let is_size = matches!(id, Id::GridSize | Id::GroupSize | Id::GroupCount);
        let past_the_last = self.usize(is_size.into());
        (0..3u8).rev().fold(past_the_last, |others, along| {
            let number = self.usize(along.into());
            let is_wanted = self.new.equal(dimension, number);
            let fixed = self.program.fixed_group.map(|group| group[usize::from(along)] as u64);
            let op = match (id, fixed) {
                (Id::GridSize, _) => Op::Input(Input::Grid(along)),
                (Id::GroupCount, _) => Op::Input(Input::GroupCount(along)),
                (Id::GroupSize, None) => Op::Input(Input::GroupSize(along)),
                (Id::GroupSize, Some(size)) => Op::Constant(size),
                (Id::Local, Some(1)) => Op::Constant(0),
                _ => Op::Id(id, along),
            };
            let value = self.new.pure(op, Ty::U64, &[]);
            self.new.select(is_wanted, value, others)
        })
    }

    /// The same bytes through a reference of another type. A slice keeps its size in bytes.
    fn reinterpret(&mut self, reference: Reference, from: &'static Type, to: &'static Type) -> Result<Leaves> {
        let (from, to) = (from.deref(1), to.deref(1));
        if from.id == to.id {
            return Ok(reference.leaves());
        }
        if alignment(from) < alignment(to) {
            return Err(Unsupported("a reference is read as a type of greater alignment"));
        }
        self.new.emit(Kind::Pin, &[reference.at.base, reference.at.offset], &[]);
        let at = self.new.inside(reference.at, 0, alignment(from), alignment(to));
        let (ir::Kind::Slice(old), ir::Kind::Slice(new)) = (from.kind, to.kind) else {
            return Ok(self.reference_to(at, to).leaves());
        };
        let ratio = self.usize(size(old) / size(new));
        Ok(Reference { at, len: self.new.binary(Op::Mul, reference.len, ratio) }.leaves())
    }
}

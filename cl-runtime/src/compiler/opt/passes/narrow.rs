//! Computes in 32 bits what the bounds have shown to fit. A GPU takes two to four instructions for one in 64 bits.
//!
//! Each operation is rewritten alone: its operands are cut to `i32`, and its result is widened again. The builder cancels
//! a cut against a widening, so whole chains end up narrow. A sum that cannot overflow is [`Op::Exact`], which C spells
//! as plain `int` arithmetic. That is what lets a driver see that neighbouring work-items use neighbouring elements.

use crate::compiler::opt::bounds::{Findings, Fit};
use crate::compiler::opt::ssa::{
    Arithmetic, Copier, Instruction, Kernel, Label, Liveness, Op, Pass, Ty, Value, rewrite_with,
};

struct Narrowing<'f>(&'f Findings);

/// Also guards the accesses that `defer` has left unsafe, since the same findings tell those.
pub fn narrow(mut kernel: Kernel, findings: &Findings) -> Kernel {
    let code = std::mem::take(&mut kernel.code);
    rewrite_with(kernel, &code, &Liveness::of(&code), |copier| {
        // An exact operation is right only where its proof is.
        copier.new.speculates = false;
        for (old, def) in (0..).map(Value).zip(&code.defs).filter(|(_, def)| matches!(def.op, Op::Id(..))) {
            if findings.fit(old).in_i32 {
                let id = copier.new.pure(def.op, Ty::I32, &[]);
                copier.new.name(id, def.name);
                let wide = copier.new.cast(def.ty, id);
                copier.set(old, wide);
            }
        }
        copier.copy_region(&mut Narrowing(findings), &copier.old.body);
    })
}

impl Narrowing<'_> {
    /// The operation on 32 bits. `None` if it stays as it is.
    fn narrowed(&self, copier: &mut Copier, old: Value) -> Option<Value> {
        let def = copier.old[old];
        let skipped = usize::from(def.op == Op::Select);
        let (result, uses) = (self.0.fit(old), self.0.operand_fits.get(&old)?);
        let fits = def.operands().iter().zip(uses).skip(skipped).map(|(operand, fit)| {
            // Whether a loop's parameter fits is known only after its uses.
            if copier.liveness.is_merged(*operand) && copier.old[*operand].ty.bytes == 8 {
                fit.or(self.0.fit(*operand))
            } else {
                *fit
            }
        });
        let (operands, from) = (fits.fold(Fit::BOTH, Fit::and), copier.old[def.operands[skipped]].ty);
        // The type in which the operands are the same numbers, or for unsigned ones at least in the same order.
        let same_numbers = match operands {
            Fit { in_u32: true, .. } if matches!(def.op, Op::Div | Op::Rem) => Some(Ty::U32),
            Fit { in_i32: true, in_u32 } if in_u32 || from.is_signed() => Some(Ty::I32),
            Fit { in_u32, .. } => in_u32.then_some(Ty::U32),
        };
        let constant = def.operands().get(1).and_then(|operand| copier.old.number(*operand));
        let is_exact = result.in_i32 && operands.in_i32;
        let (op, ty) = match def.op {
            Op::Add if is_exact => (Op::Exact(Arithmetic::Add), Ty::I32),
            Op::Sub if is_exact => (Op::Exact(Arithmetic::Sub), Ty::I32),
            Op::Mul if is_exact => (Op::Exact(Arithmetic::Mul), Ty::I32),
            Op::Shl if is_exact && let Some(amount @ 0..31) = constant => {
                let (value, factor) = (cut(copier, def.operands[0], Ty::I32), copier.new.integer(Ty::I32, 1 << amount));
                return Some(copier.new.binary(Op::Exact(Arithmetic::Mul), value, factor));
            }
            Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Not | Op::And | Op::Or | Op::Xor | Op::Select
                if result.in_i32 =>
            {
                (def.op, Ty::I32)
            }
            Op::Shl if result.in_i32 && result.in_u32 && self.0.small_shifts.contains(&old) => (def.op, Ty::I32),
            Op::Shr if self.0.small_shifts.contains(&old) => (def.op, same_numbers?),
            Op::Eq if operands.in_i32 => (def.op, Ty::I32),
            Op::Lt if operands.in_i32 => (def.op, same_numbers.unwrap_or(Ty::U32)),
            Op::Div | Op::Rem if !operands.in_u32 && constant.is_none_or(|divisor| divisor <= 0) => return None,
            Op::Eq | Op::Lt | Op::Min | Op::Max | Op::Div | Op::Rem => (def.op, same_numbers?),
            Op::Cast if def.ty.is_float() => return Some(cut(copier, def.operands[0], same_numbers?)),
            Op::Cast if result.in_i32 && operands.in_i32 => return Some(cut(copier, def.operands[0], Ty::I32)),
            _ => return None,
        };
        let mut operands = copier.get_all(def.operands());
        operands[skipped..].iter_mut().for_each(|operand| *operand = copier.new.cast(ty, *operand));
        let value = copier.new.pure(op, if def.ty == Ty::BOOL { def.ty } else { ty }, &operands);
        // As an `i32`, so that the next operation's cut cancels the widening.
        Some(if result.in_i32 && result.in_u32 { copier.new.cast(Ty::I32, value) } else { value })
    }
}

fn cut(copier: &mut Copier, old: Value, ty: Ty) -> Value {
    let new = copier.get(old);
    copier.new.cast(ty, new)
}

impl Pass for Narrowing<'_> {
    fn value(&mut self, copier: &mut Copier, old: Value) -> Value {
        let Some(narrow) = self.narrowed(copier, old) else { return copier.copy_value(old) };
        if !copier.old[old].ty.is_float() {
            copier.new.name(narrow, copier.old[old].name);
        }
        copier.new.cast(copier.old[old].ty, narrow)
    }

    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        if old.addresses().is_empty() {
            return copier.copy_instruction(self, old);
        }
        let mut operands = copier.get_all(&old.operands);
        if self.0.narrow_offsets.contains(&old.key()) {
            operands[1] = copier.new.cast(Ty::I32, operands[1]);
        }
        let kind =
            if copier.new.kernel.defers_faults { super::defer::guarded(copier, self.0, old) } else { old.kind.clone() };
        let results = copier.emit_like(old, kind, &operands);
        copier.set_results(old, &results);
    }

    fn depart(&mut self, copier: &mut Copier, target: Label, values: &mut Vec<Value>) {
        for (old, value) in copier.kept(target).into_iter().zip(values).filter(|(old, _)| self.0.fit(*old).in_i32) {
            debug_assert_eq!(copier.old[old].ty, copier.new.ty(*value));
            *value = copier.new.cast(Ty::I32, *value);
        }
    }

    fn arrive(&mut self, copier: &mut Copier, target: Label, values: &mut Vec<Value>) {
        for (old, value) in copier.kept(target).into_iter().zip(values).filter(|(old, _)| self.0.fit(*old).in_i32) {
            copier.new.name(*value, copier.old[old].name);
            *value = copier.new.cast(copier.old[old].ty, *value);
        }
    }
}

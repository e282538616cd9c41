//! Operations on constants.

use super::{Arithmetic, Class, Op, Ty};

/// The bits of the result, which is a `ty`. `from` is the first operand's type.
///
/// `None` for a division by zero, and for what is left to the device: vectors, and arithmetic on floats.
pub fn evaluate(op: Op, ty: Ty, from: Ty, operands: [u64; 3]) -> Option<u64> {
    if ty.lanes > 1 || from.lanes > 1 {
        return None;
    }
    let [a, b, _] = operands.map(|bits| from.number(bits));
    match op {
        Op::Select => return Some(operands[if a == 1 { 1 } else { 2 }]),
        Op::Transmute => return Some(operands[0]),
        Op::Neg if ty.is_float() => return Some(operands[0] ^ 1 << (ty.width() - 1)),
        _ if from.is_float() => return None,
        Op::Cast if ty.is_float() && ty.bytes == 4 => return Some((a as f32).to_bits().into()),
        Op::Cast if ty.is_float() => return Some((a as f64).to_bits()),
        _ => {}
    }
    let amount = b as u32 % from.width();
    let exactly = |arithmetic| match arithmetic {
        Arithmetic::Add => Some(a + b),
        Arithmetic::Sub => Some(a - b),
        Arithmetic::Mul => a.checked_mul(b),
    };
    let number = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::Neg => -a,
        Op::Exact(arithmetic) => exactly(arithmetic)?,
        Op::Overflows(arithmetic) => exactly(arithmetic).is_none_or(|n| n < from.min() || n > from.max()).into(),
        Op::Div => a.checked_div(b)?,
        Op::Rem => a.checked_rem(b)?,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << amount,
        Op::Shr => a >> amount,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Eq => (a == b).into(),
        Op::Lt => (a < b).into(),
        Op::Cast if ty.class != Class::Bool => a,
        Op::CountBits("popcount") => operands[0].count_ones().into(),
        Op::CountBits("clz") => (operands[0].leading_zeros() - (64 - from.width())).into(),
        _ => return None,
    };
    Some(ty.wrap(number))
}

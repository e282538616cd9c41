//! Operations on constants.

use super::{Arithmetic, Class, Op, Ty};

/// The bits of the result, which is a `ty`. `from` is the first operand's type.
///
/// `None` for a division by zero, and for what is left to the device: vectors, and most functions of floats.
pub fn evaluate(op: Op, ty: Ty, from: Ty, operands: [u64; 3]) -> Option<u64> {
    if ty.lanes > 1 || from.lanes > 1 {
        return None;
    }
    let [a, b, _] = operands.map(|bits| from.number(bits));
    match op {
        Op::Select => return Some(operands[if a == 1 { 1 } else { 2 }]),
        Op::Transmute => return Some(operands[0]),
        Op::Neg if ty.is_float() => return Some(operands[0] ^ 1 << (ty.width() - 1)),
        _ if from.is_float() => return evaluate_floats(op, from, operands),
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

/// An `f32` is worked out as an `f64`. For these operations, rounding that again gives the same as rounding once.
fn evaluate_floats(op: Op, ty: Ty, operands: [u64; 3]) -> Option<u64> {
    let [a, b, _] =
        operands.map(|bits| if ty.bytes == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) });
    let result = match op {
        Op::Eq => return Some((a == b).into()),
        Op::Lt => return Some((a < b).into()),
        Op::Le => return Some((a <= b).into()),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        _ => return None,
    };
    (!result.is_nan()).then(|| if ty.bytes == 4 { (result as f32).to_bits().into() } else { result.to_bits() })
}

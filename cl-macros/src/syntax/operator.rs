//! What each binary operator is.

use syn::BinOp;

pub enum Operator {
    /// Both hold the name of a marker in the runtime's `op`.
    Value(&'static str),
    Update(&'static str),
    Logic(&'static str),
}

pub fn classify(op: BinOp) -> Operator {
    use Operator::{Logic, Update, Value};
    match op {
        BinOp::Add(_) => Value("Add"),
        BinOp::Sub(_) => Value("Sub"),
        BinOp::Mul(_) => Value("Mul"),
        BinOp::Div(_) => Value("Div"),
        BinOp::Rem(_) => Value("Rem"),
        BinOp::BitAnd(_) => Value("BitAnd"),
        BinOp::BitOr(_) => Value("BitOr"),
        BinOp::BitXor(_) => Value("BitXor"),
        BinOp::Shl(_) => Value("Shl"),
        BinOp::Shr(_) => Value("Shr"),
        BinOp::AddAssign(_) => Update("AddAssign"),
        BinOp::SubAssign(_) => Update("SubAssign"),
        BinOp::MulAssign(_) => Update("MulAssign"),
        BinOp::DivAssign(_) => Update("DivAssign"),
        BinOp::RemAssign(_) => Update("RemAssign"),
        BinOp::BitAndAssign(_) => Update("BitAndAssign"),
        BinOp::BitOrAssign(_) => Update("BitOrAssign"),
        BinOp::BitXorAssign(_) => Update("BitXorAssign"),
        BinOp::ShlAssign(_) => Update("ShlAssign"),
        BinOp::ShrAssign(_) => Update("ShrAssign"),
        BinOp::Eq(_) => Value("Eq"),
        BinOp::Ne(_) => Value("Ne"),
        BinOp::Lt(_) => Value("Lt"),
        BinOp::Le(_) => Value("Le"),
        BinOp::Gt(_) => Value("Gt"),
        BinOp::Ge(_) => Value("Ge"),
        BinOp::And(_) => Logic("&&"),
        BinOp::Or(_) => Logic("||"),
        _ => unreachable!("Rust has no other binary operator"),
    }
}

//! A walk over the calls that a function's statements make.

use super::{Expr, Function, Header, Printed, Statement};

/// Calls `each` with the callee of every call and operator, once for each place in the text.
pub fn visit_calls(f: &Function, statements: &[Statement], each: &mut impl FnMut(&'static Function)) {
    for statement in statements {
        let (exprs, lists): (Vec<&Expr>, [&[Statement]; 2]) = match statement {
            Statement::Let { value, .. } | Statement::Return(value) => (value.iter().collect(), [&[]; 2]),
            Statement::Hold(_, expr, _) | Statement::Fill(_, _, expr) | Statement::Effect(expr) => {
                (vec![expr], [&[]; 2])
            }
            Statement::Assign(place, value) => (vec![place, value], [&[]; 2]),
            Statement::Update { place, operator, value, .. } => {
                each(f.callee(*operator));
                (vec![place, value], [&[]; 2])
            }
            Statement::Print(parts) => {
                let values = parts
                    .iter()
                    .filter_map(|part| if let Printed::Value(value, _) = part { Some(value) } else { None });
                (values.collect(), [&[]; 2])
            }
            Statement::If { condition, then, otherwise, .. } => (vec![condition], [then, otherwise]),
            Statement::Loop(repeat) => match &repeat.header {
                Header::While(condition) => (vec![condition], [repeat.body, &[]]),
                Header::Count { start, end, .. } => (vec![start, end], [repeat.body, &[]]),
            },
            Statement::Ordered(_, first, second) => (Vec::new(), [first, second]),
            Statement::Block(_, body) => (Vec::new(), [body, &[]]),
            _ => continue,
        };
        exprs.into_iter().for_each(|expr| visit_expr(f, expr, each));
        lists.into_iter().for_each(|list| visit_calls(f, list, each));
    }
}

fn visit_expr(f: &Function, expr: &Expr, each: &mut impl FnMut(&'static Function)) {
    let inner = match *expr {
        Expr::Call(callee, arguments, _) => {
            each(f.callee(callee));
            arguments.iter().collect()
        }
        Expr::CallValue(closure, arguments, _) => {
            each(f.closure_of(closure).0);
            arguments.iter().chain([closure]).collect()
        }
        Expr::Early(early) => vec![&early.operand],
        Expr::After(_, inner) | Expr::Deref(inner) | Expr::As(inner, _) | Expr::Like(inner, _) | Expr::Not(inner) => {
            vec![inner]
        }
        Expr::Field(inner, ..) | Expr::FieldFromEnd(inner, ..) | Expr::Len(inner, _) => {
            vec![inner]
        }
        Expr::IsVariant(inner, _) | Expr::Test(inner, ..) => vec![inner],
        Expr::Index(base, index, ..) => {
            f.indexer(expr, true).into_iter().for_each(&mut *each);
            vec![base, index]
        }
        Expr::Logic(left, _, right) => vec![left, right],
        Expr::Subslice { base, start, end, .. } => vec![base, start, end],
        Expr::Construct(_, _, fields) => fields.iter().map(|(_, value)| value).collect(),
        Expr::Array(_, elements) => elements.iter().collect(),
        _ => return,
    };
    inner.into_iter().for_each(|inner| visit_expr(f, inner, each));
}

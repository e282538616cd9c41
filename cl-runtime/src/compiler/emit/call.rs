//! Calls and operators.

use super::Emitter;
use crate::compiler::ir::{Body, Class, Expr, Form, Function, Operator, Type};

pub const fn symbol(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => "+",
        Operator::Sub | Operator::Neg => "-",
        Operator::Mul => "*",
        Operator::Div => "/",
        Operator::And => "&",
        Operator::Or => "|",
        Operator::Xor => "^",
        Operator::Eq => "==",
        Operator::Ne => "!=",
        Operator::Lt => "<",
        Operator::Le => "<=",
        Operator::Gt => ">",
        Operator::Ge => ">=",
        Operator::Not => "~",
        Operator::Cast => "",
    }
}

impl Emitter<'_> {
    pub const fn call_for_value(
        &mut self,
        f: &Function,
        callee: &Function,
        closure: Option<&Expr>,
        arguments: &[Expr],
        line: u32,
        nested: bool,
    ) {
        if callee.parts.template.result.is_some() {
            return self.call(f, callee, closure, arguments, line, nested);
        }
        self.text.put("(");
        self.call(f, callee, closure, arguments, line, false);
        self.text.put(", ");
        self.zero(Type::UNIT);
        self.text.put(")");
    }

    pub const fn call(
        &mut self,
        f: &Function,
        callee: &Function,
        closure: Option<&Expr>,
        arguments: &[Expr],
        line: u32,
        nested: bool,
    ) {
        let form = callee.parts.template.form;
        if let Body::Operator(operator) = callee.template().body {
            self.text.put(if nested { "(" } else { "" });
            self.operator(f, callee, operator, arguments);
            return self.text.put(if nested { ")" } else { "" });
        }
        self.function_name(callee);
        let mut separator = if let Form::Pure = form { "(" } else { "(cl, " };
        if let Some(closure) = closure {
            self.text.put(separator);
            self.reference(f, f.peeled(closure), true);
            separator = ", ";
        }
        let mut index = 0;
        while index < arguments.len() {
            self.text.put(separator);
            self.convert(f, &arguments[index], callee.parameter(index), false);
            (separator, index) = (", ", index + 1);
        }
        match form {
            Form::WithSite => {
                self.text.put(separator);
                self.site(f, line);
            }
            _ if index > 0 || closure.is_some() => {}
            Form::Pure => self.text.put("("),
            _ => self.text.put("(cl"),
        }
        self.text.put(")");
    }

    const fn operator(&mut self, f: &Function, callee: &Function, operator: Operator, operands: &[Expr]) {
        let result = callee.result();
        match operator {
            Operator::Not if matches!(result.class(), Some(Class::Bool)) => self.text.put("!"),
            // C computes narrow integers as `int`, so `~` sets the bits above them too.
            Operator::Not | Operator::Cast => {
                self.parenthesised_type(result);
                self.text.put(symbol(operator));
            }
            Operator::Neg => self.text.put("-"),
            _ => {}
        }
        self.convert(f, &operands[0], callee.parameter(0), true);
        if let [_, right] = operands {
            self.infix(symbol(operator));
            self.convert(f, right, callee.parameter(1), true);
        }
    }
}

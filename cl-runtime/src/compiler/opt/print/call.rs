//! Calls of the functions that `emit` prints. Their arguments are put together again, as structs and `cl_ref`s.

use super::Printer;
use super::expression::{Expression, list};
use crate::compiler::emit::{conversion, support};
use crate::compiler::ir::{Class, Form, Type};
use crate::compiler::opt::ssa::{Call, Instruction, Origin, Space, Value, alignment};

impl Printer<'_, '_> {
    /// The address among the operands at `at`, as a count of bytes from its object's start.
    fn bytes(&mut self, operands: &[Value], at: usize, target: &'static Type) -> Expression {
        let (unit, field) = (alignment(target), self.base(operands[at]).0.byte());
        match self.kernel.code.bits(operands[at + 1]) {
            Some(offset) => {
                Expression::primary(format!("{}UL", offset.wrapping_mul(unit as u64).wrapping_add(field as u64)))
            }
            None => {
                let bytes = self.expression(operands[at + 1]).infix("*", &Expression::primary(unit.to_string()));
                if field == 0 { bytes } else { bytes.infix("+", &Expression::primary(field.to_string())) }
            }
        }
    }

    fn reference(&mut self, call: &Call, operands: &[Value], at: usize, target: &'static Type) -> Expression {
        let ((base, object), bytes) = (self.base(operands[at]), self.bytes(operands, at, target));
        let (start, len) = (self.start_of(base), self.expression(operands[at + 2]));
        let text = match (object.origin, object.space()) {
            (Origin::Buffer { parameter, .. }, _) => {
                let (global, view) = (self.support(support::GLOBAL), self.view_start(parameter));
                let bytes = view.map_or(bytes.clone(), |view| view.infix("+", &bytes));
                format!("{global}({}, {bytes}, {len})", self.names.parameters[parameter].memory)
            }
            (Origin::Local(start), _) => {
                let reference = self.support(support::REF);
                format!(
                    "({reference}){{.in_local = cl_arena, .offset = {start} + {bytes}, .len = {len}, .is_local = 1, .valid = 1}}"
                )
            }
            (_, space) => {
                let whole = self.support(if space == Space::Constant { support::CONSTANT } else { support::PRIVATE });
                format!("{}({whole}({start}, 1), {bytes}, {len})", self.support(support::FIELD))
            }
        };
        match call.guarded.contains(&at) {
            true => Expression::primary(format!("{}(cl, {text})", self.support_with_state(support::UNLESS_FAULTED))),
            false => Expression::primary(text),
        }
    }

    /// The variable that holds a large value, whose reference is at `at`.
    fn variable(&mut self, operands: &[Value], at: usize, ty: &'static Type) -> Expression {
        let (start, bytes) = (self.start_of(self.base(operands[at]).0), self.bytes(operands, at, ty));
        Expression::primary(format!("(*({}*)((char*){start} + {bytes}))", self.rust_type(ty)))
    }

    /// The argument whose leaves start at `at`, which is moved past them.
    fn argument(&mut self, call: &Call, operands: &[Value], at: &mut usize, ty: &'static Type) -> Expression {
        if self.kernel.shapes.has_large_array(ty) {
            *at += 3;
            return self.variable(operands, *at - 3, ty);
        }
        let (leaves, mut members) = (self.kernel.shapes.leaves(ty), Vec::new());
        let (first, end) = (*at, *at + leaves.len());
        while *at < end {
            let leaf = &leaves[*at - first];
            let value = match leaf.target {
                Some(target) => self.reference(call, operands, *at, target),
                None => self.expression(operands[*at]),
            };
            *at += if leaf.target.is_some() { 3 } else { 1 };
            if leaf.path.is_empty() {
                return value;
            }
            members.push(format!("{} = {value}", leaf.path));
        }
        let members = if members.is_empty() { "0".to_owned() } else { members.join(", ") };
        Expression::primary(format!("({}){{{members}}}", self.rust_type(ty)))
    }

    pub(super) fn call(&mut self, instruction: &Instruction, call: &Call) {
        let (Instruction { operands, results, line, .. }, template) = (instruction, call.function.template());
        let (mut arguments, mut at) = (Vec::new(), 0);
        if !matches!(template.form, Form::Pure) {
            self.support_with_state(support::STATE);
            arguments.push(Expression::primary("cl"));
        }
        for parameter in template.parameters {
            arguments.push(self.argument(call, operands, &mut at, call.function.ty(parameter.ty)));
        }
        if let Form::WithSite = template.form {
            arguments.push(Expression::primary(self.site(call.site)));
        }
        let name = self.emitter.spell(|emitter| emitter.function_name(call.function));
        let (value, ty) = (Expression::call(&name, &arguments), call.function.result());
        let leaves = self.kernel.shapes.leaves(ty);
        if at < operands.len() {
            let output = self.variable(operands, at, ty);
            self.line_from(*line, &format!("{output} = {value};"));
        } else if !results.iter().any(|result| self.inlining.is_used(*result)) {
            self.line_from(*line, &format!("{value};"));
        } else {
            let variable =
                self.names.fresh(if leaves[0].path.is_empty() { self.kernel.code[results[0]].name } else { "" });
            let ty = self.rust_type(ty);
            self.line_from(*line, &format!("{ty} {variable} = {value};"));
            self.names.values.extend(
                results.iter().zip(leaves.iter()).map(|(result, leaf)| (*result, format!("{variable}{}", leaf.path))),
            );
        }
        if call.may_fault {
            self.checks.push((
                call.site.function.template().file,
                call.site.line,
                &["a check inside the function that is called"],
            ));
            if !self.kernel.defers_faults {
                self.line("if (cl->faulted) return;");
            }
        }
    }

    pub(super) fn printf(&mut self, format: &str, types: &[&'static Type], values: &[Value]) -> String {
        let mut arguments = vec![Expression::primary(format!("\"{format}\""))];
        for (ty, value) in types.iter().zip(values) {
            let (_, before, after) = conversion(ty);
            let spell = if let Some(Class::Bool) = ty.class() { self.support(support::SPELL) } else { "" };
            arguments.push(Expression::primary(format!("{spell}{before}({}){after}", self.expression(*value))));
        }
        let guard = if self.kernel.defers_faults { format!("if (!{}) ", self.faulted()) } else { String::new() };
        format!("{guard}printf({});", list(&arguments))
    }
}

//! Calls and operators, and the sites that their faults are reported at.

use super::{Expr, Form, Function, Kind, Linker, Type};

/// A site packs a line, a file's number and whether overflow is checked into 32 bits.
pub(super) const LINE_BITS: u32 = 21;
pub(super) const FILE_BITS: u32 = 10;

impl Function {
    /// What calling a closure runs, and whether that takes the closure too.
    pub(super) const fn closure_of(&self, closure: &Expr) -> (&'static Function, bool) {
        match self.type_of(closure).peeled().kind {
            Kind::Closure { call, takes_environment, .. } => (call, takes_environment),
            _ => unreachable!(),
        }
    }

    pub(super) const fn is_named(&self) -> bool {
        matches!(self.parts.template.form, Form::Pure | Form::WithState | Form::WithSite)
    }
}

impl Linker<'_> {
    pub(super) const fn call_for_value(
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

    pub(super) const fn call(
        &mut self,
        f: &Function,
        callee: &Function,
        closure: Option<&Expr>,
        arguments: &[Expr],
        line: u32,
        nested: bool,
    ) {
        let form = callee.parts.template.form;
        if !callee.is_named() {
            self.text.put(if nested { "(" } else { "" });
            self.operator(f, callee, arguments);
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

    const fn operator(&mut self, f: &Function, operator: &Function, operands: &[Expr]) {
        let (form, result) = (operator.parts.template.form, operator.result());
        // C computes narrow integers as `int`, and `~` sets the bits above them.
        if matches!(form, Form::Cast)
            || matches!(form, Form::Prefix(symbol) if symbol.as_bytes()[0] == b'~' && result.size < 4)
        {
            self.parenthesised_type(result);
        }
        if let Form::Prefix(symbol) = form {
            self.text.put(symbol);
        }
        self.convert(f, &operands[0], operator.parameter(0), true);
        if let Form::Infix(symbol) = form {
            self.infix(symbol);
            self.convert(f, &operands[1], operator.parameter(1), true);
        }
    }

    pub(super) const fn site(&mut self, f: &Function, line: u32) {
        let template = f.parts.template;
        if let Form::WithSite = template.form {
            return self.text.put("cl_site");
        }
        let file = match self.items.get(f.file_id) {
            Some(file) => file,
            None => {
                let file = self.files.add(template.file);
                self.items.insert(f.file_id, file);
                file
            }
        };
        assert!(file >> FILE_BITS == 0 && line >> LINE_BITS == 0, "a kernel can span 1024 files of 2 million lines");
        self.text.put(if template.checks_overflow { "CL_DEBUG_AT(" } else { "CL_AT(" });
        self.text.number(file as u64);
        self.text.put(", ");
        self.text.number(line as u64);
        self.text.put(")");
    }
}

//! One function as the macro saw it, the same for all its generic arguments.

use super::{Intrinsic, Operator, Piece, Statement};

/// An index into a function's table of types and callees. A callee, used as a type, is its first parameter's.
pub type Slot = u16;

#[derive(Debug)]
pub struct Template {
    pub name: &'static str,
    /// Of the template's tokens.
    pub hash: u64,
    pub file: &'static str,
    pub line: u32,
    pub form: Form,
    pub parameters: &'static [Parameter],
    /// `None` for a C function that returns `void`.
    pub result: Option<Slot>,
    /// Whether integer overflow is a fault in the crate that holds the function.
    pub checks_overflow: bool,
    pub body: Body,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub ty: Slot,
    /// Whether it is declared `mut`.
    pub changes: bool,
}

/// Whose function it is, and which hidden arguments a call passes.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// The user's: `name(cl, arguments)`, where `cl` is the work-item's state.
    Helper,
    /// The user's: `name(cl, cl_closure, arguments)`, where `cl_closure` refers to its captures.
    Closure,
    /// The library's: `name(cl, arguments, site)`, so that a fault inside is reported at the caller's line.
    WithSite,
    /// The library's: `name(arguments)`.
    Pure,
}

#[derive(Debug)]
pub enum Body {
    Statements(&'static [Statement]),
    /// What each parameter is, and the statements.
    Kernel(&'static [KernelParameter], &'static [Statement]),
    /// The user's inline C or PTX, which returns where it applies, and the statements for all other cases.
    Inline(&'static [Piece], &'static [Statement]),
    /// At the bottom of the library: what the function does, and the C that does it.
    Intrinsic(Intrinsic, &'static [Piece]),
    Operator(Operator),
}

#[derive(Clone, Copy, Debug)]
pub enum KernelParameter {
    Group,
    Value,
    /// A slice, or with `one_each` a reference to the work-item's own element.
    Buffer {
        mutable: bool,
        one_each: bool,
        /// For a `&mut` element: every work-item that does not fault assigns it, and none uses its old value.
        assigned: bool,
    },
}

impl Template {
    /// The types in its table are the result's, then the operands'.
    pub const fn operator(operator: Operator) -> Self {
        const LEFT: Parameter = Parameter { name: "left", ty: 1, changes: false };
        const RIGHT: Parameter = Parameter { name: "right", ty: 2, changes: false };
        Self {
            name: "",
            hash: operator as u64,
            file: "",
            line: 0,
            form: Form::Pure,
            parameters: if operator.is_unary() { &[LEFT] } else { &[LEFT, RIGHT] },
            result: Some(0),
            checks_overflow: false,
            body: Body::Operator(operator),
        }
    }

    /// Empty unless it is a kernel.
    pub const fn kernel_parameters(&self) -> &'static [KernelParameter] {
        if let Body::Kernel(parameters, _) = self.body { parameters } else { &[] }
    }

    pub const fn takes_group(&self) -> bool {
        let mut rest = self.kernel_parameters();
        while let [KernelParameter::Value | KernelParameter::Buffer { .. }, tail @ ..] = rest {
            rest = tail;
        }
        !rest.is_empty()
    }
}

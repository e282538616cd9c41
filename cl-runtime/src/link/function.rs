//! A template together with the types, callees and constants of one instantiation.

use super::hash::{mix, mix_text};
use super::items::Name;
use super::{Constant, Form, Kind, Slot, Template, Type};
use crate::divergence::{Flow, Unknown};

/// The table of slots, as a tree of 16-way branches because it is read off a type made of tuples.
pub struct Node {
    id: u64,
    leaves: Slot,
    /// Whether all its callees and closures are.
    is_uniform: bool,
    content: Content,
}

enum Content {
    Type(&'static Type),
    Function(Unvisited),
    Branch { shift: u32, children: &'static [&'static Node] },
}

/// A `&'static Function` that rustc does not follow. It validates all that a constant refers to, which would be each
/// function again for every one that calls it, however indirectly.
struct Unvisited(*const Function);

// SAFETY: it stands for a shared reference to immutable data.
unsafe impl Sync for Unvisited {}

impl Unvisited {
    const fn get(&self) -> &'static Function {
        // SAFETY: it was made from such a reference.
        unsafe { &*self.0 }
    }
}

impl Node {
    pub const fn of_type(ty: &'static Type) -> Self {
        let is_uniform = if let Kind::Closure { call, .. } = ty.kind { call.is_uniform() } else { true };
        Self { id: ty.id, leaves: 1, is_uniform, content: Content::Type(ty) }
    }

    pub const fn of_function(function: &'static Function) -> Self {
        Self {
            id: function.id,
            leaves: 1,
            is_uniform: function.is_uniform(),
            content: Content::Function(Unvisited(function)),
        }
    }

    /// All children must be equally deep.
    pub const fn branch(children: &'static [&'static Node]) -> Self {
        let shift =
            if let [Node { content: Content::Branch { shift, .. }, .. }, ..] = children { *shift + 4 } else { 0 };
        let (mut id, mut leaves, mut is_uniform, mut rest) = (0, 0, true, children);
        while let [child, tail @ ..] = rest {
            (id, leaves, rest) = (mix(id, child.id), leaves + child.leaves, tail);
            is_uniform &= child.is_uniform;
        }
        Self { id, leaves, is_uniform, content: Content::Branch { shift, children } }
    }

    const fn leaf(&self, slot: Slot) -> &Content {
        let mut content = &self.content;
        while let Content::Branch { shift, children } = content {
            content = &children[(slot as usize >> *shift) % 16].content;
        }
        content
    }
}

/// What the macro supplies.
#[derive(Clone, Copy)]
pub struct Parts {
    pub template: &'static Template,
    pub slots: &'static Node,
    pub constants: &'static [Constant],
    /// Tells instantiations apart in the C name.
    pub qualifier: &'static str,
}

impl Parts {
    /// Stands in for a function that the macro has reported an error in.
    pub const REFUSED: Self = super::support::NO_FUNCTION.parts;
}

#[derive(Clone, Copy)]
pub struct Function {
    pub id: u64,
    pub(super) file_id: u64,
    pub(super) parts: Parts,
    /// What a caller without overflow checks uses instead.
    pub(super) unchecked: Option<&'static Function>,
    /// Of a method.
    pub(crate) flow: &'static Flow,
}

impl Function {
    pub const fn new(parts: Parts) -> Self {
        let template = parts.template;
        let file_id = mix_text(2, template.file);
        let origin = mix(mix(file_id, template.line as u64), template.checks_overflow as u64);
        let origin = mix_text(mix_text(origin, template.name), parts.qualifier);
        let (mut id, mut rest) = (mix(mix(origin, template.hash), parts.slots.id), parts.constants);
        while let [constant, tail @ ..] = rest {
            id = mix(id, constant.id);
            rest = tail;
        }
        Self { id, file_id, parts, unchecked: None, flow: Unknown::FLOW }
    }

    /// An operator that C has. `types` are the result's, then the operands'.
    pub const fn operator(template: &'static Template, types: &'static Node) -> Self {
        Self::new(Parts { template, slots: types, constants: &[], qualifier: "" })
    }

    pub const fn or_unchecked(self, unchecked: &'static Function) -> Self {
        Self { unchecked: Some(unchecked), ..self }
    }

    pub const fn with_flow(self, flow: &'static Flow) -> Self {
        Self { flow, ..self }
    }

    pub const fn template(&self) -> &'static Template {
        self.parts.template
    }

    pub(super) const fn c_name(&self) -> Name {
        Name { id: self.id, stem: self.parts.template.name, qualifier: self.parts.qualifier }
    }

    pub(super) const fn ty(&self, slot: Slot) -> &'static Type {
        match self.parts.slots.leaf(slot) {
            Content::Type(ty) => ty,
            Content::Function(callee) => callee.get().parameter(0),
            Content::Branch { .. } => unreachable!(),
        }
    }

    pub(crate) const fn callee(&self, slot: Slot) -> &'static Function {
        let Content::Function(callee) = self.parts.slots.leaf(slot) else { unreachable!() };
        let (callee, template) = (callee.get(), self.parts.template);
        match callee.unchecked {
            // With a site, whether to check is the caller's caller's choice, which the site carries.
            Some(unchecked) if !template.checks_overflow && !matches!(template.form, Form::WithSite) => unchecked,
            _ => callee,
        }
    }

    /// Whether all work-items get the same result for the same arguments, of it and of all that it calls.
    const fn is_uniform(&self) -> bool {
        self.parts.template.is_uniform && self.parts.slots.is_uniform
    }

    pub(super) const fn are_uniform(&self, mut callees: &[Slot]) -> bool {
        while let [first, tail @ ..] = callees
            && self.callee(*first).is_uniform()
        {
            callees = tail;
        }
        callees.is_empty()
    }

    pub(super) const fn slots(&self) -> Slot {
        self.parts.slots.leaves
    }

    /// The C function that a slot stands for, as a callee or as a closure.
    pub(super) const fn dependency(&self, slot: Slot, closures: bool) -> Option<&'static Function> {
        let function = match self.parts.slots.leaf(slot) {
            Content::Type(Type { kind: Kind::Closure { call, .. }, .. }) if closures => *call,
            Content::Function(_) if !closures => self.callee(slot),
            _ => return None,
        };
        if function.is_named() { Some(function) } else { None }
    }

    pub(crate) const fn parameter(&self, index: usize) -> &'static Type {
        self.ty(self.parts.template.parameters[index])
    }

    pub(super) const fn result(&self) -> &'static Type {
        match self.parts.template.result {
            Some(slot) => self.ty(slot),
            None => Type::UNIT,
        }
    }
}

impl Template {
    pub const fn operator(form: Form) -> Self {
        let (hash, parameters): (_, &[Slot]) = match form {
            Form::Infix(symbol) => (mix_text(3, symbol), &[1, 2]),
            Form::Prefix(symbol) => (mix_text(4, symbol), &[1]),
            _ => (5, &[1]),
        };
        Self {
            name: "",
            hash,
            file: "",
            line: 0,
            form,
            parameters,
            result: Some(0),
            checks_overflow: false,
            is_uniform: true,
            text: &[],
        }
    }
}

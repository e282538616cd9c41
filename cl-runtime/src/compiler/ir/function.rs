//! A template together with the types, callees and constants of one instantiation.

use std::fmt;

use super::flow::{Flow, Unknown};
use super::hash::{mix, mix_text};
use super::{Body, Constant, Form, Kind, Operator, Parameter, Slot, Template, Type};

/// The table of slots, as a tree of 16-way branches because it is read off a type made of tuples.
pub struct Node {
    id: u64,
    leaves: Slot,
    content: Content,
}

enum Content {
    Type(&'static Type),
    Function(Unvisited),
    /// The function of this earlier slot. rustc would compile a second pointer to it as a second copy.
    Repeat(Slot),
    Branch {
        shift: u32,
        children: &'static [&'static Node],
    },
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
        Self { id: ty.id, leaves: 1, content: Content::Type(ty) }
    }

    pub const fn of_function(function: &'static Function) -> Self {
        Self { id: function.id, leaves: 1, content: Content::Function(Unvisited(function)) }
    }

    /// Stands for `function`, which the same table has in slot `first`.
    pub const fn repeating(function: &Function, first: Slot) -> Self {
        Self { id: function.id, leaves: 1, content: Content::Repeat(first) }
    }

    /// All children must be equally deep.
    pub const fn branch(children: &'static [&'static Node]) -> Self {
        let shift =
            if let [Node { content: Content::Branch { shift, .. }, .. }, ..] = children { *shift + 4 } else { 0 };
        let (mut id, mut leaves, mut rest) = (0, 0, children);
        while let [child, tail @ ..] = rest {
            (id, leaves, rest) = (mix(id, child.id), leaves + child.leaves, tail);
        }
        Self { id, leaves, content: Content::Branch { shift, children } }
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
    pub const REFUSED: Self = Function::NONE.parts;
}

#[derive(Clone, Copy)]
pub struct Function {
    pub id: u64,
    pub file_id: u64,
    pub parts: Parts,
    /// What a caller without overflow checks uses instead.
    pub unchecked: Option<&'static Function>,
    /// Of a method.
    pub flow: &'static Flow,
}

impl Function {
    /// Stands in where no function is meant.
    pub const NONE: &'static Self = &Self::operator(&Template::operator(Operator::Cast), &Node::branch(&[]));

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

    pub const fn ty(&self, slot: Slot) -> &'static Type {
        match self.parts.slots.leaf(slot) {
            Content::Type(ty) => ty,
            Content::Function(callee) => callee.get().parameter(0),
            Content::Repeat(first) => self.ty(*first),
            Content::Branch { .. } => unreachable!(),
        }
    }

    pub const fn callee(&self, slot: Slot) -> &'static Function {
        let callee = match self.parts.slots.leaf(slot) {
            Content::Function(callee) => callee,
            Content::Repeat(first) => return self.callee(*first),
            _ => unreachable!(),
        };
        let (callee, template) = (callee.get(), self.parts.template);
        match callee.unchecked {
            // With a site, whether to check is the caller's caller's choice, which the site carries.
            Some(unchecked) if !template.checks_overflow && !matches!(template.form, Form::WithSite) => unchecked,
            _ => callee,
        }
    }

    /// Whether C calls it by name, which it does not for an operator.
    pub const fn is_named(&self) -> bool {
        !matches!(self.parts.template.body, Body::Operator(_))
    }

    pub const fn slots(&self) -> Slot {
        self.parts.slots.leaves
    }

    /// The C function that a slot stands for, as a callee or as a closure.
    pub const fn dependency(&self, slot: Slot, closures: bool) -> Option<&'static Function> {
        let function = match self.parts.slots.leaf(slot) {
            Content::Type(Type { kind: Kind::Closure { call, .. }, .. }) if closures => *call,
            Content::Function(_) | Content::Repeat(_) if !closures => self.callee(slot),
            _ => return None,
        };
        if function.is_named() { Some(function) } else { None }
    }

    /// How many `Reader`s a kernel's arguments hold.
    pub const fn readers(&self) -> usize {
        let (mut count, mut rest) = (0, self.parts.template.parameters);
        while let [parameter, tail @ ..] = rest {
            (count, rest) = (count + self.ty(parameter.ty).readers, tail);
        }
        count
    }

    /// The parameter that holds one of those, its offset there, and the element of its buffer.
    pub const fn reader(&self, mut number: usize) -> (&'static Parameter, usize, &'static Type) {
        let mut rest = self.parts.template.parameters;
        while number >= self.ty(rest[0].ty).readers {
            (number, rest) = (number - self.ty(rest[0].ty).readers, rest.split_at(1).1);
        }
        let (offset, element) = self.ty(rest[0].ty).reader(number);
        (&rest[0], offset, element)
    }

    pub const fn parameter(&self, index: usize) -> &'static Type {
        self.ty(self.parts.template.parameters[index].ty)
    }

    pub const fn result(&self) -> &'static Type {
        match self.parts.template.result {
            Some(slot) => self.ty(slot),
            None => Type::UNIT,
        }
    }
}

/// The template, and the name of what is in each slot.
impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let slots = (0..self.slots()).map(|slot| match self.parts.slots.leaf(slot) {
            Content::Type(ty) => (slot, format!("type {}", ty.name)),
            _ => match &self.callee(slot).template() {
                Template { body: Body::Operator(operator), .. } => (slot, format!("operator {operator:?}")),
                callee => (slot, format!("fn {}", callee.name)),
            },
        });
        let slots = std::collections::BTreeMap::from_iter(slots);
        formatter.debug_struct("Function").field("template", self.template()).field("slots", &slots).finish()
    }
}

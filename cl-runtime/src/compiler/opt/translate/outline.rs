//! Which helpers stay functions. Inlining a large one at many calls makes a kernel that no driver compiles in minutes,
//! and helpers that each call the next twice would double it at every level.

use rustc_hash::{FxHashMap, FxHashSet};

use super::call::is_group;
use crate::compiler::ir::{self, Body, Form, Function, Kind, Type};
use crate::compiler::opt::ssa::Shapes;

/// A kernel that would have no more operations is inlined whole.
const KERNEL_OPERATIONS: usize = 6000;
/// A helper stays a function only if it has so many operations itself,
const LEAST_OUTLINED: usize = 40;
/// and its copies would add so many.
const LEAST_SAVED: usize = 600;

/// A user's function, with how often it calls each other one.
struct Node {
    function: &'static Function,
    /// Its operators, and its calls of the library.
    operations: usize,
    calls: Vec<usize>,
    is_collective: bool,
}

#[derive(Default)]
struct Graph {
    /// Callees come before their callers.
    nodes: Vec<Node>,
    positions: FxHashMap<u64, usize>,
}

impl Graph {
    fn add(&mut self, function: &'static Function) -> usize {
        if let Some(position) = self.positions.get(&function.id) {
            return *position;
        }
        let parameters = function.template().parameters;
        let is_collective = parameters.iter().any(|parameter| is_group(function.ty(parameter.ty)));
        let mut node = Node { function, operations: 0, calls: Vec::new(), is_collective };
        let mut callees = Vec::new();
        if let Body::Statements(body) | Body::Kernel(_, body) = function.template().body {
            ir::visit_calls(function, body, &mut |callee| callees.push(callee));
        }
        for callee in callees {
            match callee.template().form {
                Form::Helper | Form::Closure => node.calls.push(self.add(callee)),
                Form::WithSite | Form::Pure => node.operations += 1,
            }
        }
        node.is_collective |= node.calls.iter().any(|callee| self.nodes[*callee].is_collective);
        self.positions.insert(function.id, self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}

/// The ids of those helpers.
pub fn outlined_helpers(kernel: &'static Function) -> FxHashSet<u64> {
    let mut graph = Graph::default();
    let root = graph.add(kernel);
    let mut copies = vec![0usize; root + 1];
    copies[root] = 1;
    for (caller, node) in graph.nodes.iter().enumerate().rev() {
        node.calls.iter().for_each(|callee| copies[*callee] = copies[*callee].saturating_add(copies[caller]));
    }
    let total = graph.nodes.iter().zip(&copies).map(|(node, copies)| (node.operations + 1).saturating_mul(*copies));
    let mut outlined = FxHashSet::default();
    if total.fold(0, usize::saturating_add) <= KERNEL_OPERATIONS {
        return outlined;
    }
    let (shapes, mut sizes) = (Shapes::default(), Vec::<usize>::new());
    for (node, copies) in graph.nodes.iter().zip(copies) {
        let size = node.calls.iter().map(|callee| sizes[*callee]).fold(node.operations + 1, usize::saturating_add);
        let pays = size >= LEAST_OUTLINED && size.saturating_mul(copies - 1) >= LEAST_SAVED;
        let is_helper = matches!(node.function.template().form, Form::Helper);
        let stays = pays && is_helper && !node.is_collective && can_be_called(node.function, &shapes);
        outlined.extend(stays.then_some(node.function.id));
        sizes.push(if stays { 1 } else { size });
    }
    outlined
}

/// A reference in memory has another form in optimised code than in the C of `emit`, so none may pass between them.
pub(super) fn can_be_called(function: &'static Function, shapes: &Shapes) -> bool {
    fn can_be_passed(ty: &'static Type, shapes: &Shapes) -> bool {
        match ty.kind {
            Kind::Reference { target: &Type { kind: Kind::Slice(target), .. }, .. }
            | Kind::Reference { target, .. } => !shapes.holds_reference(target),
            _ if shapes.has_large_array(ty) => !shapes.holds_reference(ty),
            Kind::Array(element, _) => can_be_passed(element, shapes),
            _ => ir::Layout::fields(ty).iter().all(|(_, field, _)| can_be_passed(field.ty, shapes)),
        }
    }
    let mut parameters = function.template().parameters.iter();
    !shapes.holds_reference(function.result())
        && parameters.all(|parameter| can_be_passed(function.ty(parameter.ty), shapes))
}

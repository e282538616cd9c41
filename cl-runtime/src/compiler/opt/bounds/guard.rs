//! The condition under which a build is right, in the form that a launch evaluates.

use std::collections::BTreeMap;

use super::terms::{Node, Term, Terms};
use crate::compiler::opt::ssa::Input;

/// The numbers that the host knows at a launch.
pub trait Inputs: Sync {
    /// `size` is the number's, in bytes.
    fn bits(&self, input: Input, size: usize) -> u64;

    /// The position and the bytes of each argument that the kernel is specialised on.
    fn constants(&self) -> Vec<(usize, Vec<u8>)> {
        Vec::new()
    }
}

#[derive(Default)]
pub struct Guard {
    /// Those that the conditions need, each after its operands.
    nodes: Vec<Node>,
    required: Vec<Term>,
    missed: Vec<Term>,
}

/// How well a build suits a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Refused,
    /// The build is right for it, but a new one could be faster.
    Improvable,
    Suited,
}

impl Guard {
    pub(super) fn new(terms: &Terms, required: &[Term], missed: &[Term]) -> Self {
        // Of conditions that differ by a constant, the strictest implies the others.
        let distinct = |conditions: &[Term], pick: fn(i128, i128) -> i128| {
            let mut picked = BTreeMap::new();
            for Term { node, plus } in conditions.iter().filter(|condition| !terms.always_holds(**condition)) {
                picked.entry(*node).and_modify(|old| *old = pick(*old, *plus)).or_insert(*plus);
            }
            Vec::from_iter(picked.into_iter().map(|(node, plus)| Term { node, plus }))
        };
        let (mut required, mut missed) = (distinct(required, i128::min), distinct(missed, i128::max));
        let mut nodes = terms.nodes.clone();
        let mut is_needed = vec![false; nodes.len()];
        required.iter().chain(&missed).for_each(|term| is_needed[term.node as usize] = true);
        for at in (0..nodes.len()).rev() {
            if is_needed[at] {
                nodes[at].operands().for_each(|term| is_needed[term.node as usize] = true);
            }
        }
        let numbers =
            is_needed.iter().scan(0, |next, is_needed| Some(std::mem::replace(next, *next + u32::from(*is_needed))));
        let numbers = Vec::from_iter(numbers);
        let mut nodes =
            Vec::from_iter(nodes.into_iter().zip(is_needed).filter_map(|(node, is_needed)| is_needed.then_some(node)));
        let terms = nodes.iter_mut().flat_map(Node::operands).chain(&mut required).chain(&mut missed);
        terms.for_each(|term| term.node = numbers[term.node as usize]);
        Self { nodes, required, missed }
    }

    /// The inputs that the verdict depends on, with their sizes.
    pub fn inputs(&self) -> impl Iterator<Item = (Input, usize)> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Input(input, ty) = node { Some((*input, ty.size())) } else { None })
    }

    pub fn verdict(&self, inputs: &dyn Inputs) -> Verdict {
        let mut values = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            values.push(node.value(&values, inputs));
        }
        let holds = |term: &Term| values[term.node as usize].is_some_and(|value| value + term.plus >= 0);
        match self.required.iter().all(holds) {
            true if self.missed.iter().any(holds) => Verdict::Improvable,
            true => Verdict::Suited,
            false => Verdict::Refused,
        }
    }
}

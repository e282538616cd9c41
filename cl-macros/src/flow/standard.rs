//! The standard methods whose results have parts that depend on different things. Above all, an iterator's length need
//! not vary because its items do. A user's method of the same name finds none of these parts, and so proves nothing.

use super::Tracer;
use super::graph::{Id, Node, Part, SAME};
use super::place::Location;
use crate::library_names::is_atomic;
use crate::syntax::tree::{Expr, Kind, Literal, Number};

impl<'a> Tracer<'a> {
    /// Evaluates no argument unless it knows the method. `place` is the receiver's, if that can change.
    pub(super) fn standard_method(
        &mut self,
        name: &str,
        own: Id,
        place: Option<Location>,
        rest: &'a [Expr],
    ) -> Option<Id> {
        if is_atomic(name, rest.len()) {
            return Some(self.atomic(place, rest));
        }
        if let Some(name) = name.strip_suffix("_mut") {
            let value = self.standard_method(name, own, None, rest)?;
            self.forget(place);
            return Some(value);
        }
        let [len, variant, element] = [Part::Len, Part::Variant, Part::Element].map(|part| self.graph.part(own, part));
        Some(match (name, rest) {
            ("iter" | "into_iter" | "into_iter_in_for_loop" | "walk_in_for_loop" | "by_value", []) => own,
            ("copied" | "cloned" | "rev" | "by_ref", []) => own,
            ("clone" | "as_ref" | "to_array", []) => own,
            ("len" | "is_empty" | "count" | "goes_on", []) => len,
            ("is_some" | "is_none", []) => variant,
            ("unwrap", []) => element,
            ("next" | "next_back" | "step" | "first" | "last", []) => self.graph.option(len, element),
            ("enumerate", []) => {
                let pair = self.graph.tuple([SAME, element]);
                self.graph.sequence(len, pair)
            }
            ("map", [function]) => {
                let mapped = self.apply(function, &[element]);
                self.graph.with(own, [(Part::Element, mapped)])
            }
            ("filter" | "take_while" | "skip_while", [test]) => {
                let kept = self.apply(test, &[element]);
                let [len, variant, element] = [len, variant, element].map(|part| self.graph.chosen(part, [kept]));
                self.graph.with(SAME, [(Part::Len, len), (Part::Variant, variant), (Part::Element, element)])
            }
            ("any" | "all" | "position" | "is_some_and" | "is_none_or", [test]) => {
                let found = self.apply(test, &[element]);
                self.graph.computed([len, variant, found])
            }
            ("for_each", [function]) => self.apply(function, &[element]),
            ("then" | "then_some", [content]) => {
                let content = self.value(content);
                self.graph.option(own, content)
            }
            ("zip" | "chain" | "take" | "skip" | "step_by" | "chunks" | "chunks_exact" | "windows", [other]) => {
                let other = self.value(other);
                self.adapted(name, own, other)
            }
            ("fill" | "copy_from_slice", [source]) => {
                let source = self.value(source);
                let filled = if name == "fill" { self.graph.sequence(len, source) } else { source };
                self.assign(place.as_ref(), filled);
                SAME
            }
            _ => return None,
        })
    }

    fn adapted(&mut self, name: &str, own: Id, other: Id) -> Id {
        let graph = &mut self.graph;
        let [[len, element], [other_len, other_element]] =
            [own, other].map(|whole| [Part::Len, Part::Element].map(|part| graph.part(whole, part)));
        let (len, element) = match name {
            "zip" => (graph.either(len, other_len), graph.tuple([element, other_element])),
            "chain" => (graph.either(len, other_len), graph.either(element, other_element)),
            // There may always be enough to take.
            "take" => (other, element),
            "skip" | "step_by" => (graph.chosen(len, [other]), graph.chosen(element, [other])),
            _ => (graph.chosen(len, [other]), graph.sequence(other, element)),
        };
        graph.sequence(len, element)
    }

    /// Work-items take turns, so each gets another value, unless they change nothing or the number is private.
    fn atomic(&mut self, place: Option<Location>, operands: &'a [Expr]) -> Id {
        operands.iter().for_each(|operand| _ = self.value(operand));
        let only_reads =
            matches!(operands, [] | [Expr { kind: Kind::Literal(Literal { value: Number::Integer(0), .. }), .. }]);
        let is_private = place.is_some_and(|place| self.body.variables[place.root.0].changes);
        if only_reads || is_private { SAME } else { self.graph.intern(Node::Own) }
    }
}

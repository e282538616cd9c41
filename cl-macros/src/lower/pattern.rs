//! Patterns as tests and bindings. The linker borrows or dereferences each bound part until it has its variable's
//! type, so binding modes need no thought here.

use proc_macro2::Span;
use quote::quote;

use super::Lowerer;
use super::template::Term;
use crate::syntax::tree::{Expr, Kind, Pattern, Selector, Shape, VariableId};

/// One way to match. A pattern has several only if alternatives of an or-pattern bind variables.
#[derive(Clone, Default)]
struct Case {
    test: Option<Term>,
    bindings: Vec<(VariableId, Term)>,
}

impl Case {
    fn testing(test: Term) -> Vec<Self> {
        vec![Self { test: Some(test), bindings: Vec::new() }]
    }

    fn binding(variable: VariableId, part: Term) -> Vec<Self> {
        vec![Self { test: None, bindings: vec![(variable, part)] }]
    }

    fn and(&self, other: &Self) -> Self {
        let test = self.test.iter().chain(&other.test).cloned().reduce(|a, b| a.logic("&&", &b));
        Self { test, bindings: [&self.bindings[..], &other.bindings].concat() }
    }
}

/// The ways to match all the parts, in the order in which Rust tries them.
fn all(parts: Vec<Vec<Case>>) -> Vec<Case> {
    parts.iter().fold(vec![Case::default()], |cases, part| {
        cases.iter().flat_map(|case| part.iter().map(|next| case.and(next))).collect()
    })
}

impl Lowerer<'_> {
    /// For a pattern that is known to match.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: &Term, site: Span) {
        match &self.cases(&pattern.shape, place, site)[..] {
            [case] => self.declare_bindings(case),
            _ => drop(self.matches(pattern, place, None, site)),
        }
    }

    /// The variables are bound for what follows.
    pub(super) fn unless(&mut self, pattern: &Pattern, place: &Term, site: Span, otherwise: impl FnOnce(&mut Self)) {
        let case = self.decide(pattern, place, None, site);
        if let Some(test) = &case.test {
            self.branch(test.clone(), site, |_| {}, otherwise);
        }
        self.declare_bindings(&case);
    }

    pub(super) fn if_matches(
        &mut self,
        pattern: &Pattern,
        place: &Term,
        guard: Option<&Expr>,
        site: Span,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let case = self.decide(pattern, place, guard, site);
        let then = |lowerer: &mut Self| {
            lowerer.declare_bindings(&case);
            then(lowerer);
        };
        self.branch(case.test.clone().unwrap_or_else(|| Term::bool(true)), site, then, otherwise);
    }

    /// A single case, whose bindings are still to be made.
    fn decide(&mut self, pattern: &Pattern, place: &Term, guard: Option<&Expr>, site: Span) -> Case {
        match (&self.cases(&pattern.shape, place, site)[..], guard) {
            ([case], None) => case.clone(),
            _ => Case { test: Some(self.matches(pattern, place, guard, site)), bindings: Vec::new() },
        }
    }

    /// Whether the pattern and its guard hold. If so its variables are bound, for the rest of the function.
    pub(super) fn matches(&mut self, pattern: &Pattern, place: &Term, guard: Option<&Expr>, site: Span) -> Term {
        for &variable in &pattern.bindings {
            self.hoist_variable(variable);
        }
        let ty = self.known_type(quote!(bool));
        let name = self.names.fresh("matched");
        let matched = self.declare(&name, ty, None);
        for (at, case) in self.cases(&pattern.shape, place, site).into_iter().enumerate() {
            let untried = (at > 0).then(|| matched.negated());
            let test = untried.into_iter().chain(case.test).reduce(|a, b| a.logic("&&", &b));
            let attempt = |lowerer: &mut Self| {
                for (variable, part) in &case.bindings {
                    let variable = lowerer.variable(*variable);
                    lowerer.assign(&variable, part);
                }
                let holds = guard.map_or_else(|| Term::bool(true), |guard| lowerer.value(guard));
                lowerer.assign(&matched, &holds);
            };
            match test {
                Some(test) => self.branch(test, site, attempt, |_| {}),
                None => attempt(self),
            }
        }
        matched
    }

    fn declare_bindings(&mut self, case: &Case) {
        for (variable, part) in &case.bindings {
            self.declare_variable(*variable, Some(part.clone()));
        }
    }

    fn cases(&mut self, shape: &Shape, place: &Term, site: Span) -> Vec<Case> {
        let mut parts = Vec::new();
        match shape {
            Shape::Any => {}
            Shape::Bind(variable, inner) => {
                parts.extend(inner.iter().map(|inner| self.cases(inner, place, site)));
                parts.push(Case::binding(*variable, place.clone()));
            }
            Shape::Deref(inner) => return self.cases(inner, place, site),
            Shape::Fields(variant, fields) => {
                parts.extend(
                    variant.iter().map(|variant| Case::testing(Term::new(quote!(IsVariant(&#place, #variant))))),
                );
                let variant = variant.as_deref().unwrap_or_default();
                for (selector, shape) in fields {
                    let field = match selector {
                        Selector::Named(name) => place.field(variant, name),
                        Selector::FromEnd(back) => Term::new(quote!(FieldFromEnd(&#place, #variant, #back))),
                    };
                    parts.push(self.cases(shape, &field, site));
                }
            }
            Shape::Elements { before, rest, after } => {
                let listed = Term::usize(before.len() + after.len());
                parts.push(Case::testing(place.len_less(0).test(if rest.is_some() { ">=" } else { "==" }, &listed)));
                let indices =
                    (0..before.len()).map(Term::usize).chain((1..=after.len()).rev().map(|back| place.len_less(back)));
                for (shape, index) in before.iter().chain(after).zip(indices) {
                    parts.push(self.cases(shape, &place.index(&index, site), site));
                }
                if let Some(Some(variable)) = *rest {
                    let ty = self.ty(self.body.variables[variable.0].slot);
                    let middle = place.subslice(&Term::usize(before.len()), &place.len_less(after.len()), ty, site);
                    parts.push(Case::binding(variable, middle));
                }
            }
            Shape::Tests(tests) => {
                for (symbol, bound) in tests {
                    let bound = if let Kind::Literal(literal) = &bound.kind {
                        Self::literal(literal, 0)
                    } else {
                        self.value(bound)
                    };
                    parts.push(Case::testing(place.test(symbol, &bound)));
                }
            }
            Shape::Or(alternatives) => {
                let cases = Vec::from_iter(alternatives.iter().flat_map(|shape| self.cases(shape, place, site)));
                if cases.iter().any(|case| !case.bindings.is_empty()) {
                    return cases;
                }
                let tests = cases.into_iter().map(|case| case.test.unwrap_or_else(|| Term::bool(true)));
                parts.extend(tests.reduce(|a, b| a.logic("||", &b)).map(Case::testing));
            }
        }
        all(parts)
    }
}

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
    tests: Vec<Term>,
    bindings: Vec<(VariableId, Term)>,
}

impl Case {
    fn testing(test: Term) -> Vec<Self> {
        vec![Self { tests: vec![test], bindings: Vec::new() }]
    }

    fn binding(variable: VariableId, part: Term) -> Vec<Self> {
        vec![Self { tests: Vec::new(), bindings: vec![(variable, part)] }]
    }

    fn and(&self, other: &Self) -> Self {
        Self {
            tests: [&self.tests[..], &other.tests].concat(),
            bindings: [&self.bindings[..], &other.bindings].concat(),
        }
    }
}

/// As a balanced tree, which keeps the linker's recursion shallow.
fn joined(tests: &[Term], symbol: &str) -> Term {
    match tests {
        [] => Term::bool(true),
        [test] => test.clone(),
        _ => {
            let (first, second) = tests.split_at(tests.len().div_ceil(2));
            joined(first, symbol).logic(symbol, &joined(second, symbol))
        }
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
        if !case.tests.is_empty() {
            self.branch(joined(&case.tests, "&&"), site, |_| {}, otherwise);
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
        self.branch(joined(&case.tests, "&&"), site, then, otherwise);
    }

    /// A single case, whose bindings are still to be made.
    fn decide(&mut self, pattern: &Pattern, place: &Term, guard: Option<&Expr>, site: Span) -> Case {
        match (&self.cases(&pattern.shape, place, site)[..], guard) {
            ([case], None) => case.clone(),
            _ => Case { tests: vec![self.matches(pattern, place, guard, site)], bindings: Vec::new() },
        }
    }

    /// Whether the pattern and its guard hold. If so its variables are bound, for the rest of the function.
    pub(super) fn matches(&mut self, pattern: &Pattern, place: &Term, guard: Option<&Expr>, site: Span) -> Term {
        for &variable in &pattern.bindings {
            self.hoist_variable(variable);
        }
        let ty = self.known_type(quote!(bool));
        let name = self.names.temporary();
        let matched = self.declare(&name, ty, None, true);
        for (at, case) in self.cases(&pattern.shape, place, site).into_iter().enumerate() {
            let untried = (at > 0).then(|| matched.negated());
            let tests = Vec::from_iter(untried.into_iter().chain(case.tests));
            let attempt = |lowerer: &mut Self| {
                for (variable, part) in &case.bindings {
                    let variable = lowerer.variable(*variable);
                    lowerer.assign(&variable, part);
                }
                let holds = guard.map_or_else(|| Term::bool(true), |guard| lowerer.value(guard));
                lowerer.assign(&matched, &holds);
            };
            if tests.is_empty() { attempt(self) } else { self.branch(joined(&tests, "&&"), site, attempt, |_| {}) }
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
                    let ty = self.ty(self.body.variables[variable.0].type_var);
                    let middle =
                        place.subslice(&Term::usize(before.len()), &place.len_less(after.len()), false, ty, site);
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
                let tests = Vec::from_iter(cases.iter().map(|case| joined(&case.tests, "&&")));
                parts.push(Case::testing(joined(&tests, "||")));
            }
        }
        all(parts)
    }
}

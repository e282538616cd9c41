//! Statements as indented C.

use proc_macro2::Span;
use quote::quote;

use super::template::{Piece, Term, list, pieces};
use super::{Count, Header, Loop, Statement};
use crate::syntax::tree::{Target, Unroll};

#[derive(Default)]
struct Renderer {
    text: Vec<Piece>,
    depth: usize,
    /// Innermost last.
    open: Vec<Open>,
    labels: usize,
}

struct Open {
    target: Target,
    is_loop: bool,
    /// Made when a `goto` needs them.
    exit: Option<String>,
    next: Option<String>,
}

pub(super) fn render(statements: &[Statement]) -> Vec<Piece> {
    let mut renderer = Renderer::default();
    renderer.indented(statements);
    renderer.text
}

fn vote(choice: Term, site: Span) -> Vec<Piece> {
    pieces![Piece::support("AGREE"), "(cl, ", choice, ", ", Piece::site(site), ")"]
}

impl Renderer {
    fn line(&mut self, pieces: Vec<Piece>) {
        self.text.push("    ".repeat(self.depth).into());
        self.text.extend(pieces);
        self.text.push("\n".into());
    }

    fn all(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn indented(&mut self, statements: &[Statement]) {
        self.depth += 1;
        self.all(statements);
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Line(line) | Statement::Collective(line) => self.line(line.clone()),
            Statement::If { .. } => self.branches(statement, "if ("),
            Statement::Loop(repeat) => self.repeat(repeat),
            Statement::Either { test, unchecked, checked } => {
                self.line([pieces!["if ("], test.clone(), pieces![") {"]].concat());
                self.indented(unchecked);
                self.line(pieces!["} else {"]);
                self.indented(checked);
                self.line(pieces!["}"]);
            }
            Statement::Labelled(target, body) => {
                self.open.push(Open { target: *target, is_loop: false, exit: None, next: None });
                self.all(body);
                let exit = self.open.pop().and_then(|open| open.exit);
                self.label(exit);
            }
            Statement::Break(target) => self.jump(*target, "break", |open| &mut open.exit),
            Statement::Continue(target) => self.jump(*target, "continue", |open| &mut open.next),
            Statement::Return(Some(value)) => self.line(pieces!["return ", value.clone(), ";"]),
            Statement::Return(None) => self.line(pieces!["return;"]),
            Statement::Ordered(order, first, second) => {
                let [first, second] = [first, second].map(|statements| {
                    let outer = std::mem::take(&mut self.text);
                    self.all(statements);
                    list(&std::mem::replace(&mut self.text, outer))
                });
                self.text.push(quote!(P::Ordered(#order, #first, #second)).into());
            }
        }
    }

    fn branches(&mut self, statement: &Statement, opening: &str) {
        let Statement::If { condition, then, otherwise, site, voted, .. } = statement else { unreachable!() };
        let swapped = then.is_empty();
        let (then, otherwise) = if swapped { (otherwise, then) } else { (then, otherwise) };
        let condition = match (*voted, swapped) {
            (true, _) => [pieces![if swapped { "!" } else { "" }], vote(condition.clone(), *site)].concat(),
            (false, true) => pieces![condition.negated()],
            (false, false) => pieces![condition.clone()],
        };
        self.line([pieces![opening], condition, pieces![") {"]].concat());
        self.indented(then);
        match &otherwise[..] {
            [] => {}
            [chained @ Statement::If { .. }] => return self.branches(chained, "} else if ("),
            _ => {
                self.line(pieces!["} else {"]);
                self.indented(otherwise);
            }
        }
        self.line(pieces!["}"]);
    }

    fn repeat(&mut self, repeat: &Loop) {
        let counted = match &repeat.header {
            Header::Count(count) if repeat.collective && !repeat.uniform => Some(count),
            _ => None,
        };
        if let Some(Count { start, end, more, .. }) = counted {
            let (test, last) = if more.is_some() { (" <= ", " + 1") } else { (" < ", "") };
            let (agree, site) = (Piece::support("AGREE_ON_COUNT"), Piece::site(repeat.site));
            let passes = pieces![
                start.clone(),
                test,
                end.clone(),
                " ? (ulong)",
                end.clone(),
                " - ",
                start.clone(),
                last,
                " : 0"
            ];
            self.line([pieces!["if (", agree, "(cl, "], passes, pieces![", ", site, ")) {"]].concat());
            self.depth += 1;
        }
        match repeat.unroll {
            Some(Unroll::Fully) => self.line(pieces!["#pragma unroll"]),
            Some(Unroll::By(passes)) => self.line(pieces![format!("#pragma unroll {passes}")]),
            None => {}
        }
        self.line(header(repeat));
        self.open.push(Open { target: repeat.target, is_loop: true, exit: None, next: None });
        self.indented(&repeat.body);
        let Open { exit, next, .. } = self.open.pop().expect("it was pushed above");
        self.label(next);
        self.line(pieces!["}"]);
        if counted.is_some() {
            self.depth -= 1;
            self.line(pieces!["}"]);
        }
        self.label(exit);
    }

    fn label(&mut self, label: Option<String>) {
        if let Some(label) = label {
            self.line(pieces![label, ":;"]);
        }
    }

    fn jump(&mut self, target: Target, keyword: &str, label: impl Fn(&mut Open) -> &mut Option<String>) {
        if self.open.iter().rfind(|open| open.is_loop).is_some_and(|open| open.target == target) {
            return self.line(pieces![keyword, ";"]);
        }
        let open = self.open.iter_mut().rfind(|open| open.target == target).expect("the parser found it");
        let label = label(open).get_or_insert_with(|| {
            self.labels += 1;
            format!("{keyword}_{}", self.labels)
        });
        let line = pieces![format!("goto {label};")];
        self.line(line);
    }
}

/// A loop that the group goes through together looks for a fault now and then, in case nothing else would end it.
fn persistence(call: &str) -> Vec<Piece> {
    pieces![Piece::support("PERSISTS"), call.to_owned()]
}

/// After a fault a loop may run on made-up values, so it stops, unless it is short or the group must stay together.
fn header(repeat: &Loop) -> Vec<Piece> {
    let Count { ty, counter, start, end, more, constant } = match &repeat.header {
        Header::While(Some(condition)) if repeat.collective && repeat.uniform && repeat.short => {
            return pieces!["while (", condition.clone(), ") {"];
        }
        Header::While(Some(condition)) if repeat.collective && repeat.uniform => {
            return [
                pieces!["while ((", condition.clone(), ") && "],
                persistence("(cl, ++cl->passes)"),
                pieces![") {"],
            ]
            .concat();
        }
        Header::While(condition) if repeat.collective => {
            let condition = condition.clone().unwrap_or_else(|| Term::bool(true));
            return [pieces!["while ("], vote(condition, repeat.site), pieces![") {"]].concat();
        }
        Header::While(Some(condition)) => return pieces!["while (!cl->faulted && (", condition.clone(), ")) {"],
        Header::While(None) => return pieces!["while (!cl->faulted) {"],
        Header::Count(count) => count,
    };
    let persists = repeat.collective && !repeat.short;
    let unless_faulted = match constant {
        _ if persists => [pieces![" && "], persistence(&format!("_before(cl, {counter})"))].concat(),
        _ if repeat.collective => Vec::new(),
        true if matches!(repeat.unroll, Some(Unroll::Fully)) => Vec::new(),
        true => pieces![" && CL_GOES_ON(", start.clone(), ", ", end.clone(), ")"],
        false => pieces![" && !cl->faulted"],
    };
    let opening = pieces!["for (", Piece::type_name(*ty), format!(" {counter} = "), start.clone()];
    let (test, step) = match more {
        Some(more) => (
            pieces![format!(", {more} = {counter} <= "), end.clone(), format!("; {more}")],
            pieces![format!("{more} = {counter} < "), end.clone(), format!(", {counter} += {more}) {{")],
        ),
        None => (pieces![format!("; {counter} < "), end.clone()], pieces![format!("{counter}++) {{")]),
    };
    let after = if persists { persistence(&format!("_after(cl, {counter}), ")) } else { Vec::new() };
    [opening, test, unless_faulted, pieces!["; "], after, step].concat()
}

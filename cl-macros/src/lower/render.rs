//! Statements as indented C.

use proc_macro2::Span;
use quote::quote;

use super::template::{Piece, Term, list, pieces};
use super::{Count, Header, Loop, Proviso, Statement};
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

/// `plain` if a value is uniform, which may be for the linker to say, and else `voted`.
fn unless_uniform(uniform: Option<&Proviso>, plain: Vec<Piece>, voted: Vec<Piece>) -> Vec<Piece> {
    match uniform {
        None => voted,
        Some(Proviso { callees }) if callees.is_empty() => plain,
        Some(Proviso { callees }) => {
            let (plain, voted) = (list(&plain), list(&voted));
            pieces![quote!(P::IfUniform(&[#(#callees),*], #plain, #voted))]
        }
    }
}

impl Renderer {
    fn indent(&self) -> String {
        "    ".repeat(self.depth)
    }

    fn whole_line(&self, pieces: Vec<Piece>) -> Vec<Piece> {
        [pieces![self.indent()], pieces, pieces!["\n"]].concat()
    }

    fn line(&mut self, pieces: Vec<Piece>) {
        self.text.extend(self.whole_line(pieces));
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
        let indent = self.indent();
        match statement {
            Statement::DeclareCopy(early) => self.text.push(quote!(P::DeclareCopy(#indent, #early)).into()),
            Statement::TakeCopy(early) => self.text.push(quote!(P::TakeCopy(#indent, #early)).into()),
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
        let Statement::If { condition, then, otherwise, site, uniform, collective } = statement else { unreachable!() };
        let swapped = then.is_empty();
        let (then, otherwise) = if swapped { (otherwise, then) } else { (then, otherwise) };
        let plain = pieces![if swapped { condition.negated() } else { condition.clone() }];
        let voted = [pieces![if swapped { "!" } else { "" }], vote(condition.clone(), *site)].concat();
        let condition = if *collective { unless_uniform(uniform.as_ref(), plain, voted) } else { plain };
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
            Header::Count(count) if repeat.collective => Some(count),
            _ => None,
        };
        let uniform = repeat.uniform.as_ref();
        let nesting = usize::from(counted.is_some() && uniform.is_none());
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
            let opening =
                self.whole_line([pieces!["if (", agree, "(cl, "], passes, pieces![", ", site, ")) {"]].concat());
            self.text.extend(unless_uniform(uniform, Vec::new(), opening));
        }
        self.depth += nesting;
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
        self.depth -= nesting;
        if counted.is_some() {
            self.text.extend(unless_uniform(uniform, Vec::new(), self.whole_line(pieces!["}"])));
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
        Header::While(condition) if repeat.collective => {
            let condition = condition.clone().unwrap_or_else(|| Term::bool(true));
            let plain = match repeat.short {
                true => pieces![condition.clone()],
                false => [pieces!["(", condition.clone(), ") && "], persistence("(cl, ++cl->passes)")].concat(),
            };
            let test = unless_uniform(repeat.uniform.as_ref(), plain, vote(condition, repeat.site));
            return [pieces!["while ("], test, pieces![") {"]].concat();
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

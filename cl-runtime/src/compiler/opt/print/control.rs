//! Statements. Blocks and jumps become `if`, `else`, `for` and `break` where they can, and `goto` where they cannot.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Printer;
use super::expression::{Expression, c_type};
use crate::compiler::emit::support;
use crate::compiler::ir::Unroll;
use crate::compiler::opt::ssa::{Arithmetic, Instruction, Kind, Label, Op, Site, Statement, Value, last};

/// Deeper than this, a branch ends in a `goto`, so that what follows it needs no `else`.
const MAX_INDENT: usize = 12;

#[derive(Default)]
pub struct State<'a> {
    targets: FxHashMap<Label, &'a Instruction>,
    /// The labels that a `goto` names.
    named: FxHashSet<Label>,
    /// The blocks after which the kernel does nothing more.
    final_blocks: FxHashSet<Label>,
    /// The innermost loop, and the block that `break` leaves.
    innermost: Option<(Label, Option<Label>)>,
    /// The parameters that their loops' headers advance.
    counters: FxHashSet<Value>,
}

/// Where control goes after the last line of a region.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Label(Label),
    /// Into code that no jump means.
    Elsewhere,
    End,
}

impl<'a> Printer<'a, '_> {
    pub(super) fn body(&mut self) {
        self.region(&self.kernel.code.body, Next::End);
        if self.has_failures || self.has_background_work() {
            self.line("return;");
        }
        if self.has_failures {
            self.text += "cl_failed:\n";
            self.line("cl_fault(cl, cl_at, cl_text, cl_a, cl_b);");
        }
    }

    fn arrives(&self, next: Next, target: Label) -> bool {
        next == Next::Label(target) || next == Next::End && self.control.final_blocks.contains(&target)
    }

    fn is_empty(&self, region: &[Statement]) -> bool {
        region.iter().all(|statement| self.inlining.is_silent(statement))
    }

    /// The region's jump, if nothing else is printed for it.
    fn bare_jump(&self, region: &[Statement]) -> Option<Label> {
        let (end, rest) = region.split_last()?;
        let jump = end.instruction()?;
        let Kind::Jump(target) = jump.kind else { return None };
        (self.is_empty(rest) && self.moves(target, jump).is_empty()).then_some(target)
    }

    fn region(&mut self, region: &'a [Statement], next: Next) {
        for (at, statement) in region.iter().enumerate() {
            let rest = &region[at + 1..];
            match statement {
                _ if self.inlining.is_silent(statement) => {}
                Statement::Let(value) => {
                    let computation = self.computation(*value);
                    self.define(*value, self.kernel.code[*value].line, &computation);
                }
                Statement::Do(instruction) => match instruction.kind {
                    Kind::If if self.branch(instruction, rest, next) => return,
                    Kind::If => {}
                    Kind::Block(label) => self.block(instruction, label, rest, next),
                    Kind::Loop(label, unroll) => self.repeat(instruction, label, unroll, next),
                    Kind::Jump(target) => self.jump(instruction, target, next),
                    _ => self.simple(instruction),
                },
            }
        }
    }

    fn name(&mut self, value: Value) -> String {
        let name = self.names.fresh(self.kernel.code[value].name);
        self.names.values.insert(value, name.clone());
        name
    }

    fn define(&mut self, value: Value, line: Site, expression: &Expression) {
        let text = match self.inlining.is_used(value) {
            true => format!("{} {} = {expression};", c_type(self.kernel.code[value].ty), self.name(value)),
            false => format!("{expression};"),
        };
        self.line_from(line, &text);
    }

    fn nested(&mut self, region: &'a [Statement], next: Next) {
        self.indent += 1;
        self.region(region, next);
        self.indent -= 1;
    }

    /// Returns whether it has printed the `rest` of its region too.
    fn branch(&mut self, branch: &'a Instruction, rest: &'a [Statement], next: Next) -> bool {
        let condition = branch.operands[0];
        let joins = match last(&branch.body).map(|end| &end.kind) {
            Some(Kind::Jump(target)) => self.arrives(next, *target),
            Some(Kind::Loop(..)) => next != Next::Elsewhere,
            _ => false,
        };
        let is_early_return = next == Next::End && self.bare_jump(&branch.body).is_some();
        if !joins || is_early_return || self.indent >= MAX_INDENT {
            let test = format!("if ({})", self.condition(condition, true));
            if let Some(target) = self.bare_jump(&branch.body) {
                let jump = self.jump_statement(target);
                self.line_from(branch.line, &format!("{test} {jump}"));
            } else {
                self.line_from(branch.line, &format!("{test} {{"));
                self.nested(&branch.body, Next::Elsewhere);
                self.line("}");
            }
            return false;
        }
        let is_nothing = |region| self.bare_jump(region).is_some_and(|target| self.arrives(next, target));
        let (holds, first, second) = match (is_nothing(&branch.body), is_nothing(rest)) {
            (true, _) => (false, rest, None),
            (false, is_alone) => (true, &branch.body[..], (!is_alone).then_some(rest)),
        };
        let test = self.condition(condition, holds);
        self.line_from(branch.line, &format!("if ({test}) {{"));
        self.nested(first, next);
        if let Some(second) = second {
            self.line("} else {");
            self.nested(second, next);
        }
        self.line("}");
        true
    }

    fn block(&mut self, block: &'a Instruction, label: Label, rest: &[Statement], next: Next) {
        self.control.targets.insert(label, block);
        // A result that a loop's first test passes a parameter for shares that parameter's variable.
        let repeat =
            block.body.iter().find(|statement| !self.inlining.is_silent(statement)).and_then(Statement::instruction);
        let repeat = repeat.filter(|repeat| matches!(repeat.kind, Kind::Loop(..)));
        let exit = repeat
            .and_then(|repeat| self.first_test(repeat))
            .and_then(|(_, test)| last(&test.body))
            .filter(|exit| exit.jumps_to(label));
        for (at, result) in
            block.results.iter().enumerate().filter(|(_, result)| self.inlining.is_used(**result)).collect::<Vec<_>>()
        {
            let parameter = exit.map(|exit| exit.operands[at]).filter(|value| !self.names.values.contains_key(value));
            let name = self.name(*result);
            let qualifier = if self.volatile_merges.contains(&label) { "volatile " } else { "" };
            self.line(&format!("{qualifier}{} {name};", c_type(self.kernel.code[*result].ty)));
            self.names.values.extend(
                parameter
                    .filter(|value| repeat.is_some_and(|repeat| repeat.results.contains(value)))
                    .map(|value| (value, name)),
            );
        }
        let is_last = self.is_empty(rest) || self.bare_jump(rest).is_some_and(|target| self.arrives(next, target));
        if is_last && next == Next::End {
            self.control.final_blocks.insert(label);
        }
        self.region(
            &block.body,
            if self.control.final_blocks.contains(&label) { Next::End } else { Next::Label(label) },
        );
        self.place_label(label);
    }

    fn place_label(&mut self, label: Label) {
        if self.control.named.contains(&label) {
            self.line(&format!("cl_label_{}:;", label.0));
        }
    }

    /// The branch that a loop's body starts with, and its position.
    fn first_test(&self, repeat: &'a Instruction) -> Option<(usize, &'a Instruction)> {
        let at = repeat.body.iter().position(|statement| !self.inlining.is_silent(statement))?;
        Some((at, repeat.body[at].instruction().filter(|test| matches!(test.kind, Kind::If))?))
    }

    /// The position of a parameter that each pass adds a constant to.
    fn counter(&self, repeat: &Instruction) -> Option<usize> {
        let (code, latch) = (&self.kernel.code, repeat.only_latch()?);
        (0..repeat.results.len()).find(|at| {
            let (parameter, next) = (repeat.results[*at], latch.operands[*at]);
            self.inlining.is_inline(next)
                && code.with_addend(next).0 == parameter
                && !self.names.values.contains_key(&parameter)
        })
    }

    fn repeat(&mut self, repeat: &'a Instruction, label: Label, unroll: Option<Unroll>, next: Next) {
        self.control.targets.insert(label, repeat);
        let counter = self.counter(repeat);
        let (mut start, mut step, first) = (String::new(), String::new(), self.expressions(&repeat.operands));
        let qualifier = if self.volatile_merges.contains(&label) { "volatile " } else { "" };
        for (at, (parameter, first)) in repeat.results.iter().zip(first).enumerate() {
            let assignment = match self.names.values.get(parameter) {
                Some(name) => format!("{name} = {first}"),
                None => format!(
                    "{qualifier}{} {} = {first}",
                    c_type(self.kernel.code[*parameter].ty),
                    self.name(*parameter)
                ),
            };
            if counter == Some(at) {
                start = assignment
            } else {
                self.line_from(repeat.line, &format!("{assignment};"))
            }
        }
        if let Some((at, latch)) = counter.zip(repeat.only_latch()) {
            let (name, value) = (self.names.values[&repeat.results[at]].clone(), latch.operands[at]);
            self.control.counters.insert(repeat.results[at]);
            step = match (self.kernel.code[value].op, self.kernel.code.with_addend(value).1) {
                (Op::Exact(Arithmetic::Add), 1) => format!("{name}++"),
                _ => format!("{name} = {}", self.expression(value)),
            };
        }
        let test = self
            .first_test(repeat)
            .filter(|(_, test)| self.bare_jump(&test.body).is_some_and(|target| self.arrives(next, target)));
        let condition =
            test.map(|(_, test)| format!(" {}", self.condition(test.operands[0], false))).unwrap_or_default();
        match unroll {
            Some(Unroll::By(passes)) => self.line(&format!("#pragma unroll {passes}")),
            Some(Unroll::Fully) => self.line("#pragma unroll"),
            None => {}
        }
        let separator = if step.is_empty() { "" } else { " " };
        self.line_from(repeat.line, &format!("for ({start};{condition};{separator}{step}) {{"));
        let outer =
            self.control.innermost.replace((label, if let Next::Label(after) = next { Some(after) } else { None }));
        self.nested(&repeat.body[test.map_or(0, |(at, _)| at + 1)..], Next::Label(label));
        self.place_label(label);
        self.control.innermost = outer;
        self.line("}");
    }

    /// The variables that a jump assigns, and their values.
    fn moves(&self, target: Label, jump: &Instruction) -> Vec<(String, Value)> {
        let results = self.control.targets[&target].results.iter().zip(&jump.operands);
        let moves = results.filter(|(result, _)| !self.control.counters.contains(result));
        let moves = moves.filter_map(|(result, value)| Some((self.names.values.get(result)?, *value)));
        moves
            .filter(|(name, value)| self.names.values.get(value) != Some(name))
            .map(|(name, value)| (name.clone(), value))
            .collect()
    }

    fn jump(&mut self, jump: &Instruction, target: Label, next: Next) {
        // The assignments happen at once, so a value that reads an earlier one's variable is computed ahead of all.
        let moves = self.moves(target, jump);
        let mut assignments = Vec::new();
        for (at, (name, value)) in moves.iter().enumerate() {
            let mut expression = self.expression(*value).to_string();
            let is_overwritten = |(earlier, _): &(String, Value)| {
                expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|word| word == earlier)
            };
            if moves[..at].iter().any(is_overwritten) {
                let copy = self.names.fresh("");
                self.line(&format!("{} {copy} = {expression};", c_type(self.kernel.code[*value].ty)));
                expression = copy;
            }
            assignments.push((
                format!("{name} = {expression};"),
                self.kernel.code[*value].line,
                self.inlining.is_inline(*value),
            ));
        }
        assignments.into_iter().for_each(
            |(text, line, is_computed)| if is_computed { self.line_from(line, &text) } else { self.line(&text) },
        );
        if !self.arrives(next, target) {
            let statement = self.jump_statement(target);
            self.line(&statement);
        }
    }

    fn jump_statement(&mut self, target: Label) -> String {
        match self.control.innermost {
            _ if self.control.final_blocks.contains(&target) => "return;".to_owned(),
            Some((repeat, _)) if repeat == target => "continue;".to_owned(),
            Some((_, Some(after))) if after == target => "break;".to_owned(),
            _ => {
                self.control.named.insert(target);
                format!("goto cl_label_{};", target.0)
            }
        }
    }

    fn simple(&mut self, instruction: &Instruction) {
        let Instruction { operands, results, line, .. } = instruction;
        let with_state = |this: &mut Self, snippet, site: Option<Site>| {
            let mut arguments = vec![Expression::primary("cl"), this.expression(operands[0])];
            arguments.extend(site.map(|site| Expression::primary(this.site(site))));
            Expression::call(this.support_with_state(snippet), &arguments)
        };
        let value = match &instruction.kind {
            Kind::Load(_) => self.load(instruction),
            Kind::Atomic(op) => self.atomic(instruction, *op),
            Kind::Vote(site) => with_state(self, support::AGREE, Some(*site)),
            Kind::VoteOnCount(site) => with_state(self, support::AGREE_ON_COUNT, Some(*site)),
            Kind::Persists => with_state(self, support::PERSISTS, None),
            Kind::Faulted => self.faulted(),
            Kind::Call(call) => return self.call(instruction, call),
            _ => {
                let statement = self.effect(instruction);
                return self.line_from(*line, &statement);
            }
        };
        if let Kind::Vote(site) | Kind::VoteOnCount(site) = instruction.kind {
            self.checks.push((site.function.template().file, site.line, &[support::DIVERGED]));
        }
        self.define(results[0], *line, &value);
    }

    fn effect(&mut self, instruction: &Instruction) -> String {
        let operands = &instruction.operands;
        match &instruction.kind {
            Kind::Store(access) => self.store(instruction, *access),
            Kind::ClearLocal => self.clear(instruction),
            Kind::Print(format) => self.printf(&format.0, &format.1, operands),
            Kind::Barrier if self.has_background_work() => {
                format!("{}(cl, 0, 0);", self.support(support::LAGGING_BARRIER))
            }
            Kind::Barrier => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".to_owned(),
            Kind::Check(fault) | Kind::Fail(fault) => {
                self.has_failures |= !self.kernel.defers_faults;
                let mut arguments = self.expressions(operands);
                arguments.insert(operands.len() - 2, Expression::primary(self.fault(*fault)));
                let snippet = match instruction.kind {
                    Kind::Fail(_) => support::FAIL,
                    _ if self.kernel.defers_faults => support::CHECK_AND_GO_ON,
                    _ => support::CHECK_OR_FAIL,
                };
                format!("{};", Expression::call(self.support_with_state(snippet), &arguments))
            }
            _ => unreachable!("`arrays` has lowered the copies"),
        }
    }
}

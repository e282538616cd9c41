//! The choice of a statement, and the simple ones.

use super::Generator;
use super::number::{Int, Interval, Operator, USIZE};
use super::scope::{Level, Scope, Variable};

/// No loop starts in a block that runs more often than this.
const MOST_PASSES: i128 = 8;

impl Generator {
    /// Adds what it declares to `scope`.
    pub(super) fn statement(&mut self, scope: &mut Scope) {
        let can_nest = scope.depth > 0;
        let can_repeat = can_nest && scope.passes <= MOST_PASSES;
        match self.rng.u32(..40) {
            0..4 => self.declaration(scope),
            4..7 => self.guarded_read(scope),
            7 => self.neighbouring_reads(scope),
            8 => self.assertion(scope),
            9..11 => self.assignment(scope),
            11..13 if !scope.loops.is_empty() || scope.exit.is_some() && self.one_in(3) => self.jump(scope),
            13..16 if can_nest => self.branch(scope),
            16..21 if can_repeat => self.counted_loop(scope),
            21..24 if can_repeat => self.iterator_loop(scope),
            24..26 if can_nest => self.private_array(scope),
            26..28 if can_nest => self.array_copy(scope),
            28..30 if can_nest => self.borrowing(scope),
            30 if can_nest => self.function(scope),
            31 if can_nest => self.helper(scope),
            32 | 33 if can_nest && self.can_add_buffer(scope) => self.output(scope),
            34..38 if !scope.writable().is_empty() => {
                let sequence = self.pick_recent(&scope.writable());
                self.write(&sequence, scope);
            }
            _ => {
                let start = self.leaf(scope);
                self.read_from(start, scope);
            }
        }
    }

    /// Up to `most` statements.
    pub(super) fn statements(&mut self, most: u32, scope: &mut Scope) {
        for _ in 0..self.rng.u32(..=most) {
            self.statement(scope);
        }
    }

    /// Makes the value a part of the program's result.
    pub(super) fn observe(&mut self, value: &Int) {
        self.body.line(format!("acc = mix(acc, {value} as u64);"));
    }

    /// Reads at an index that is computed from `start`.
    pub(super) fn read_from(&mut self, start: Int, scope: &Scope) {
        let index = self.grown(start, scope, 2);
        let sequence = self.sequence_for(&index, scope);
        let number = self.load(&sequence, index, scope);
        self.observe(&number);
    }

    /// Gives the value a name, unless it has one that cannot change.
    pub(super) fn named(&mut self, value: Int, level: Level, scope: &mut Scope) -> Int {
        let changes = scope.variables.iter().any(|variable| variable.is_assignable && variable.int.text == value.text);
        if value.is_name() && !changes {
            return value;
        }
        let name = self.fresh("v");
        self.body.line(format!("let {name} = {};", value.bare()));
        let variable = Int { text: name, ..value };
        scope.bind(variable.clone(), level);
        variable
    }

    fn declaration(&mut self, scope: &mut Scope) {
        let level = self.pick(&[Level::Launch, Level::Group, Level::Item, Level::Item, Level::Item]);
        let value = self.int(&scope.up_to(level), 3);
        let variable = self.named(value, level, scope);
        if self.rng.bool() { self.observe(&variable) } else { self.read_from(variable, scope) }
    }

    fn assignment(&mut self, scope: &mut Scope) {
        let assignable = Vec::from_iter(scope.variables.iter().filter(|variable| variable.is_assignable).cloned());
        if assignable.is_empty() {
            return self.assignable_variable(scope);
        }
        let variable = self.pick(&assignable).int;
        let value = if self.rng.bool() { self.grown(variable.clone(), scope, 2) } else { self.int(scope, 2) };
        let value = self.within(value, variable.usual, scope).cast(variable.ty);
        self.body.line(format!("{variable} = {};", value.bare()));
    }

    /// Declares one, changes it on some paths, and uses it as an index.
    fn assignable_variable(&mut self, scope: &mut Scope) {
        let (value, usual) = (self.int(scope, 1), Interval::new(0, self.rng.i128(3..40)));
        let value = self.within(value, usual, scope);
        let int = Int::new(self.fresh("m"), value.ty, usual);
        self.body.line(format!("let mut {int} = {};", value.bare()));
        scope.variables.push(Variable { int: int.clone(), level: Level::Item, is_assignable: true });
        let condition = self.condition(scope);
        let is_repeated = scope.passes <= MOST_PASSES && self.one_in(3);
        self.body.open(if is_repeated { "for _ in 0..3".to_owned() } else { format!("if {condition}") });
        self.read_from(int.clone(), &scope.nested());
        self.assignment(&mut scope.nested());
        self.body.close();
        self.read_from(int, scope);
    }

    fn branch(&mut self, scope: &Scope) {
        let condition = self.condition(scope);
        self.body.open(format!("if {condition}"));
        for (is_else, facts) in [(false, &condition.if_true), (true, &condition.if_false)] {
            if is_else && self.rng.bool() {
                break;
            } else if is_else {
                self.body.otherwise();
            }
            let mut inner = scope.nested().knowing(facts);
            let tested = inner.variables.iter().find(|variable| facts.iter().any(|fact| fact.0 == variable.int.text));
            match tested {
                Some(variable) if !self.one_in(4) => self.read_from(variable.int.clone(), &inner),
                _ => self.statement(&mut inner),
            }
            self.statements(u32::from(!is_else), &mut inner);
        }
        self.body.close();
    }

    /// What follows it knows that its condition is false.
    pub(super) fn jump(&mut self, scope: &mut Scope) {
        let header = scope.up_to(if scope.is_together { Level::Group } else { Level::Item });
        let jump = match (&scope.loops[..], scope.exit) {
            // It would also skip the programs that follow, so the usual launch does not take it.
            ([], Some(exit)) if scope.is_in_kernel => {
                let value = self.leaf(&header);
                let test = self.just_true(&value, &header);
                self.body.line(format!("if !({test}) {{ {exit}; }}"));
                return self.read_from(value, scope);
            }
            ([], Some(exit)) => exit.to_owned(),
            (loops, _) => {
                let target = self.pick_recent(loops);
                let keyword = if target.can_continue && self.rng.bool() { "continue" } else { "break" };
                format!("{keyword} {}", target.label)
            }
        };
        let condition = self.condition(&header);
        self.body.line(format!("if {condition} {{ {jump}; }}"));
        *scope = scope.clone().knowing(&condition.if_false);
    }

    /// Loads that could be one wide load.
    fn neighbouring_reads(&mut self, scope: &mut Scope) {
        let (count, value) = (self.pick(&[2, 3, 4, 4]), self.int(scope, 1));
        let value = self.within(value, Interval::new(0, 40), scope).cast(USIZE);
        let first = if self.rng.bool() { value.apply(Operator::Mul, &Int::literal(count, USIZE)) } else { value };
        let sequence = self.sequence_for(&first.plus(count - 1), scope);
        let count = count.min(sequence.len.lo);
        let first = self.within(first, Interval::new(0, sequence.len.lo - count), scope).cast(USIZE);
        let first = self.named(first, Level::Item, scope);
        for offset in self.offsets(count) {
            let number = self.number_in(&format!("{sequence}[{}]", first.plus(offset).bare()), &sequence);
            self.observe(&number);
        }
    }

    /// Those below `count`, mostly in order and complete.
    pub(super) fn offsets(&mut self, count: i128) -> Vec<i128> {
        let mut offsets = Vec::from_iter(0..count);
        if self.one_in(3) {
            self.rng.shuffle(&mut offsets);
        }
        if count > 2 && self.one_in(5) {
            offsets.remove(1);
        }
        offsets
    }
}

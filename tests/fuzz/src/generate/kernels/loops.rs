//! Loops over counters. Each ends within a few passes in every launch, or faults.

use super::Generator;
use super::number::{Int, Interval, Operator, TYPES, USIZE};
use super::scope::{Level, Loop, Scope};

/// A loop may go through a whole sequence that is at most this long in the usual launch.
pub const SHORT: i128 = 24;
/// How far a counter may step past its end.
const HEADROOM: i128 = 24;

/// A loop but for the statements in it.
#[derive(Default)]
pub struct Head {
    pub header: String,
    /// The lines at the start and at the end of each pass.
    pub first: Vec<String>,
    pub last: Vec<String>,
    pub counters: Vec<Int>,
    /// In the usual launch, at most.
    pub passes: i128,
    /// Whether another launch could make it long or endless, so that it must count its passes and break.
    pub needs_fuel: bool,
    /// What the counter is afterwards.
    pub result: Option<Int>,
}

/// The ends of a range.
pub struct Span {
    pub start: Int,
    pub end: Int,
    /// The greatest distance between them in the usual launch.
    pub len: i128,
}

impl Span {
    /// With the end, since a range may be inclusive.
    pub fn counter(&self, name: String, is_inclusive: bool) -> Int {
        let (lo, hi) = (self.start.usual.lo, self.end.usual.hi - i128::from(!is_inclusive));
        Int::new(name, self.start.ty, Interval::new(lo, hi.max(lo)))
    }

    pub fn range(&self, is_inclusive: bool) -> String {
        format!("({}{}{})", self.start, if is_inclusive { "..=" } else { ".." }, self.end)
    }
}

impl Generator {
    pub(super) fn counted_loop(&mut self, scope: &mut Scope) {
        let head = self.counted_head(&mut scope.clone());
        self.repeat(head, scope.nested(), scope);
    }

    /// Writes a loop of ordinary statements, whose body sees `inner`.
    pub(super) fn repeat(&mut self, head: Head, inner: Scope, scope: &mut Scope) {
        self.repeat_with(head, Level::Item, inner, scope, |generator, inner| generator.statements(2, inner));
    }

    /// `level` is that of all that the head is made of.
    pub(super) fn repeat_with(
        &mut self,
        mut head: Head,
        level: Level,
        mut inner: Scope,
        scope: &mut Scope,
        body: impl FnOnce(&mut Self, &mut Scope),
    ) {
        let label = format!("'{}", self.fresh("pass"));
        inner.loops.push(Loop { label: label.clone(), can_continue: head.last.is_empty() });
        if head.needs_fuel {
            let fuel = self.fresh("fuel");
            self.body.line(format!("let mut {fuel} = {}u32;", head.passes + 1));
            head.first.insert(0, format!("if {fuel} == 0 {{ break; }} {fuel} -= 1;"));
        }
        head.counters.iter().for_each(|counter| inner.bind(counter.clone(), level));
        let mut starts = head.counters.clone();
        if self.one_in(3) {
            let secondary = self.secondary_counter(&mut head, &inner, scope);
            inner.bind(secondary.clone(), Level::Item);
            scope.bind(secondary.clone(), Level::Item);
            starts = vec![secondary];
        }
        inner.passes *= head.passes.max(1);
        self.body.open(format!("{label}: {}", head.header));
        head.first.iter().for_each(|line| self.body.line(line));
        if self.one_in(6) {
            self.jump(&mut inner);
        }
        if !starts.is_empty() {
            let start = self.pick(&starts);
            self.read_from(start, &inner);
        }
        body(self, &mut inner);
        head.last.iter().for_each(|line| self.body.line(line));
        self.body.close();
        if let Some(result) = head.result.filter(|_| self.rng.bool()) {
            self.read_from(result, scope);
        }
    }

    /// One that steps along with the loop, up or down, in every pass or in some.
    fn secondary_counter(&mut self, head: &mut Head, inner: &Scope, scope: &Scope) -> Int {
        let (start, step) = (self.int(scope, 1), self.rng.i128(1..4));
        let distance = step * (head.passes + 1);
        let is_down = self.one_in(3);
        let start = self.within(start, Interval::new(0, 60), scope);
        let ty = Some(start.ty).filter(|ty| ty.holds(start.usual.plus(distance))).unwrap_or(USIZE);
        let usual = start.usual.hull(start.usual.plus(distance));
        let start = start.cast(ty).plus(if is_down { distance } else { 0 });
        let counter = Int::new(self.fresh("s"), ty, usual);
        self.body.line(format!("let mut {counter} = {};", start.bare()));
        let mut update = format!("{counter} {}= {};", if is_down { '-' } else { '+' }, self.exactly(step, ty, scope));
        if self.one_in(3) {
            update = format!("if {} {{ {update} }}", self.condition(inner));
        }
        if self.rng.bool() {
            head.first.push(update)
        } else {
            head.last.insert(0, update)
        }
        counter
    }

    /// It writes what comes before the loop.
    pub(super) fn counted_head(&mut self, scope: &mut Scope) -> Head {
        match self.rng.u32(..12) {
            0..3 => self.over_range(scope),
            3..5 => self.over_open_range(scope),
            5..8 => self.counting_up(scope),
            8..10 => self.counting_down(scope),
            10 => self.halving(scope),
            _ => self.bisecting(scope),
        }
    }

    /// Its ends are close in every launch, or in the wrong order.
    pub(super) fn short_span(&mut self, scope: &mut Scope) -> Span {
        let most = self.rng.i128(2..=6);
        let (base, count) = (self.loop_base(scope), self.at_most(most, scope));
        let (ty, len, count) = (base.ty, count.usual.hi, count.cast(base.ty));
        let short = Vec::from_iter(self.sequences(scope).into_iter().filter(|sequence| sequence.len.hi <= SHORT));
        let (start, end, len) = match self.rng.u32(..8) {
            0 if !short.is_empty() => {
                let whole = self.pick(&short).len();
                (Int::literal(self.rng.i128(0..2), USIZE), whole.clone(), whole.usual.hi)
            }
            1 if ty.is_signed => (Int::new(format!("(-{count})"), ty, count.usual.map(|end| -end)), count, 2 * len),
            2 => {
                let usual = Operator::Sub.exact(&base, &count).clamped(ty.range());
                (Int::new(format!("{base}.saturating_sub({count})"), ty, usual), base, len)
            }
            3 | 4 => {
                let limit = self.rng.i128(base.usual.lo..=base.usual.hi) + len;
                let (limit, end) = (self.exactly(limit, ty, scope), base.apply(Operator::Add, &count));
                (base, Int::new(format!("{end}.min({limit})"), ty, end.usual.combine(limit.usual, i128::min)), len)
            }
            _ if base.is_literal() && base.usual.lo == 0 => (base, count, len),
            _ => (base.clone(), base.apply(Operator::Add, &count), len),
        };
        Span { start, end, len }
    }

    /// Its ends are close only in the usual launch.
    fn open_span(&mut self, scope: &mut Scope) -> Span {
        let base = self.loop_base(scope);
        let start = if base.usual.hi - base.usual.lo < 8 { base } else { Int::literal(0, base.ty) };
        let end = start.usual.hi + self.rng.i128(1..7);
        Span { end: self.exactly(end, start.ty, scope), len: end - start.usual.lo, start }
    }

    /// A name or a literal, with room in its type to count from it.
    fn loop_base(&mut self, scope: &mut Scope) -> Int {
        if self.one_in(3) {
            return Int::literal(self.pick(&[0, 0, 0, 1]), self.pick(&TYPES));
        }
        let mut value = self.int(scope, 1);
        let least = if value.ty.is_signed { value.usual.lo - HEADROOM } else { 0 };
        if !value.ty.holds(Interval::new(least, value.usual.hi + HEADROOM)) {
            value = self.within(value, Interval::new(0, 60), scope);
        }
        self.named(value, Level::Item, scope)
    }

    fn over_range(&mut self, scope: &mut Scope) -> Head {
        let (span, is_inclusive) = (self.short_span(scope), self.one_in(3));
        let counter = span.counter(self.fresh("i"), is_inclusive);
        let header = format!("for {counter} in {}{}", span.range(is_inclusive), self.pick(&["", "", "", ".rev()"]));
        Head { header, counters: vec![counter], passes: span.len + 1, ..Head::default() }
    }

    /// The usual loop of a real kernel. If its end is far, the read at the start of each pass soon faults.
    fn over_open_range(&mut self, scope: &mut Scope) -> Head {
        let (span, is_inclusive) = (self.open_span(scope), self.one_in(4));
        let counter = span.counter(self.fresh("i"), is_inclusive);
        let adaptor = self.pick(&["", "", "", ".rev()", ".step_by(2)", ".rev().step_by(3)"]);
        let header = format!("for {counter} in {}{adaptor}", span.range(is_inclusive));
        let sequence = self.sequence_for(&counter, scope);
        let is_stopped = sequence.len.hi <= 2 * SHORT && Interval::new(0, sequence.len.lo - 1).holds(counter.usual);
        let number = self.number_in(&format!("{sequence}[{}]", counter.cast(USIZE).bare()), &sequence);
        let first = Vec::from_iter(is_stopped.then(|| format!("acc = mix(acc, {number} as u64);")));
        Head {
            header,
            first,
            counters: vec![counter],
            passes: span.len + 1,
            needs_fuel: !is_stopped,
            ..Head::default()
        }
    }

    /// Returns whether the span is open, too. The counter can wrap past the end of either kind.
    fn any_span(&mut self, scope: &mut Scope) -> (Span, bool) {
        let is_open = self.one_in(3);
        (if is_open { self.open_span(scope) } else { self.short_span(scope) }, is_open)
    }

    fn counting_up(&mut self, scope: &mut Scope) -> Head {
        let ((span, is_open), name) = (self.any_span(scope), self.fresh("i"));
        let (Span { start, end, len }, ty) = (&span, span.start.ty);
        let step = if self.rng.bool() { Int::literal(1, ty) } else { self.exactly(2, ty, scope) };
        let update = match self.one_in(4) {
            true => format!("{name} = {name}.wrapping_add({step});"),
            false => format!("{name} += {step};"),
        };
        self.body.line(format!("let mut {name} = {};", start.bare()));
        let reach = start.usual.hull(end.usual.plus(2));
        let (below, up_to) = (span.counter(name.clone(), false), span.counter(name.clone(), true));
        let mut head =
            Head { passes: len + 1, needs_fuel: true, result: Some(Int::new(&name, ty, reach)), ..Head::default() };
        let counter;
        (head.header, counter, head.last) = match self.rng.u32(..7) {
            0 => (format!("while {name} <= {end}"), up_to, vec![update]),
            1 => (format!("while {name} + {step} <= {end}"), below, vec![update]),
            2 => {
                head.first.push(update);
                (format!("while {name} < {end}"), Int::new(&name, ty, below.usual.plus(step.usual.lo)), Vec::new())
            }
            3 => {
                let counter = Int::new(&name, ty, below.usual.hull(start.usual));
                head.result = Some(Int::new(&name, ty, reach.hull(start.usual.plus(2))));
                ("loop".to_owned(), counter, vec![update, format!("if {name} >= {end} {{ break; }}")])
            }
            _ => {
                head.needs_fuel = is_open || !(step.is_literal() && step.usual.lo == 1);
                (format!("while {name} < {end}"), below, vec![update])
            }
        };
        Head { counters: vec![counter], ..head }
    }

    fn counting_down(&mut self, scope: &mut Scope) -> Head {
        let ((span, is_open), name) = (self.any_span(scope), self.fresh("i"));
        let (Span { start, end, len }, ty) = (&span, span.start.ty);
        self.body.line(format!("let mut {name} = {};", end.bare()));
        let result = Some(Int::new(&name, ty, end.usual.hull(start.usual.plus(-i128::from(ty.is_signed)))));
        let head = Head { passes: len + 1, needs_fuel: true, result, ..Head::default() };
        let (below, up_to) = (vec![span.counter(name.clone(), false)], vec![span.counter(name.clone(), true)]);
        let (update, above) = (vec![format!("{name} -= 1;")], format!("while {name} > {start}"));
        match self.rng.u32(..6) {
            0 | 1 if ty.is_signed => {
                Head { header: format!("while {name} >= {start}"), last: update, counters: up_to, ..head }
            }
            0 => {
                let step = self.exactly(2, ty, scope);
                let first = vec![format!("{name} -= {step};")];
                Head { header: format!("while {name} >= {start} + {step}"), first, counters: below, ..head }
            }
            2 => Head { header: above, last: update, counters: up_to, needs_fuel: is_open, ..head },
            _ => Head { header: above, first: update, counters: below, needs_fuel: is_open, ..head },
        }
    }

    /// Or doubling, which can wrap to 0.
    fn halving(&mut self, scope: &mut Scope) -> Head {
        let (value, name) = (self.int(scope, 1), self.fresh("i"));
        let limit = self.within(value, Interval::new(0, 40), scope);
        let counters = vec![Int::new(&name, limit.ty, Interval::new(1, limit.usual.hi.max(1)))];
        let is_doubling = self.one_in(3);
        let (start, test, updates) = match is_doubling {
            true => (Int::literal(1, limit.ty), format!("{name} <= {limit}"), ["*= 2", "<<= 1"]),
            false => (limit, format!("{name} > 0"), ["/= 2", ">>= 1"]),
        };
        self.body.line(format!("let mut {name} = {};", start.bare()));
        let last = vec![format!("{name} {};", self.pick(&updates))];
        Head { header: format!("while {test}"), last, counters, passes: 6, needs_fuel: is_doubling, ..Head::default() }
    }

    /// A binary search, or two counters that meet.
    fn bisecting(&mut self, scope: &mut Scope) -> Head {
        let span = self.short_span(scope);
        let [low, high, middle] = ["low", "high", "middle"].map(|stem| self.fresh(stem));
        self.body.line(format!("let (mut {low}, mut {high}) = ({}, {});", span.start, span.end));
        let result = Some(Int::new(&low, span.start.ty, span.start.usual.hull(span.end.usual)));
        let head = Head { header: format!("while {low} < {high}"), passes: span.len, result, ..Head::default() };
        if self.one_in(3) {
            let counters = vec![span.counter(low.clone(), false), span.counter(high.clone(), true)];
            return Head { counters, last: vec![format!("{low} += 1; {high} -= 1;")], ..head };
        }
        let counter = span.counter(middle.clone(), false);
        scope.bind(counter.clone(), Level::Item);
        let first = vec![format!("let {middle} = {low} + ({high} - {low}) / 2;")];
        let last =
            vec![format!("if {} {{ {low} = {middle} + 1; }} else {{ {high} = {middle}; }}", self.condition(scope))];
        Head { first, last, counters: vec![counter], ..head }
    }
}

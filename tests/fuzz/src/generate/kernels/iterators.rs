//! Chains of iterators. Each starts from a source that is short in every launch, so any adaptor may follow.

use super::Generator;
use super::loops::{Head, SHORT};
use super::number::{I64, Int, Interval, U64, USIZE};
use super::scope::{Level, Scope};
use super::sequence::Sequence;

struct Chain {
    text: String,
    pattern: String,
    /// What the pattern binds.
    numbers: Vec<Int>,
    slices: Vec<Sequence>,
    /// In the usual launch, at most.
    len: i128,
    is_double_ended: bool,
    is_exact_size: bool,
}

impl Chain {
    fn new(text: String, pattern: String, len: i128) -> Self {
        Self { text, pattern, numbers: Vec::new(), slices: Vec::new(), len, is_double_ended: true, is_exact_size: true }
    }
}

impl Generator {
    pub(super) fn iterator_loop(&mut self, scope: &mut Scope) {
        let writable = Vec::from_iter(scope.writable().into_iter().filter(|sequence| sequence.len.hi <= SHORT));
        if !writable.is_empty() && self.rng.bool() {
            let sequence = self.pick(&writable);
            return self.writing_loop(&sequence, scope);
        }
        let mut inner = scope.nested();
        let source = self.source(&mut inner);
        let chain = self.adapted(source, &mut inner);
        inner.sequences.extend(chain.slices.iter().cloned());
        if self.one_in(4) {
            return self.folding(chain, inner);
        }
        let mut numbers = chain.numbers;
        for slice in &chain.slices {
            let index = self.int(&inner, 1);
            numbers.push(self.load(slice, index, &inner));
        }
        let first = numbers.iter().map(|number| format!("acc = mix(acc, {number} as u64);")).collect();
        numbers.truncate(numbers.len() - chain.slices.len());
        let header = format!("for {} in {}", chain.pattern, chain.text);
        self.repeat(Head { header, first, counters: numbers, passes: chain.len, ..Head::default() }, inner, scope);
    }

    fn folding(&mut self, chain: Chain, mut inner: Scope) {
        chain.numbers.iter().for_each(|number| inner.bind(number.clone(), Level::Item));
        let value = self.int(&inner, 1);
        let sequence = chain.slices.last().cloned().unwrap_or_else(|| self.sequence_for(&value, &inner));
        let number = self.load(&sequence, value, &inner);
        let Chain { text, pattern, .. } = chain;
        self.body.line(match self.rng.u32(..3) {
            0 => format!("acc = mix(acc, {text}.position(|{pattern}| {number} & 3 == 1).unwrap_or(99) as u64);"),
            1 => format!("acc = {text}.map(|{pattern}| {number} as u64).fold(acc, |hash, value| mix(hash, value));"),
            _ => format!("acc = {text}.fold(acc, |hash, {pattern}| mix(hash, {number} as u64));"),
        });
    }

    pub(super) fn writing_loop(&mut self, sequence: &Sequence, scope: &Scope) {
        let (mut inner, name) = (scope.nested().without(sequence), self.fresh("place"));
        let (text, place) = match self.one_in(4) {
            true => (format!("{sequence}.chunks_mut({})", self.exactly(2, USIZE, &inner)), format!("{name}[0]")),
            false => (format!("{sequence}.iter_mut()"), format!("(*{name})")),
        };
        let chain = self.adapted(Chain::new(text, name, sequence.len.hi), &mut inner);
        chain.numbers.iter().for_each(|number| inner.bind(number.clone(), Level::Item));
        self.body.open(format!("for {} in {}", chain.pattern, chain.text));
        self.store(&place, sequence, &inner);
        self.body.close();
    }

    /// It marks in `scope` what it borrows.
    fn source(&mut self, scope: &mut Scope) -> Chain {
        let name = self.fresh("e");
        if self.one_in(3) {
            let (span, is_inclusive) = (self.short_span(scope), self.one_in(3));
            let ty = span.start.ty;
            let is_exact_size = if is_inclusive { ty.bits <= 16 } else { ![U64, I64].contains(&ty) };
            let numbers = vec![span.counter(name.clone(), is_inclusive)];
            return Chain { numbers, is_exact_size, ..Chain::new(span.range(is_inclusive), name, span.len + 1) };
        }
        let sequence = self.any_sequence(scope);
        let (slice, len) = match sequence.len.hi > SHORT || self.one_in(3) {
            true => self.short_subslice(&sequence, scope),
            false => (sequence.name.clone(), sequence.len),
        };
        // A loop over an array by value goes through a copy, so its body may change the array.
        if sequence.is_array && slice == sequence.name && self.rng.bool() {
            let numbers = vec![self.number_in(&name, &sequence)];
            return Chain { numbers, ..Chain::new(format!("{slice}.into_iter()"), name, len.hi) };
        }
        *scope = scope.clone().sharing(&sequence);
        if self.one_in(3) {
            let (method, size) = (self.pick(&["chunks", "chunks_exact", "windows"]), self.rng.i128(1..=len.lo.min(4)));
            let text = format!("{slice}.{method}({})", self.exactly(size, USIZE, scope).bare());
            let part = sequence.part(name.clone(), Interval::new(if method == "chunks" { 1 } else { size }, size));
            return Chain { slices: vec![part], ..Chain::new(text, name, len.hi) };
        }
        let numbers = vec![self.number_in(&name, &sequence)];
        match self.one_in(4) {
            true => Chain { numbers, ..Chain::new(format!("{slice}.iter().copied()"), name, len.hi) },
            false => Chain { numbers, ..Chain::new(format!("{slice}.iter()"), format!("&{name}"), len.hi) },
        }
    }

    fn adapted(&mut self, mut chain: Chain, scope: &mut Scope) -> Chain {
        for _ in 0..self.rng.u32(..4) {
            let adaptor = match self.rng.u32(..8) {
                0 | 1 if chain.is_double_ended => {
                    chain.text += ".rev()";
                    continue;
                }
                2 => format!("step_by({})", self.count(1, 3, scope)),
                3 => format!("skip({})", self.count(0, 2, scope)),
                4 => format!("take({})", self.count(1, 6, scope)),
                5 => {
                    let other = self.source(scope);
                    chain.pattern = format!("({}, {})", chain.pattern, other.pattern);
                    chain.numbers.extend(other.numbers);
                    chain.slices.extend(other.slices);
                    chain.len = chain.len.min(other.len);
                    chain.is_exact_size &= other.is_exact_size;
                    format!("zip({})", other.text)
                }
                _ => {
                    let position = Int::new(self.fresh("k"), USIZE, Interval::new(0, chain.len.max(1) - 1));
                    chain.pattern = format!("({position}, {})", chain.pattern);
                    chain.numbers.push(position);
                    "enumerate()".to_owned()
                }
            };
            chain.text = format!("{}.{adaptor}", chain.text);
            chain.is_double_ended &= chain.is_exact_size;
        }
        chain
    }

    /// A `usize` between these in the usual launch.
    fn count(&mut self, least: i128, most: i128, scope: &Scope) -> Int {
        if self.one_in(4) {
            let value = self.leaf(scope);
            return self.within(value, Interval::new(least, most), scope).cast(USIZE);
        }
        let usual = self.rng.i128(least..=most);
        self.exactly(usual, USIZE, scope)
    }
}

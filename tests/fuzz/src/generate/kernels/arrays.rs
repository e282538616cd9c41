//! Private arrays and their copies, subslices, and references that are chosen at run time.

use super::Generator;
use super::loops::SHORT;
use super::number::{Int, Interval, USIZE};
use super::scope::{Level, Scope};
use super::sequence::Sequence;

/// Of up to 8 bytes each, so that some arrays pass the 1 KiB from which the compiler counts them as large.
const LARGE_LENS: [i128; 3] = [40, 130, 260];

impl Generator {
    pub(super) fn private_array(&mut self, scope: &mut Scope) {
        let array = self.new_array(scope);
        scope.sequences.push(array.clone());
        self.write(&array, scope);
        self.statements(1, &mut scope.nested());
        self.read(&array, scope);
    }

    fn new_array(&mut self, scope: &Scope) -> Sequence {
        let len = if self.one_in(6) { self.pick(&LARGE_LENS) } else { self.rng.i128(1..=9) };
        let element = self.element();
        let array = Sequence::new(self.fresh("array"), element, len);
        let values = self.values(element);
        self.declare(Sequence { values, is_writable: true, is_array: true, ..array }, scope)
    }

    fn declare(&mut self, array: Sequence, scope: &Scope) -> Sequence {
        let len = array.len.lo;
        let value = match self.rng.u32(..3) {
            0 if len <= 4 => {
                format!("[{}]", Vec::from_iter((0..len).map(|_| self.new_element(&array, scope))).join(", "))
            }
            1 if len * scope.passes <= LARGE_LENS[0] => {
                let (mut inner, at) = (scope.clone(), Int::new(self.fresh("k"), USIZE, Interval::new(0, len - 1)));
                inner.bind(at.clone(), Level::Item);
                format!("std::array::from_fn(|{at}: usize| {})", self.new_element(&array, &inner))
            }
            _ => format!("[{}; {len}]", self.new_element(&array, scope)),
        };
        self.body.line(format!("let mut {array}: {} = {value};", array.array_type()));
        array
    }

    fn any_index(&mut self, sequence: &Sequence, scope: &Scope) -> Int {
        let value = self.int(scope, 1);
        self.index(value, &sequence.len(), scope)
    }

    /// Observes one element, or all of a short sequence.
    pub(super) fn read(&mut self, sequence: &Sequence, scope: &Scope) {
        if sequence.len.hi * scope.passes <= 2 * SHORT && self.one_in(3) {
            let number = self.number_in("element", sequence);
            return self.body.line(format!("for &element in {sequence}.iter() {{ acc = mix(acc, {number} as u64); }}"));
        }
        let index = self.int(scope, 2);
        let number = self.load(sequence, index, scope);
        self.observe(&number);
    }

    pub(super) fn write(&mut self, sequence: &Sequence, scope: &Scope) {
        let is_short = sequence.len.hi <= SHORT && scope.depth > 0;
        let others = scope.clone().without(sequence);
        match self.rng.u32(..12) {
            0 | 1 if is_short => self.writing_loop(sequence, scope),
            2 if is_short => self.body.line(format!("{sequence}.reverse();")),
            3 => {
                let (part, _) = self.short_subslice(sequence, &mut others.clone());
                let value = self.new_element(sequence, &others);
                self.body.line(format!("{part}.fill({value});"));
            }
            4 => {
                let mut indices = others.clone();
                let [a, b] = [(); 2].map(|()| {
                    let index = self.any_index(sequence, &others);
                    self.named(index, Level::Item, &mut indices)
                });
                self.body.line(format!("{sequence}.swap({a}, {b});"));
            }
            _ => {
                let index = self.any_index(sequence, scope);
                self.store(&format!("{sequence}[{}]", index.bare()), sequence, scope);
            }
        }
    }

    /// Copies an array, changes one of the two, and reads both there. A copy that is wrongly elided shows.
    pub(super) fn array_copy(&mut self, scope: &mut Scope) {
        let arrays = Vec::from_iter(scope.sequences.iter().filter(|sequence| sequence.is_array).cloned());
        let original = if arrays.is_empty() { self.new_array(scope) } else { self.pick(&arrays) };
        let copy = Sequence { name: self.fresh("copy"), is_writable: true, level: Level::Item, ..original.clone() };
        let index = self.any_index(&original, scope);
        let at = self.named(index, Level::Item, scope);
        if self.one_in(3) {
            let condition = self.condition(scope);
            self.declare(copy.clone(), scope);
            self.body.line(format!("if {condition} {{ {copy} = {original}; }}"));
        } else {
            self.body.line(format!("let mut {copy} = {original};"));
        }
        let changed = if original.is_writable && self.rng.bool() { &original } else { &copy };
        self.store(&format!("{changed}[{at}]"), changed, scope);
        match self.rng.u32(..6) {
            0 if original.is_writable => self.body.line(format!("std::mem::swap(&mut {original}, &mut {copy});")),
            1 if copy.len.lo <= 4 => {
                let turned = Vec::from_iter((0..copy.len.lo).map(|to| format!("{copy}[{}]", (to + 1) % copy.len.lo)));
                self.body.line(format!("{copy} = [{}];", turned.join(", ")));
            }
            2 => self.helper_on(&copy, &scope.clone().with(&copy)),
            _ => {}
        }
        for array in [&original, &copy] {
            let number = self.number_in(&format!("{array}[{at}]"), array);
            self.observe(&number);
        }
        scope.sequences.push(copy);
    }

    /// The text of a subslice with a few elements in the usual launch, and their count.
    pub(super) fn short_subslice(&mut self, sequence: &Sequence, scope: &mut Scope) -> (String, Interval) {
        let len = self.rng.i128(1..=sequence.len.lo.min(6));
        let (count, value) = (self.exactly(len, USIZE, scope), self.int(scope, 1));
        let start = self.index(value, &sequence.len().plus(1 - len), scope);
        let start = self.named(start, Level::Item, scope);
        let range = match self.rng.u32(..6) {
            0 => format!("[..{count}]"),
            1 => format!("[{start}..][..{count}]"),
            2 => format!("[{start}..={start} + {}]", count.plus(-1)),
            _ => format!("[{start}..{start} + {count}]"),
        };
        (format!("{sequence}{range}"), count.usual)
    }

    /// Takes a reference to a part of a sequence, or to one of two, and uses it.
    pub(super) fn borrowing(&mut self, scope: &Scope) {
        let (sequence, name) = (self.any_sequence(scope), self.fresh("part"));
        let is_writable = sequence.is_writable && self.rng.bool();
        let borrow = if is_writable { "&mut " } else { "&" };
        let release =
            |scope: Scope, lent: &Sequence| if is_writable { scope.without(lent) } else { scope.sharing(lent) };
        let mut inner = release(scope.nested(), &sequence);
        let (value, part) = match self.rng.u32(..6) {
            0 | 1 => {
                let (other, condition) = (self.alternative(&sequence, is_writable, &inner), self.condition(&inner));
                inner = release(inner, &other);
                let values = sequence.values.zip(other.values).map(|(a, b)| a.hull(b));
                let part = Sequence { values, ..sequence.part(name, sequence.len.hull(other.len)) };
                (format!("if {condition} {{ {borrow}{sequence}[..] }} else {{ {borrow}{other}[..] }}"), part)
            }
            2 | 3 => {
                let value = self.int(&inner, 1);
                let start = self.within(value, Interval::new(0, sequence.len.lo - 1), &inner).cast(USIZE);
                let part = sequence.part(name, sequence.len.combine(start.usual, |len, start| len - start));
                match (self.rng.bool(), is_writable) {
                    (true, false) => (format!("{sequence}.split_at({}).1", start.bare()), part),
                    (true, true) => (format!("{sequence}.split_at_mut({}).1", start.bare()), part),
                    (false, _) => (format!("{borrow}{sequence}[{start}..]"), part),
                }
            }
            _ => {
                let (text, len) = self.short_subslice(&sequence, &mut inner);
                (format!("{borrow}{text}"), sequence.part(name, len))
            }
        };
        self.body.line(format!("let {part} = {value};"));
        self.use_slice(&Sequence { is_writable, ..part }, inner);
        if is_writable {
            self.read(&sequence, scope);
        }
    }

    pub(super) fn use_slice(&mut self, slice: &Sequence, scope: Scope) {
        let mut scope = scope.with(slice);
        if slice.is_writable {
            self.write(slice, &scope);
        }
        self.statements(1, &mut scope);
        self.read(slice, &scope);
    }

    /// Another sequence with the same elements, of another length and often in another address space.
    fn alternative(&mut self, first: &Sequence, is_writable: bool, scope: &Scope) -> Sequence {
        let len = (first.len.lo + self.rng.i128(-2..=2)).clamp(1, LARGE_LENS[0]);
        match self.rng.u32(..3) {
            0 | 1 if !is_writable && self.can_add_input(scope) => self.input(first.element, len),
            0 if !is_writable => self.table(first.element, len),
            _ => {
                let array = first.part(self.fresh("array"), Interval::point(len));
                self.declare(Sequence { is_writable: true, is_array: true, ..array }, scope)
            }
        }
    }
}

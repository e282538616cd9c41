//! Buffers, slices, arrays and tables alike: reading and writing their elements.

use std::fmt;

use super::Generator;
use super::number::{I8, I16, I32, I64, Int, Interval, Type, U8, U16, U32, U64, USIZE};
use super::scope::{Level, Scope};

const NUMBERS: [Type; 12] = [U8, U8, U16, U32, U32, U32, U64, USIZE, I8, I16, I32, I64];
/// The fields of [`cl_fuzz::kernels::Record`].
const RECORD: [(&str, Type); 4] = [(".key", U32), (".step", I16), (".tags[0]", U8), (".tags[1]", U8)];
const LONGEST_TABLE: i128 = 48;
/// Longer buffers would slow down the search for edges.
pub const LONGEST_BUFFER: i128 = 600;

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Number(Type),
    Float,
    Array(Type, i128),
    Record,
}

#[derive(Clone)]
pub struct Sequence {
    pub name: String,
    pub element: Element,
    /// In the usual launch, where it is never empty.
    pub len: Interval,
    /// What each number in it lies in during the usual launch, if that is less than its type's range.
    pub values: Option<Interval>,
    pub level: Level,
    pub is_writable: bool,
    /// Whether the name is of an array itself, which can be copied, and not of a reference.
    pub is_array: bool,
}

impl Element {
    /// The type of each number in it.
    pub fn numbers(self) -> Vec<Type> {
        match self {
            Self::Number(ty) => vec![ty],
            Self::Float => vec![U32],
            Self::Array(ty, len) => vec![ty; len as usize],
            Self::Record => RECORD.map(|(_, ty)| ty).to_vec(),
        }
    }

    /// An element's text, with `number` for each of its numbers.
    pub fn build(self, mut number: impl FnMut(Type) -> Int) -> String {
        let mut number = |ty| number(ty).bare().to_owned();
        match self {
            Self::Number(ty) => number(ty),
            Self::Float => format!("({}) as f32", number(I32)),
            Self::Array(ty, len) => format!("[{}]", Vec::from_iter((0..len).map(|_| number(ty))).join(", ")),
            Self::Record => {
                format!("Record {{ key: {}, step: {}, tags: [{}; 2] }}", number(U32), number(I16), number(U8))
            }
        }
    }
}

impl Sequence {
    /// A slice that may differ between work-items, with any values.
    pub fn new(name: String, element: Element, len: i128) -> Self {
        let len = Interval::point(len);
        Self { name, element, len, values: None, level: Level::Item, is_writable: false, is_array: false }
    }

    pub fn len(&self) -> Int {
        Int::new(format!("{self}.len()"), USIZE, self.len)
    }

    pub fn array_type(&self) -> String {
        format!("[{}; {}]", self.element, self.len.lo)
    }

    /// A shared reference to some of its elements.
    pub fn part(&self, name: String, len: Interval) -> Self {
        Self { name, len, level: Level::Item, is_writable: false, is_array: false, ..self.clone() }
    }
}

impl Generator {
    pub(super) fn element(&mut self) -> Element {
        let ty = self.pick(&NUMBERS);
        match self.rng.u32(..10) {
            0 => Element::Float,
            1 => Element::Record,
            2 => Element::Array(ty, self.rng.i128(2..=4)),
            _ => Element::Number(ty),
        }
    }

    /// Often small, so that they serve as indices.
    pub(super) fn values(&mut self, element: Element) -> Option<Interval> {
        (element != Element::Float && self.rng.bool()).then(|| Interval::new(0, self.rng.i128(1..20)))
    }

    /// Something to read at `index`. A new one is made just long enough, or a little longer if a launch can shorten it.
    pub(super) fn sequence_for(&mut self, index: &Int, scope: &Scope) -> Sequence {
        let needed = match index.usual {
            Interval { lo: 0.., hi: hi @ ..LONGEST_BUFFER } => hi + 1,
            _ => self.rng.i128(1..=LONGEST_TABLE),
        };
        if self.can_add_input(scope) && !self.one_in(3) {
            let (element, slack) = (self.element(), self.rng.i128(0..=8));
            return self.input(element, needed + slack);
        }
        let known = self.sequences(scope);
        if known.is_empty() || needed <= LONGEST_TABLE && self.one_in(4) {
            let ty = self.pick(&NUMBERS);
            let element = if self.one_in(6) { Element::Array(ty, 2) } else { Element::Number(ty) };
            return self.table(element, needed.min(LONGEST_TABLE));
        }
        self.pick_recent(&known)
    }

    pub(super) fn any_sequence(&mut self, scope: &Scope) -> Sequence {
        let last = Int::literal(self.rng.i128(3..24), USIZE);
        self.sequence_for(&last, scope)
    }

    pub(super) fn sequences(&self, scope: &Scope) -> Vec<Sequence> {
        let inputs = self.own.inputs.iter().filter(|_| scope.is_in_kernel);
        inputs.chain(&scope.sequences).cloned().collect()
    }

    pub(super) fn table(&mut self, element: Element, len: i128) -> Sequence {
        let (name, greatest) = (self.fresh("TABLE"), self.pick(&[3, 9, 20, 127]));
        let values = (element != Element::Float).then_some(Interval::new(0, greatest));
        let table = Sequence { values, level: Level::Launch, is_array: true, ..Sequence::new(name, element, len) };
        let elements =
            Vec::from_iter((0..len).map(|_| element.build(|ty| Int::literal(self.rng.i128(0..=greatest), ty))));
        let keyword = self.pick(&["const", "const", "static"]);
        self.items.line(format!("{keyword} {table}: {} = [{}];", table.array_type(), elements.join(", ")));
        table
    }

    /// A number from the element at `index`, which is first brought into bounds if need be.
    pub(super) fn load(&mut self, sequence: &Sequence, index: Int, scope: &Scope) -> Int {
        if self.one_in(12) {
            let number = self.number_in("element", sequence);
            let text = format!("{sequence}.get({}).map_or(0, |&element| {number})", index.cast(USIZE).bare());
            return Int::new(text, number.ty, number.usual.hull(Interval::point(0)));
        }
        let at = self.index(index, &sequence.len(), scope);
        let element = match self.one_in(12) {
            true => format!("(*{sequence}.get({}).unwrap())", at.bare()),
            false => format!("{sequence}[{}]", at.bare()),
        };
        match sequence.element {
            Element::Array(ty, len) if self.rng.bool() => {
                let inner = self.leaf(scope);
                let inner = self.index(inner, &Int::literal(len, USIZE), scope);
                Int::new(format!("{element}[{}]", inner.bare()), ty, sequence.values.unwrap_or(ty.range()))
            }
            _ => self.number_in(&element, sequence),
        }
    }

    /// One of the numbers in `element`, which is the text of one of the sequence's elements.
    pub(super) fn number_in(&mut self, element: &str, sequence: &Sequence) -> Int {
        let (path, ty) = match sequence.element {
            Element::Number(ty) => (String::new(), ty),
            Element::Float => (".to_bits()".to_owned(), U32),
            Element::Array(ty, len) => (format!("[{}]", self.rng.i128(0..len)), ty),
            Element::Record => {
                let (path, ty) = self.pick(&RECORD);
                (path.to_owned(), ty)
            }
        };
        Int::new(format!("{element}{path}"), ty, sequence.values.unwrap_or(ty.range()))
    }

    /// An element that the sequence may hold.
    pub(super) fn new_element(&mut self, sequence: &Sequence, scope: &Scope) -> String {
        let steps = u32::from(matches!(sequence.element, Element::Number(_)));
        sequence.element.build(|ty| {
            let value = self.int(scope, steps);
            match sequence.values {
                Some(values) => self.within(value, values, scope).cast(ty),
                None if self.rng.bool() => Int::new(format!("(acc as {ty} ^ {})", value.cast(ty)), ty, ty.range()),
                None => value.cast(ty),
            }
        })
    }

    /// A statement that changes the element whose text is `place`, or a part of it.
    pub(super) fn store(&mut self, place: &str, sequence: &Sequence, scope: &Scope) {
        let statement = if sequence.values.is_none() && sequence.element != Element::Float && self.one_in(3) {
            let part = self.number_in(place, sequence);
            let value = self.int(scope, 1).cast(part.ty);
            match self.rng.bool() {
                true => format!("{part} ^= {};", value.bare()),
                false => format!("{part} = {part}.wrapping_add({});", value.bare()),
            }
        } else {
            format!("{place} = {};", self.new_element(sequence, scope))
        };
        self.body.line(statement);
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(ty) => write!(f, "{ty}"),
            Self::Float => f.write_str("f32"),
            Self::Array(ty, len) => write!(f, "[{ty}; {len}]"),
            Self::Record => f.write_str("Record"),
        }
    }
}

impl fmt::Display for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

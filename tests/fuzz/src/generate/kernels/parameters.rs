//! A kernel's parameters, which its programs add as they need them, and the code that launches it.

use std::ops::Range;

use cl_fuzz::kernels::{GROUP, Role};

use super::number::{Int, Interval, TYPES, Type, U64, USIZE, WIDE_TYPES};
use super::scope::{Level, Scope};
use super::sequence::{Element, Sequence};
use super::shape::{Kind, Shape};
use super::text::Text;
use super::{Generator, PROGRAMS_PER_KERNEL};

/// For each program. With two for its integers, four programs and what they share stay within 24 launch arguments.
const BUFFERS: usize = 3;
const FIELDS: usize = 5;
/// How much longer than usual a launch can make a buffer. With that a cast to `u8` changes its length.
const MOST_GROWTH: i128 = 256;

/// The parts of a [`cl_fuzz::kernels::Kernel`] and of the kernel's signature, as text.
#[derive(Default)]
pub struct Signature {
    declarations: Vec<String>,
    /// For `launch` and for the plain copy alike.
    arguments: Vec<String>,
    settings: Vec<String>,
    buffers: Vec<String>,
    buffer_names: Vec<String>,
}

/// What one program has added.
#[derive(Default)]
pub struct Own {
    pub integers: Vec<Int>,
    pub inputs: Vec<Sequence>,
    buffers: usize,
    has_output: bool,
    /// The parameter that holds all integers but the first, if it is a struct.
    struct_name: Option<String>,
    /// Each field's declaration, and its value in a launch.
    fields: Vec<(String, String)>,
}

/// How a kernel takes a buffer.
#[derive(Clone, Copy, PartialEq)]
enum Taken {
    Whole,
    /// As an element parameter.
    OneEach,
}

impl Signature {
    pub fn new(shape: &Shape) -> Self {
        let mut signature = Self::default();
        for (side, &usual) in shape.grid.iter().enumerate() {
            let most = if side < shape.dimensions { 2 * usual + 1 } else { 1 };
            signature.setting(&format!("grid[{side}]"), Role::GridSide, usual, Interval::new(1, most));
        }
        let group = shape.group.filter(|_| shape.kind == Kind::Groups).unwrap_or([1; 3]);
        for (side, usual) in group.into_iter().enumerate() {
            let other = shape.other_width.filter(|_| side == 0).unwrap_or(usual);
            let range = Interval::point(usual).hull(Interval::point(other));
            signature.setting(&format!("group[{side}]"), Role::GroupSide, usual, range);
        }
        if shape.kind != Kind::Elements {
            signature.arguments.push("‹[0, 1, 2].map(|side| values[side] as usize), ›".to_owned());
        }
        if shape.kind == Kind::Groups {
            signature.parameter("g", "Group", "«Group, »".to_owned());
        }
        if shape.other_width.is_some() {
            signature.value("group_width", USIZE, format!("values[{}] as usize", GROUP.start));
        }
        // It has room for a larger grid, so that the programs' own buffers set the limit.
        let len = 3 * shape.variable("cells").usual.lo;
        let hashes = Sequence::new("hashes".to_owned(), Element::Array(U64, PROGRAMS_PER_KERNEL.into()), len);
        let taken = if shape.kind == Kind::Elements { Taken::OneEach } else { Taken::Whole };
        signature.buffer(&Sequence { is_writable: true, ..hashes }, taken);
        signature
    }

    /// Returns its position.
    fn setting(&mut self, name: &str, role: Role, usual: i128, Interval { lo, hi }: Interval) -> usize {
        self.settings
            .push(format!("Setting {{ name: {name:?}, role: Role::{role:?}, usual: {usual}, range: {lo}..={hi} }}"));
        self.settings.len() - 1
    }

    fn parameter(&mut self, name: &str, ty: impl std::fmt::Display, argument: String) {
        self.declarations.push(format!("{name}: {ty}"));
        self.arguments.push(argument);
    }

    fn value(&mut self, name: &str, ty: impl std::fmt::Display, value: String) {
        self.parameter(name, ty, value + ", ");
    }

    fn buffer(&mut self, sequence: &Sequence, taken: Taken) {
        let Sequence { name, element, len, values, is_writable, .. } = sequence;
        let numbers = element.numbers();
        let widths = Vec::from_iter(numbers.iter().map(|ty| ty.bits / 8));
        let length = match taken {
            Taken::Whole => {
                self.setting(&format!("{name}.len()"), Role::Length, len.lo, Interval::new(0, len.lo + MOST_GROWTH))
            }
            Taken::OneEach => 0,
        };
        let peak = values.map(|values| {
            let range = if *element == Element::Float { values } else { numbers[0].range() };
            self.setting(&format!("{name}.peak"), Role::Integer, values.hi, range)
        });
        self.buffers.push(format!(
            "BufferParameter {{ name: {name:?}, widths: &{widths:?}, length: {length}, peak: {peak:?}, mutable: {is_writable} }}"
        ));
        self.buffer_names.push(name.clone());
        let (borrow, view) = if *is_writable { ("&mut ", "view_as_mut") } else { ("&", "view_as") };
        let (ty, part) = match taken {
            Taken::Whole => (format!("{borrow}[{element}]"), ".."),
            Taken::OneEach => (format!("{borrow}{element}"), "global_id(0)"),
        };
        self.parameter(name, ty, format!("{borrow}‹*{name}.{view}()?›«{name}.elements()[{part}]», "));
    }

    pub fn declarations(&self) -> String {
        self.declarations.join(", ")
    }

    /// The items after the kernel.
    pub fn description(&self, seeds: Range<u64>) -> Text {
        let (settings, buffers) = (self.settings.join(", "), self.buffers.join(", "));
        let arguments = self.arguments.concat();
        let call = format!(
            "let [{}] = &mut buffers[..] else {{ unreachable!() }}; kernel(‹queue, ›{arguments})",
            self.buffer_names.join(", ")
        );
        let mut text = Text::default();
        text.line(format!(
            "‹pub const KERNEL: Kernel = Kernel {{ seeds: {seeds:?}, settings: &[{settings}], buffers: &[{buffers}], \
             plain: plain::START, launch: |queue, values, buffers| {{ ›\
             «pub const START: WorkItem = |values, mut buffers| Box::pin(async move {{ »{call}‹ }} }};›«.await }});»"
        ));
        text
    }
}

impl Generator {
    pub(super) fn begin_parameters(&mut self, scope: &mut Scope) {
        let struct_name = (!self.one_in(4)).then(|| self.fresh("args"));
        self.own = Own { struct_name, ..Own::default() };
        if self.shape.kind == Kind::Elements && self.rng.bool() {
            let element = self.element();
            let input = Sequence { values: self.values(element), ..Sequence::new(self.fresh("each"), element, 1) };
            self.add_buffer(&input, Taken::OneEach);
            let number = self.number_in(&format!("(*{input})"), &input);
            scope.bind(number, Level::Item);
        }
    }

    pub(super) fn end_parameters(&mut self) {
        let Own { struct_name: Some(name), fields, .. } = std::mem::take(&mut self.own) else { return };
        if !fields.is_empty() {
            let ty = name.replace("args_", "Args");
            let (declarations, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
            self.items.line(format!("‹#[derive(Clone, Copy, ClType)] ›struct {ty} {{ {} }}", declarations.join(", ")));
            self.signature.value(&name, &ty, format!("{ty} {{ {} }}", values.join(", ")));
        }
    }

    pub(super) fn can_add_integer(&self, scope: &Scope) -> bool {
        scope.is_in_kernel && self.own.integers.len() < 1 + if self.own.struct_name.is_some() { FIELDS } else { 1 }
    }

    /// A new integer argument or field with this usual value, of any type that holds it.
    pub(super) fn integer(&mut self, usual: i128) -> Int {
        let point = Interval::point(usual);
        let holding = |types: &[Type]| Vec::from_iter(types.iter().copied().filter(|ty| ty.holds(point)));
        let used = self.pick(&holding(&TYPES));
        let ty = if self.one_in(24) { self.pick(&holding(&WIDE_TYPES)) } else { used };
        let name = self.fresh("n");
        let holder = self.own.struct_name.as_ref().filter(|_| !self.own.integers.is_empty());
        let path = holder.map_or(name.clone(), |holder| format!("{holder}.{name}"));
        let value = format!("values[{}] as {ty}", self.signature.setting(&path, Role::Integer, usual, ty.range()));
        match holder {
            Some(_) => self.own.fields.push((format!("{name}: {ty}"), format!("{name}: {value}"))),
            None => self.signature.value(&name, ty, value),
        }
        let int = Int::new(path, ty, point).cast(used);
        self.own.integers.push(int.clone());
        int
    }

    pub(super) fn can_add_buffer(&self, scope: &Scope) -> bool {
        scope.is_in_kernel && self.own.buffers < BUFFERS
    }

    /// It leaves room for an output.
    pub(super) fn can_add_input(&self, scope: &Scope) -> bool {
        scope.is_in_kernel && self.own.buffers + usize::from(!self.own.has_output) < BUFFERS
    }

    pub(super) fn input(&mut self, element: Element, len: i128) -> Sequence {
        let values = self.values(element);
        let input = Sequence { values, level: Level::Launch, ..Sequence::new(self.fresh("input"), element, len) };
        self.add_buffer(&input, Taken::Whole);
        self.own.inputs.push(input.clone());
        input
    }

    /// Without a length it is an element parameter.
    pub(super) fn output_buffer(&mut self, name: String, element: Element, len: Option<i128>) -> Sequence {
        let output = Sequence { is_writable: true, ..Sequence::new(name, element, len.unwrap_or(1)) };
        self.add_buffer(&output, if len.is_some() { Taken::Whole } else { Taken::OneEach });
        output
    }

    /// An output that starts with zeros and small subnormal floats, in every launch.
    pub(super) fn subnormal_buffer(&mut self, name: String, len: i128) -> Sequence {
        let bits = Some(Interval::new(0, 3));
        let output = Sequence { values: bits, is_writable: true, ..Sequence::new(name, Element::Float, len) };
        self.add_buffer(&output, Taken::Whole);
        output
    }

    fn add_buffer(&mut self, sequence: &Sequence, taken: Taken) {
        self.own.buffers += 1;
        self.own.has_output |= sequence.is_writable;
        self.signature.buffer(sequence, taken);
    }
}

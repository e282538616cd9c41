//! Writes to buffers. Each buffer has one statement, which gives every work-item other elements in *every* launch, or
//! updates them with one commutative atomic operation.

use super::Generator;
use super::number::{I32, I64, Int, Interval, Operator, U8, U32, U64, USIZE};
use super::scope::{Level, Scope};
use super::sequence::{Element, Sequence};
use super::shape::Kind;

impl Generator {
    pub(super) fn output(&mut self, scope: &Scope) {
        if !self.can_add_buffer(scope) {
            return;
        }
        let mut inner = scope.nested();
        match self.rng.u32(..15) {
            0..3 if self.shape.kind == Kind::Elements => {
                let (name, element) = (self.fresh("each"), self.element());
                let output = self.output_buffer(name, element, None);
                self.store(&format!("(*{output})"), &output, &inner);
            }
            3..5 => self.own_slice(inner),
            5..7 => self.own_neighbours(&mut inner),
            7 => self.own_column(&mut inner),
            8 => self.grid_stride(&mut inner),
            9..12 => self.histogram(&inner),
            _ => self.own_element(&mut inner),
        }
    }

    /// A new buffer in which the usual launch reaches `last`.
    fn output_up_to(&mut self, last: i128) -> Sequence {
        let (name, element, slack) = (self.fresh("output"), self.element(), self.rng.i128(0..8));
        self.output_buffer(name, element, Some(last + 1 + slack))
    }

    /// The same for all work-items and all passes.
    fn offset(&mut self, scope: &Scope) -> Int {
        let uniform = scope.up_to(Level::Launch);
        let value = self.int(&uniform, 1);
        self.within(value, Interval::new(0, 12), &uniform).cast(USIZE)
    }

    /// `cell * width`, perhaps with an offset, and perhaps computed in 32 bits.
    fn share_start(&mut self, width: &Int, scope: &mut Scope) -> Int {
        let ty = if self.one_in(4) { self.pick(&[U32, I32]) } else { USIZE };
        let mut start = self.shape.variable("cell").cast(ty);
        if width.text != Int::literal(1, USIZE).text {
            start = start.apply(Operator::Mul, width);
        }
        if self.rng.bool() {
            start = start.apply(Operator::Add, &self.offset(scope));
        }
        self.named(start.cast(USIZE), Level::Item, scope)
    }

    fn own_element(&mut self, scope: &mut Scope) {
        let (cell, cells) = (self.shape.variable("cell"), self.shape.variable("cells"));
        let uniform = scope.up_to(Level::Launch);
        let at = match self.rng.u32(..8) {
            0 => self.exactly(cell.usual.hi, USIZE, &uniform).apply(Operator::Sub, &cell),
            1 => Int::new("(cell ^ 1)", USIZE, Interval::new(0, cell.usual.hi | 1)),
            2 => Int::new(format!("((cell + {}) % cells)", self.at_most(5, &uniform)), USIZE, cell.usual),
            3 | 4 => {
                // An odd factor gives distinct products even where they wrap.
                let stride = Int::new(format!("({} | 1)", self.exactly(3, USIZE, &uniform)), USIZE, Interval::point(3));
                self.share_start(&stride, scope)
            }
            _ => self.share_start(&Int::literal(1, USIZE), scope),
        };
        let (at, output) = (self.named(at.clone(), Level::Item, scope), self.output_up_to(at.usual.hi));
        let header = match self.rng.u32(..10) {
            0 => format!("if {at} < {output}.len()"),
            1 => format!("if {at} <= {output}.len()"),
            2 => format!("if cell < {}", self.exactly(cells.usual.lo - 1, USIZE, scope)),
            3 => format!("if {}", self.condition(scope)),
            4 => {
                self.body.open(format!("if let Some(place) = {output}.get_mut({at})"));
                self.store("(*place)", &output, scope);
                return self.body.close();
            }
            _ => return self.store(&format!("{output}[{at}]"), &output, scope),
        };
        self.body.open(header);
        self.store(&format!("{output}[{at}]"), &output, scope);
        self.body.close();
    }

    /// The size of each work-item's share: small and the same for all in every launch, and not 0 in the usual one.
    fn share_width(&mut self, scope: &mut Scope) -> Int {
        let width = self.at_most(5, &scope.up_to(Level::Launch));
        let width = if width.usual.lo == 0 { width.plus(1) } else { width };
        self.named(width, Level::Launch, scope)
    }

    fn own_slice(&mut self, mut scope: Scope) {
        let width = self.share_width(&mut scope);
        let start = self.share_start(&width, &mut scope);
        let output = self.output_up_to(start.usual.hi + width.usual.hi - 1);
        let own = Sequence { is_writable: true, ..output.part(self.fresh("own"), width.usual) };
        let value = match self.rng.u32(..4) {
            0 => format!("{output}.chunks_exact_mut({width}).nth(cell).unwrap()"),
            1 => format!("&mut {output}[{start}..][..{width}]"),
            _ => format!("&mut {output}[{start}..{start} + {width}]"),
        };
        self.body.line(format!("let {own} = {value};"));
        self.use_slice(&own, scope);
    }

    /// Stores that could be one wide store, sometimes with a load of one of them between.
    fn own_neighbours(&mut self, scope: &mut Scope) {
        let count = self.pick(&[2, 3, 4, 4]);
        let start = self.share_start(&Int::literal(count, USIZE), scope);
        let output = self.output_up_to(start.usual.hi + count - 1);
        for offset in self.offsets(count) {
            self.store(&format!("{output}[{}]", start.plus(offset).bare()), &output, scope);
            if self.one_in(5) {
                let at = start.plus(self.rng.i128(0..count));
                let number = self.number_in(&format!("{output}[{}]", at.bare()), &output);
                self.observe(&number);
            }
        }
    }

    /// A row or a column of a matrix.
    fn own_column(&mut self, scope: &mut Scope) {
        let (width, cells) = (self.share_width(scope), self.shape.variable("cells"));
        let output = self.output_up_to(width.usual.hi * cells.usual.lo - 1);
        let counter = Int::new(self.fresh("i"), USIZE, Interval::new(0, width.usual.hi - 1));
        let at =
            if self.rng.bool() { format!("cell * {width} + {counter}") } else { format!("{counter} * cells + cell") };
        self.body.open(format!("for {counter} in 0..{width}"));
        scope.bind(counter, Level::Item);
        self.store(&format!("{output}[{at}]"), &output, scope);
        self.body.close();
    }

    fn grid_stride(&mut self, scope: &mut Scope) {
        let last = self.rng.i128(0..3 * self.shape.variable("cells").usual.lo);
        let output = self.output_up_to(last);
        let end = if self.rng.bool() { output.len() } else { self.exactly(last + 1, USIZE, scope) };
        self.strided_stores(&output, ["cell", "cells"], &end, scope);
    }

    /// Each of `count` work-items stores to every `count`th element from its `id` on. A far `end` faults.
    pub(super) fn strided_stores(&mut self, target: &Sequence, [id, count]: [&str; 2], end: &Int, scope: &Scope) {
        let (mut inner, is_while) = (scope.clone(), self.rng.bool());
        let counter = Int::new(self.fresh("i"), USIZE, Interval::new(0, end.usual.hi - 1));
        inner.bind(counter.clone(), Level::Item);
        if is_while {
            self.body.line(format!("let mut {counter} = {id};"));
            self.body.open(format!("while {counter} < {end}"));
        } else {
            self.body.open(format!("for {counter} in ({id}..{end}).step_by({count})"));
        }
        self.store(&format!("{target}[{counter}]"), target, &inner);
        if is_while {
            self.body.line(format!("{counter} += {count};"));
        }
        self.body.close();
    }

    fn histogram(&mut self, scope: &Scope) {
        let (index, name) = (self.int(scope, 2), self.fresh("bins"));
        let len = if Interval::new(0, 99).holds(index.usual) { index.usual.hi + 2 } else { self.rng.i128(1..20) };
        if self.one_in(3) {
            let bins = self.subnormal_buffer(name, len);
            return self.float_update(&bins, index, scope);
        }
        let element = self.atomic_element();
        let bins = self.output_buffer(name, element, Some(len));
        self.atomic_update(&bins, index, scope);
    }

    /// Adds small whole numbers, or subnormal ones, which a device's own instruction may flush to zero. Either kind has
    /// the same sum in any order.
    fn float_update(&mut self, bins: &Sequence, index: Int, scope: &Scope) {
        let (index, byte) = (self.index(index, &bins.len(), scope), self.int(scope, 1).cast(U8));
        let value = if self.rng.bool() { format!("f32::from_bits({byte} as u32)") } else { format!("{byte} as f32") };
        self.body.line(format!("{bins}[{}].atomic_add({value});", index.bare()));
    }

    pub(super) fn atomic_element(&mut self) -> Element {
        Element::Number(self.pick(&[U32, U32, I32, U64, I64]))
    }

    /// Its result is unused, so the order of the work-items does not matter.
    pub(super) fn atomic_update(&mut self, bins: &Sequence, index: Int, scope: &Scope) {
        let index = self.index(index, &bins.len(), scope);
        let (method, value) = (self.pick(&["add", "add", "sub", "min", "max"]), self.new_element(bins, scope));
        self.body.line(format!("{bins}[{}].atomic_{method}({value});", index.bare()));
    }
}

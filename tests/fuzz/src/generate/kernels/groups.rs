//! Local memory and barriers. In each *exchange*, work-items write their own elements of a tile, meet at a barrier, and
//! read any. The text for the plain copy moves the tile in and out around that.

use super::Generator;
use super::number::{Int, Interval, USIZE};
use super::scope::{Level, Scope};
use super::sequence::{Element, Sequence};

impl Generator {
    /// A barrier in a branch or a loop. PoCL copies all code that follows one, so it belongs at the end of a kernel.
    pub(super) fn nested_barrier(&mut self, scope: &mut Scope) {
        let mut uniform = scope.up_to(Level::Group);
        match self.rng.u32(..7) {
            0 | 1 => {
                let condition = self.condition(&uniform);
                self.body.open(format!("if {condition}"));
                self.single_exchange(&scope.nested_together().knowing(&condition.if_true));
                self.body.close();
            }
            2..5 => {
                let tile = (!self.one_in(3)).then(|| self.tile());
                let head = self.counted_head(&mut uniform);
                self.repeat_with(head, Level::Group, scope.nested_together(), scope, |generator, inner| match tile {
                    Some(tile) => {
                        generator.exchange(&tile, inner);
                        generator.body.line("g.barrier()«.await»;");
                    }
                    None => generator.single_exchange(inner),
                });
            }
            5 => self.reduction(scope),
            _ => self.doubtful_branch(scope),
        }
    }

    pub(super) fn unconditional_barrier(&mut self, scope: &Scope) {
        if self.one_in(4) { self.exchange_in_helper(scope) } else { self.single_exchange(scope) }
    }

    fn single_exchange(&mut self, scope: &Scope) {
        let tile = self.tile();
        self.exchange(&tile, scope);
    }

    /// With one or two elements for each work-item, and sometimes more that stay zero.
    fn tile(&mut self) -> Sequence {
        let items = self.shape.variable("items").usual.lo;
        let len = items * self.pick(&[1, 1, 1, 2]) + self.pick(&[0, 0, 0, 1, 2]);
        let element = if self.one_in(3) { self.atomic_element() } else { self.element() };
        self.allocate(element, len)
    }

    fn allocate(&mut self, element: Element, len: i128) -> Sequence {
        let tile = Sequence::new(self.fresh("tile"), element, len);
        self.body.line(format!("let {tile} = «&mut »g.local::<{}>(«\"{tile}\"»);", tile.array_type()));
        tile
    }

    fn begin_writing(&mut self, tile: &Sequence) {
        self.body.line(format!("«g.copy_in(\"{tile}\", {tile}); »// Each work-item writes to {tile}."));
    }

    fn end_writing(&mut self, tile: &Sequence) {
        self.body
            .line(format!("«g.copy_out(\"{tile}\", {tile}); »g.barrier()«.await»;« g.copy_in(\"{tile}\", {tile});»"));
    }

    fn exchange(&mut self, tile: &Sequence, scope: &Scope) {
        // Without a barrier of their own, the statements here must not jump.
        let inner = scope.nested();
        self.begin_writing(tile);
        self.write_own(tile, &inner);
        self.end_writing(tile);
        self.use_slice(tile, inner);
        if self.rng.bool() {
            // Any element that was left out must be zero, or what an earlier pass wrote.
            let number = self.number_in(&format!("{tile}[(rank + 1) % {tile}.len()]"), tile);
            self.observe(&number);
        }
    }

    /// The writes cover the tile in some launches and not in others.
    fn write_own(&mut self, tile: &Sequence, scope: &Scope) {
        let (items, len) = (self.shape.variable("items").usual.lo, tile.len.lo);
        let is_atomic = matches!(tile.element, Element::Number(ty) if ty.bits >= 32);
        let indices: &[&str] = match self.rng.u32(..10) {
            0 | 1 if is_atomic => {
                let index = self.int(scope, 1);
                return self.atomic_update(tile, index, scope);
            }
            2 | 3 => {
                let end = self.exactly(len, USIZE, scope);
                return self.strided_stores(tile, ["rank", "items"], &end, scope);
            }
            4..7 if len >= 2 * items => &["2 * rank", "2 * rank + 1"],
            _ if len >= 2 * items => &["rank", "rank + items"],
            4 | 5 if len > items => &["rank + 1"],
            6 => &["items - 1 - rank"],
            _ => &["rank"],
        };
        let test = match self.rng.u32(..5) {
            0 => Some(format!("rank < {}", self.exactly(items, USIZE, scope))),
            1 => Some(self.condition(scope).to_string()),
            _ => None,
        };
        test.iter().for_each(|test| self.body.open(format!("if {test}")));
        indices.iter().for_each(|index| self.store(&format!("{tile}[{index}]"), tile, scope));
        test.iter().for_each(|_| self.body.close());
    }

    /// The usual tree, whose stride halves.
    fn reduction(&mut self, scope: &Scope) {
        let element = self.atomic_element();
        let tile = self.allocate(element, self.shape.variable("items").usual.lo);
        self.begin_writing(&tile);
        self.store(&format!("{tile}[rank]"), &tile, scope);
        self.end_writing(&tile);
        let half = self.exactly(tile.len.lo / 2, USIZE, &scope.up_to(Level::Group));
        let (start, stride) = (if self.rng.bool() { "items / 2" } else { half.bare() }, self.fresh("stride"));
        self.body.line(format!("let mut {stride} = {start};"));
        self.body.open(format!("while {stride} > 0"));
        self.begin_writing(&tile);
        self.body.line(format!("if rank < {stride} {{ {tile}[rank] ^= {tile}[rank + {stride}]; }}"));
        self.end_writing(&tile);
        self.body.line(format!("{stride} /= 2;"));
        self.body.close();
        self.read(&tile, scope);
    }

    fn exchange_in_helper(&mut self, scope: &Scope) {
        let mut inner = Scope { is_together: true, ..scope.of_helper() };
        let argument = self.leaf(scope);
        let parameter = Int { text: self.fresh("p"), ..argument.clone() };
        let parameters = format!("g: Group, rank: usize, items: usize, {parameter}: {}", parameter.ty);
        for int in [self.shape.variable("items"), self.shape.variable("rank"), parameter] {
            inner.bind(int, Level::Item);
        }
        let name = self.define_helper(&parameters, true, |generator| generator.single_exchange(&inner));
        self.body.line(format!("acc = {name}(acc, g, rank, items, {})«.await»;", argument.bare()));
    }

    /// A barrier under a condition that is the same in the whole group in the usual launch only, so its vote must stay.
    fn doubtful_branch(&mut self, scope: &Scope) {
        let value = self.leaf(scope);
        let value = self.within(value, Interval::new(0, 999), scope);
        let test = self.just_true(&value, scope);
        self.body.line(format!("if g.uniform({test}) {{ g.barrier()«.await»; }}"));
        self.body.line("g.barrier()«.await»;");
    }
}

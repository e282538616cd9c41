//! Lowers the arrays that are still in memory, in three steps.
//!
//! 1. An array inside a struct becomes a variable of its own.
//! 2. A copy is dropped where both sides can share one variable. Rust copies an array whenever it is passed or returned.
//! 3. The other copies become loops.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::Footprint;
use crate::compiler::ir::Type;
use crate::compiler::opt::ssa::{
    Access, Address, Base, Builder, Copier, Instruction, Kernel, Kind, Liveness, Object, Origin, Pass, Statement, Ty,
    alignment, element_wise, rewrite, size, visit,
};

/// Every base must be a constant.
pub fn lower_arrays(mut kernel: Kernel) -> Kernel {
    let parts = split(&mut kernel);
    if !parts.is_empty() {
        kernel = rewrite(
            kernel,
            &mut Moves { parts, shared: FxHashMap::default(), dropped: FxHashSet::default(), expands: false },
        );
    }
    let (shared, dropped) = share(&kernel);
    rewrite(kernel, &mut Moves { parts: FxHashMap::default(), shared, dropped, expands: true })
}

/// Adds the new variables, and returns the new base for each old one.
fn split(kernel: &mut Kernel) -> FxHashMap<Base, Base> {
    let footprint = Footprint::of(kernel, &Liveness::of(&kernel.code));
    let (mut moved, mut made) = (FxHashMap::default(), FxHashMap::default());
    visit(&kernel.code.body, &mut |instruction| {
        for base in instruction.addresses().iter().filter_map(|at| kernel.code.base(instruction.operands[*at])) {
            let object = kernel.objects[base.object()];
            let can_split = object.is_variable() && !footprint.usages[base.object()].is_opaque;
            let part = can_split.then(|| kernel.shapes.part_at(object.ty, base.byte())).flatten();
            let Some((start, ty)) = part.map(|part| part.array).filter(|(_, ty)| ty.id != object.ty.id) else {
                continue;
            };
            let first = made.entry((base.object(), start)).or_insert_with(|| {
                kernel.objects.push(Object { ty, ..object });
                Base::of(kernel.objects.len() - 1, &object)
            });
            moved.insert(base, first.plus(base.byte() - start));
        }
    });
    moved
}

/// When a variable is in use, by positions in the text.
#[derive(Clone)]
struct Lifetime {
    positions: RangeInclusive<usize>,
    writes: Vec<usize>,
}

#[derive(Default)]
struct Timeline<'a> {
    position: usize,
    lifetimes: FxHashMap<usize, Lifetime>,
    /// Inner ones first.
    loops: Vec<RangeInclusive<usize>>,
    copies: Vec<(usize, &'a Instruction)>,
}

impl<'a> Timeline<'a> {
    fn note(&mut self, kernel: &Kernel, region: &'a [Statement]) {
        for instruction in region.iter().filter_map(Statement::instruction) {
            self.position += 1;
            let now = self.position;
            for &at in instruction.addresses() {
                let object = kernel.code.base(instruction.operands[at]).map_or(0, Base::object);
                let lifetime =
                    self.lifetimes.entry(object).or_insert(Lifetime { positions: now..=now, writes: Vec::new() });
                lifetime.positions = *lifetime.positions.start()..=now;
                if !matches!((&instruction.kind, at), (Kind::Load(_), _) | (Kind::Copy(_), 2)) {
                    lifetime.writes.push(now);
                }
            }
            self.note(kernel, &instruction.body);
            match instruction.kind {
                Kind::Copy(_) => self.copies.push((now, instruction)),
                Kind::Loop(..) => self.loops.push(now..=self.position),
                _ => {}
            }
        }
    }

    /// A variable that is used both inside and outside a loop is in use throughout it.
    fn extend_over_loops(&mut self) {
        for Lifetime { positions, .. } in self.lifetimes.values_mut() {
            for repeat in &self.loops {
                if repeat.contains(positions.start()) != repeat.contains(positions.end()) {
                    *positions = *positions.start().min(repeat.start())..=*positions.end().max(repeat.end());
                }
            }
        }
    }
}

/// Returns the object that stands in for each dropped one, and the copies that are then not needed.
fn share(kernel: &Kernel) -> (FxHashMap<usize, usize>, FxHashSet<usize>) {
    let mut timeline = Timeline::default();
    timeline.note(kernel, &kernel.code.body);
    timeline.extend_over_loops();
    let (mut shared, mut dropped) = (FxHashMap::<usize, usize>::default(), FxHashSet::default());
    for (now, copy) in timeline.copies {
        let Kind::Copy(ty) = copy.kind else { continue };
        let whole = |at: usize| {
            let base =
                kernel.code.base(copy.operands[at]).filter(|_| kernel.code.bits(copy.operands[at + 1]) == Some(0))?;
            let object = shared.get(&base.object()).copied().unwrap_or(base.object());
            (base.byte() == 0 && kernel.objects[object].ty.id == ty.id).then_some(object)
        };
        let (Some(to), Some(from)) = (whole(0), whole(2)) else { continue };
        let (new, old) = (&timeline.lifetimes[&to], &timeline.lifetimes[&from]);
        let is_variable = |object: usize| matches!(kernel.objects[object].origin, Origin::Variable);
        let is_move = is_variable(from) && *old.positions.end() == now;
        let is_view = (is_variable(from) || kernel.objects[from].is_read_only())
            && new.writes == [now]
            && !old.writes.iter().any(|write| new.positions.contains(write));
        if to == from || is_variable(to) && *new.positions.start() == now && (is_move || is_view) {
            let positions = *old.positions.start()..=*old.positions.end().max(new.positions.end());
            let writes = old.writes.iter().chain(&new.writes).copied().filter(|write| *write != now).collect();
            timeline.lifetimes.insert(from, Lifetime { positions, writes });
            shared.insert(to, from);
            dropped.insert(copy.key());
        }
    }
    (shared, dropped)
}

struct Moves {
    parts: FxHashMap<Base, Base>,
    shared: FxHashMap<usize, usize>,
    dropped: FxHashSet<usize>,
    expands: bool,
}

impl Pass for Moves {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        if old.addresses().is_empty() {
            return copier.copy_instruction(self, old);
        }
        let mut operands = copier.get_all(&old.operands);
        for &at in old.addresses() {
            let Some(mut base) = copier.old.base(old.operands[at]) else { continue };
            base = self.parts.get(&base).copied().unwrap_or(base);
            if let Some(&object) = self.shared.get(&base.object()) {
                let objects = &mut copier.new.kernel.objects;
                if objects[object].name.is_empty() {
                    objects[object].name = objects[base.object()].name;
                }
                base = Base::of(object, &objects[object]).plus(base.byte());
            }
            operands[at] = copier.new.constant(Ty::BASE, base.0);
        }
        let address = |at: usize| Address { base: operands[at], offset: operands[at + 1] };
        match old.kind {
            Kind::Copy(_) if self.dropped.contains(&old.key()) => {}
            Kind::Copy(ty) if self.expands => copy(&mut copier.new, ty, address(0), Some(address(2))),
            Kind::Zero(ty) if self.expands => copy(&mut copier.new, ty, address(0), None),
            _ => {
                let results = copier.emit_like(old, old.kind.clone(), &operands);
                copier.set_results(old, &results);
            }
        }
    }
}

/// Copies an array element by element, or zeroes it if there is nothing to copy `from`.
fn copy(new: &mut Builder, array: &'static Type, to: Address, from: Option<Address>) {
    let (element, unit) = (array.element(), alignment(array));
    let len = array.fixed_len().unwrap_or(0);
    new.repeat(len, element_wise(array), |new, index| {
        for leaf in new.kernel.shapes.leaves(element).iter() {
            let mut inside = |array| {
                let element = new.indexed(array, index, size(element) / unit);
                new.inside(element, leaf.byte, unit, leaf.large_array.map_or(leaf.ty.bytes.into(), alignment))
            };
            let (to, from) = (inside(to), from.map(inside));
            let value = match (leaf.large_array, from) {
                (Some(inner), _) => {
                    copy(new, inner, to, from);
                    continue;
                }
                (None, Some(from)) => new.load(leaf.ty, from, Access::PLAIN),
                (None, None) => new.zero(leaf.ty),
            };
            new.store(to, value, Access::PLAIN);
        }
    });
}

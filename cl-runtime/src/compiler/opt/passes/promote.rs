//! Turns variables in memory into values. Elsewhere this is called SROA and mem2reg.
//!
//! Each number of a variable is a *cell*. A cell is promoted if every access to it is at a constant address. A block
//! gets a result, and a loop a parameter, for each cell that it writes and that is used outside.
//!
//! A reference that was kept in a promoted cell becomes a constant base. That can free the variable that it refers to,
//! so the pass is repeated until it finds nothing.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::footprint::{Footprint, constant_byte};
use crate::compiler::opt::ssa::{
    Copier, Instruction, Kernel, Kind, Label, Liveness, Op, Origin, Pass, Statement, Ty, Value, rewrite_with,
};

struct Cell {
    ty: Ty,
    name: &'static str,
    /// The positions of its first and last access, in the order of the text.
    first: usize,
    last: usize,
    value: Option<Value>,
}

#[derive(Default)]
struct Promotion {
    cells: Vec<Cell>,
    by_address: FxHashMap<(usize, usize), usize>,
    /// By instruction, its cell, and its lane if it accesses only one of a vector's.
    accesses: FxHashMap<usize, (usize, Option<u8>)>,
    /// The cells of all stores, in the order of the text.
    stores: Vec<usize>,
    /// By label.
    constructs: Vec<Construct>,
    position: usize,
    /// The position of the innermost loop around what is being copied.
    loop_start: usize,
    /// The cells' earlier values, to go back to where a region ends.
    log: Vec<(usize, Option<Value>)>,
}

#[derive(Clone, Default)]
struct Construct {
    positions: Range<usize>,
    stores: Range<usize>,
    /// The cells that it hands on.
    carried: Vec<usize>,
    log_len: usize,
}

/// Also says whether anything was promoted.
pub fn promote(mut kernel: Kernel) -> (Kernel, bool) {
    let liveness = Liveness::of(&kernel.code);
    let mut pass = Promotion { constructs: vec![Construct::default(); kernel.code.labels], ..Promotion::default() };
    pass.find_cells(&kernel, &Footprint::of(&kernel, &liveness), &kernel.code.body);
    if pass.cells.is_empty() {
        return (kernel, false);
    }
    let code = std::mem::take(&mut kernel.code);
    (rewrite_with(kernel, &code, &liveness, |copier| copier.copy_region(&mut pass, &copier.old.body)), true)
}

impl Promotion {
    fn find_cells(&mut self, kernel: &Kernel, footprint: &Footprint, region: &[Statement]) {
        for instruction in region.iter().filter_map(Statement::instruction) {
            self.position += 1;
            let (position, stores) = (self.position, self.stores.len());
            self.find_cell(kernel, footprint, instruction);
            self.find_cells(kernel, footprint, &instruction.body);
            if let Kind::Block(label) | Kind::Loop(label, _) = instruction.kind {
                self.constructs[label.0].positions = position..self.position + 1;
                self.constructs[label.0].stores = stores..self.stores.len();
            }
        }
    }

    fn find_cell(&mut self, kernel: &Kernel, footprint: &Footprint, access: &Instruction) -> Option<()> {
        let ty = kernel.code.accessed(access)?;
        let number = kernel.code.base(access.operands[0])?.object();
        let (object, usage, byte) =
            (&kernel.objects[number], &footprint.usages[number], constant_byte(kernel, access)?);
        let is_exposed = usage.is_opaque || usage.escapes && footprint.has_unknown_bases;
        if !object.is_variable() || is_exposed || usage.pinned.iter().any(|bytes| bytes.contains(&byte)) {
            return None;
        }
        let part = kernel.shapes.part_at(object.ty, byte)?;
        let cell = *self.by_address.entry((number, part.leaf_start)).or_insert_with(|| {
            let first = if let Origin::Static = object.origin { 0 } else { self.position };
            // The fields of a struct, such as a closure's captures, have better names of their own.
            let name = if part.array.1.id == object.ty.id && !kernel.shapes.holds_reference(object.ty) {
                object.name
            } else {
                ""
            };
            self.cells.push(Cell { ty: part.leaf, name, first, last: 0, value: None });
            self.cells.len() - 1
        });
        self.cells[cell].last = if let Origin::Static = object.origin { usize::MAX } else { self.position };
        let lane = (ty != part.leaf).then(|| ((byte - part.leaf_start) / ty.size()) as u8);
        self.accesses.insert(access.key(), (cell, lane));
        self.stores.extend(matches!(access.kind, Kind::Store(_)).then_some(cell));
        Some(())
    }

    /// Rust assigns a variable before it reads it. So a cell that is first touched inside a loop carries nothing round
    /// it, and one that is last touched inside a block matters afterwards only if a loop around the block carries it.
    fn plan(&mut self, label: Label, is_loop: bool) {
        let construct = &mut self.constructs[label.0];
        let mut carried = self.stores[construct.stores.clone()].to_vec();
        carried.retain(|cell| match &self.cells[*cell] {
            cell if is_loop => cell.first < construct.positions.start,
            cell => cell.last >= construct.positions.end || cell.first < self.loop_start,
        });
        carried.sort_unstable();
        carried.dedup();
        (construct.carried, construct.log_len) = (carried, self.log.len());
    }

    fn read(&self, copier: &mut Copier, cell: usize) -> Value {
        self.cells[cell].value.unwrap_or_else(|| copier.new.undefined(self.cells[cell].ty))
    }

    fn write(&mut self, copier: &mut Copier, cell: usize, value: Value) {
        copier.new.name(value, self.cells[cell].name);
        self.log.push((cell, self.cells[cell].value.replace(value)));
    }

    fn restore(&mut self, log_len: usize) {
        self.log.drain(log_len..).rev().for_each(|(cell, value)| self.cells[cell].value = value);
    }

    fn access(&mut self, copier: &mut Copier, old: &Instruction, cell: usize, lane: Option<u8>) {
        let (ty, whole) = (self.cells[cell].ty, self.read(copier, cell));
        if let Kind::Load(_) = old.kind {
            let value = lane.map_or(whole, |lane| copier.new.pure(Op::Lane(lane), ty.lane(), &[whole]));
            return copier.set(old.results[0], value);
        }
        let value = copier.get(old.operands[2]);
        let value = lane.map_or(value, |lane| copier.new.pure(Op::WithLane(lane), ty, &[whole, value]));
        self.write(copier, cell, value);
    }
}

impl Pass for Promotion {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        let (log_len, outer_loop) = (self.log.len(), self.loop_start);
        match old.kind {
            Kind::Load(_) | Kind::Store(_) if let Some(&(cell, lane)) = self.accesses.get(&old.key()) => {
                return self.access(copier, old, cell, lane);
            }
            Kind::Block(label) => self.plan(label, false),
            Kind::Loop(label, _) => {
                self.plan(label, true);
                self.loop_start = self.constructs[label.0].positions.start;
            }
            _ => {}
        }
        copier.copy_instruction(self, old);
        self.loop_start = outer_loop;
        if let Kind::If = old.kind {
            self.restore(log_len);
        }
    }

    fn depart(&mut self, copier: &mut Copier, target: Label, values: &mut Vec<Value>) {
        values.extend(self.constructs[target.0].carried.iter().map(|cell| self.read(copier, *cell)));
    }

    fn arrive(&mut self, copier: &mut Copier, target: Label, values: &mut Vec<Value>) {
        let Construct { carried, log_len, .. } = self.constructs[target.0].clone();
        self.restore(log_len);
        let merged = values.split_off(values.len() - carried.len());
        carried.into_iter().zip(merged).for_each(|(cell, value)| self.write(copier, cell, value));
    }
}

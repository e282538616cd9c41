//! What has been emitted already, and under which name.

use super::Emitter;
use crate::compiler::ir::hash::{mix, mix_text};
use crate::compiler::ir::{Constant, Function, Memory};

const CAPACITY: usize = 8192;

/// A hash table from an item's id to a number.
pub struct Items {
    ids: [u64; CAPACITY],
    numbers: [u32; CAPACITY],
    len: usize,
}

impl Items {
    pub const fn new() -> Self {
        Self { ids: [0; CAPACITY], numbers: [0; CAPACITY], len: 0 }
    }

    const fn position(&self, id: u64) -> usize {
        let mut position = (id >> 20) as usize % CAPACITY;
        while self.ids[position] != id && self.ids[position] != 0 {
            position = (position + 1) % CAPACITY;
        }
        position
    }

    pub const fn get(&self, id: u64) -> Option<u32> {
        let position = self.position(id);
        if self.ids[position] == id { Some(self.numbers[position]) } else { None }
    }

    pub const fn insert(&mut self, id: u64, number: u32) {
        self.len += 1;
        assert!(self.len < CAPACITY, "a kernel can use at most 4000 different functions, types and tables");
        let position = self.position(id);
        self.ids[position] = id;
        self.numbers[position] = number;
    }
}

/// A C name of the form `rs_{stem}_{qualifier}_{count}`; the last two only where they are needed.
#[derive(Clone, Copy)]
pub struct Name {
    pub id: u64,
    pub stem: &'static str,
    pub qualifier: &'static str,
}

impl Name {
    pub const fn of_function(function: &Function) -> Self {
        Self { id: function.id, stem: function.template().name, qualifier: function.parts.qualifier }
    }

    pub const fn of_constant(constant: &Constant) -> Self {
        Self { id: constant.id, stem: constant.name, qualifier: "" }
    }

    /// Of a table that holds a part of the constant `stem`, or what a reference in it leads to.
    pub const fn of_pointee(memory: Memory, stem: &'static str) -> Self {
        Self { id: memory.hash(mix_text(mix(memory.ty.id, 1), stem)), stem, qualifier: "" }
    }
}

impl Emitter<'_> {
    /// Reserves a spelling for `name`. True the first time, when the caller must define the item.
    pub const fn claim(&mut self, name: Name) -> bool {
        if self.items.get(name.id).is_some() {
            return false;
        }
        let mut plain = mix_text(1, name.stem);
        if !name.qualifier.is_empty() {
            plain = mix_text(mix_text(plain, "_"), name.qualifier);
        }
        let mut count = 1;
        while self.items.get(mix(plain, count)).is_some() {
            count += 1;
        }
        self.items.insert(mix(plain, count), 0);
        self.items.insert(name.id, count as u32);
        true
    }

    pub const fn name(&mut self, name: Name) {
        self.text.put("rs_");
        self.text.put(name.stem);
        if !name.qualifier.is_empty() {
            self.text.put("_");
            self.text.put(name.qualifier);
        }
        // The macro never lets two underscores into a stem, so this cannot spell another item's name.
        if let Some(count @ 2..) = self.items.get(name.id) {
            self.text.put("__");
            self.text.number(count as u64);
        }
    }
}

//! Gives every access a constant base, since OpenCL C 1.2 has no pointer that may lie in any address space.
//!
//! A base that is not constant, as in `let side = if c { a } else { b }`, can only be one of a few. The access becomes a
//! branch for each. Around an operation of the whole group, the group votes on those branches.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::compiler::opt::ssa::{
    Base, Copier, Instruction, Kernel, Kind, Liveness, Op, Pass, Ty, Value, any, rewrite, size, visit,
};
use crate::compiler::opt::{Result, Unsupported};

/// The most bases that one value may have.
const MAX_BASES: usize = 256;

struct Dispatch {
    candidates: FxHashMap<Value, BTreeSet<Base>>,
}

pub fn dispatch(kernel: Kernel) -> Result<Kernel> {
    let is_unknown =
        |inner: &Instruction| inner.addresses().iter().any(|at| kernel.code.base(inner.operands[*at]).is_none());
    if !any(&kernel.code.body, &is_unknown) {
        return Ok(kernel);
    }
    let mut pass = Dispatch { candidates: candidates(&kernel)? };
    Ok(rewrite(kernel, &mut pass))
}

/// The bases that each value can be. A load can give any that is stored in the same object.
fn candidates(kernel: &Kernel) -> Result<FxHashMap<Value, BTreeSet<Base>>> {
    let (code, liveness) = (&kernel.code, Liveness::of(&kernel.code));
    // Each has the base of its own address.
    let (mut stores, mut loads, mut has_copies) = (Vec::new(), FxHashMap::default(), false);
    visit(&code.body, &mut |inner| match inner.kind {
        Kind::Store(_) if code.accessed(inner) == Some(Ty::BASE) => stores.push((inner.operands[2], inner.operands[0])),
        Kind::Load(_) => drop(loads.insert(inner.results[0], inner.operands[0])),
        Kind::Copy(array) => has_copies |= kernel.shapes.holds_reference(array),
        _ => {}
    });
    let values = Vec::from_iter((0..code.defs.len() as u32).map(Value).filter(|value| code[*value].ty == Ty::BASE));
    let mut sets = FxHashMap::from_iter(values.iter().map(|value| (*value, BTreeSet::from_iter(code.base(*value)))));
    let is_inside = |base: &Base| base.byte() < size(kernel.objects[base.object()].ty).max(1);
    loop {
        let mut has_grown = false;
        for &value in &values {
            let def = &code[value];
            let stored: Vec<Value>;
            let (sources, distance) = match def.op {
                Op::Add => (&def.operands[..1], code.bits(def.operands[1]).unwrap_or(0) as usize),
                Op::Select => (&def.operands[1..], 0),
                Op::Result if liveness.is_merged(value) => (&liveness.sources[value.index()][..], 0),
                Op::Result => {
                    let load = loads.get(&value).filter(|_| !has_copies);
                    let may_meet = |store| load.is_none_or(|load| share_an_object(&sets[load], &sets[store]));
                    stored = stores.iter().filter(|(_, store)| may_meet(store)).map(|(value, _)| *value).collect();
                    (&stored[..], 0)
                }
                _ => continue,
            };
            let found = sources.iter().flat_map(|source| &sets[source]).map(|base| base.plus(distance));
            let found = BTreeSet::from_iter(found.filter(is_inside));
            if found.len() > MAX_BASES {
                return Err(Unsupported("one reference can lead to more than 256 different variables or fields"));
            }
            has_grown |= found.len() > sets[&value].len();
            sets.insert(value, found);
        }
        if !has_grown {
            return Ok(sets);
        }
    }
}

fn share_an_object(a: &BTreeSet<Base>, b: &BTreeSet<Base>) -> bool {
    a.iter().any(|a| b.iter().any(|b| a.object() == b.object()))
}

impl Dispatch {
    /// Emits `old` once for each choice of its bases from the one at `addresses[0]` on.
    fn emit(
        &mut self,
        copier: &mut Copier,
        old: &Instruction,
        operands: &mut [Value],
        addresses: &[usize],
    ) -> Vec<Value> {
        let [at, rest @ ..] = addresses else { return copier.emit_like(old, old.kind.clone(), operands) };
        let unknown = operands[*at];
        if copier.new.kernel.code.base(unknown).is_some() {
            return self.emit(copier, old, operands, rest);
        }
        let objects = &copier.new.kernel.objects;
        let writes = matches!(old.kind, Kind::Store(_) | Kind::Atomic(_) | Kind::Zero(_) | Kind::Copy(_)) && *at == 0;
        let fits = |base: &Base| match &objects[base.object()] {
            object if object.is_variable() => !matches!(old.kind, Kind::Atomic(_)),
            object => !(writes && object.is_read_only()),
        };
        let bases = Vec::from_iter(self.candidates[&old.operands[*at]].iter().copied().filter(fits));
        let done = copier.new.open_block();
        for (index, base) in bases.iter().enumerate() {
            operands[*at] = copier.new.constant(Ty::BASE, base.0);
            let is_taken = match &old.kind {
                Kind::Call(call) if call.is_collective && bases.len() > 1 => {
                    let is_this = copier.new.equal(unknown, operands[*at]);
                    copier.new.vote(Kind::Vote(call.site), is_this)
                }
                _ if index + 1 == bases.len() => copier.new.boolean(true),
                _ => copier.new.equal(unknown, operands[*at]),
            };
            if copier.new.open_if(is_taken) {
                let results = self.emit(copier, old, operands, rest);
                copier.new.jump(done, &results);
                copier.new.close_if();
            }
        }
        operands[*at] = unknown;
        let nothing = Vec::from_iter(old.results.iter().map(|result| copier.new.undefined(copier.old[*result].ty)));
        copier.new.jump(done, &nothing);
        copier.new.close_block().unwrap_or(nothing)
    }
}

impl Pass for Dispatch {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        if old.addresses().is_empty() {
            return copier.copy_instruction(self, old);
        }
        let mut operands = copier.get_all(&old.operands);
        let results = self.emit(copier, old, &mut operands, old.addresses());
        copier.set_results(old, &results);
    }
}

//! Moves neighbouring elements of a buffer as one vector, where their alignment is known. A GPU moves 16 aligned bytes
//! in one instruction, and its compiler cannot know how a buffer is aligned.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::compiler::opt::Target;
use crate::compiler::opt::ssa::{
    Access, Address, Arithmetic, Code, Copier, Instruction, Kernel, Kind, Liveness, Op, Pass, Space, Statement, Ty,
    Value, rewrite_with,
};

const VECTOR_BYTES: usize = 16;
/// The greatest constant that moves from an index into its base.
const MAX_DISTANCE: i128 = 1 << 20;

/// By value, how many of its lowest bits are zero. A loop's parameter starts with all, and loses what its values lack.
fn zero_bits(code: &Code, liveness: &Liveness) -> Vec<u32> {
    let mut zeros = vec![u64::BITS; code.defs.len()];
    loop {
        let mut has_changed = false;
        for (value, def) in (0..).map(Value).zip(&code.defs).filter(|(_, def)| def.ty.is_integer()) {
            let [a, b, c] = def.operands.map(|operand| zeros.get(operand.index()).copied().unwrap_or(0));
            let amount = def
                .operands()
                .get(1)
                .and_then(|amount| code.bits(*amount))
                .map(|amount| amount as u32 % def.ty.width());
            let found = match def.op {
                Op::Constant(bits) => bits.trailing_zeros(),
                Op::Add
                | Op::Sub
                | Op::Exact(Arithmetic::Add | Arithmetic::Sub)
                | Op::Or
                | Op::Xor
                | Op::Min
                | Op::Max
                | Op::Rem => a.min(b),
                Op::Mul | Op::Exact(Arithmetic::Mul) => a + b,
                Op::And => a.max(b),
                Op::Shl => a + amount.unwrap_or(0),
                Op::Select => b.min(c),
                Op::Cast if code[def.operands[0]].ty.is_integer() => a,
                _ if liveness.is_merged(value) => {
                    liveness.sources[value.index()].iter().map(|source| zeros[source.index()]).min().unwrap_or(0)
                }
                _ => 0,
            };
            has_changed |= found < zeros[value.index()];
            zeros[value.index()] = zeros[value.index()].min(found);
        }
        if !has_changed {
            return zeros;
        }
    }
}

/// The address of an access whose offset is `root + addend`. A GPU's instruction has room for a constant distance, but
/// NVIDIA's compiler uses that only if the constant is added to the pointer, and not to a 32-bit index.
fn displaced(copier: &mut Copier, access: &Instruction, root: Value, addend: i128) -> Address {
    let (base, offset) = (copier.get(access.operands[0]), &copier.old[access.operands[1]]);
    let is_exact = offset.op == Op::Exact(Arithmetic::Add);
    if is_exact && (0..MAX_DISTANCE).contains(&addend) {
        let unit = copier.old.accessed(access).map_or(1, |ty| ty.bytes);
        let bytes = copier.new.constant(Ty::BASE, addend as u64 * u64::from(unit));
        return Address { base: copier.new.binary(Op::Add, base, bytes), offset: root };
    }
    let addend = copier.new.integer(offset.ty, addend);
    Address { base, offset: copier.new.binary(if is_exact { offset.op } else { Op::Add }, root, addend) }
}

/// Accesses that become one.
struct Bundle<'a> {
    /// In the order of their addresses.
    members: Vec<&'a Instruction>,
    /// The offset of the first, less `addend`.
    root: Value,
    addend: i128,
    /// The key of the member where the vector is moved: the first load, or the last store.
    leader: usize,
}

/// Accesses of one kind whose offsets differ by constants, by their lanes' positions. With each, its position in the text.
type Run<'a> = BTreeMap<i128, (usize, &'a Instruction)>;

struct Widening<'a> {
    code: &'a Code,
    zeros: Vec<u32>,
    bundles: Vec<Bundle<'a>>,
    /// By instruction, its bundle.
    bundled: FxHashMap<usize, usize>,
    /// What the start of every buffer is a multiple of.
    start_bytes: usize,
    is_gpu: bool,
}

pub fn widen_accesses(mut kernel: Kernel, target: &Target) -> Kernel {
    let code = std::mem::take(&mut kernel.code);
    let liveness = Liveness::of(&code);
    let (zeros, start_bytes) = (zero_bits(&code, &liveness), target.starts.unwrap_or(usize::MAX));
    let mut pass = Widening {
        code: &code,
        zeros,
        bundles: Vec::new(),
        bundled: FxHashMap::default(),
        start_bytes,
        is_gpu: !target.is_cpu,
    };
    if pass.is_gpu && start_bytes >= VECTOR_BYTES {
        pass.find_bundles(&kernel, &liveness, &code.body);
    }
    rewrite_with(kernel, &code, &liveness, |copier| copier.copy_region(&mut pass, &copier.old.body))
}

impl<'a> Widening<'a> {
    fn is_multiple(&self, value: Value, lanes: usize) -> bool {
        self.zeros[value.index()] >= lanes.ilog2()
    }

    fn find_bundles(&mut self, kernel: &Kernel, liveness: &Liveness, region: &'a [Statement]) {
        // By object: whether the run stores, its type and root, and its accesses.
        let mut runs = BTreeMap::<(usize, bool, u8, Value), Run>::new();
        for (position, access) in region.iter().filter_map(Statement::instruction).enumerate() {
            let (Kind::Load(Access { is_guarded: false, .. }) | Kind::Store(Access { is_guarded: false, .. })) =
                access.kind
            else {
                std::mem::take(&mut runs).into_iter().for_each(|((.., root), run)| self.bundle(root, &run));
                self.find_bundles(kernel, liveness, &access.body);
                continue;
            };
            let (Some(base), Some(ty)) = (self.code.base(access.operands[0]), self.code.accessed(access)) else {
                continue;
            };
            let (object, stores) = (&kernel.objects[base.object()], access.results.is_empty());
            if object.space() != Space::Global || !stores && !liveness.is_live(access.results[0]) {
                continue;
            }
            let (root, addend) = self.code.with_addend(access.operands[1]);
            let (key, lane) =
                ((base.object(), stores, ty.bytes, root), addend + (base.byte() / usize::from(ty.bytes)) as i128);
            let is_number = ty.lanes == 1 && ty != Ty::BOOL;
            let is_repeat = runs.get(&key).is_some_and(|run| run.contains_key(&lane));
            // No access moves across a store to its buffer, nor a store across any other access.
            let conflicts = |other: &(usize, bool, u8, Value)| {
                other.0 == key.0 && (stores || other.1) && (*other != key || is_repeat || !is_number)
            };
            runs.extract_if(.., |other, _| conflicts(other))
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|((.., root), run)| self.bundle(root, &run));
            if is_number {
                runs.entry(key).or_default().entry(lane).or_insert((position, access));
            }
        }
        runs.into_iter().for_each(|((.., root), run)| self.bundle(root, &run));
    }

    fn bundle(&mut self, root: Value, run: &Run<'a>) {
        for (&first, &(_, access)) in run {
            let Some(ty) = self.code.accessed(access).filter(|_| !self.bundled.contains_key(&access.key())) else {
                continue;
            };
            let members = |lanes: usize| {
                let members = run.range(first..first + lanes as i128).map(|(_, member)| *member);
                let members = Vec::from_iter(members.filter(|(_, member)| self.code.accessed(member) == Some(ty)));
                (members.len() == lanes && first % lanes as i128 == 0 && self.is_multiple(root, lanes))
                    .then_some(members)
            };
            let Some(members) =
                [16, 8, 4, 2].into_iter().filter(|lanes| lanes * ty.size() <= VECTOR_BYTES).find_map(members)
            else {
                continue;
            };
            let by_position = members.iter().map(|(position, member)| (*position, member.key()));
            let leader = if access.results.is_empty() { by_position.max() } else { by_position.min() };
            self.bundled.extend(members.iter().map(|(_, member)| (member.key(), self.bundles.len())));
            let (members, addend) =
                (members.iter().map(|(_, member)| *member).collect(), self.code.with_addend(access.operands[1]).1);
            self.bundles.push(Bundle { members, root, addend, leader: leader.map_or(0, |(_, key)| key) });
        }
    }

    fn move_bundle(copier: &mut Copier, Bundle { members, root, addend, .. }: &Bundle) {
        let (first, root) = (members[0], copier.get(*root));
        let lane = copier.old.accessed(first).expect("a load or a store");
        let ty = Ty { lanes: members.len() as u8, ..lane };
        let at = displaced(copier, first, root, *addend);
        if let Kind::Load(_) = first.kind {
            let vector = copier.new.load(ty, at, Access::PLAIN);
            for (position, member) in (0..).zip(members) {
                let value = copier.new.pure(Op::Lane(position), lane, &[vector]);
                copier.set(member.results[0], value);
            }
            return;
        }
        let vector = (0..).zip(members).fold(copier.new.undefined(ty), |vector, (position, member)| {
            let value = copier.get(member.operands[2]);
            copier.new.pure(Op::WithLane(position), ty, &[vector, value])
        });
        copier.new.store(at, vector, Access::PLAIN);
    }

    fn is_aligned(&self, copier: &Copier, access: &Instruction) -> bool {
        let (Some(base), Some(ty)) = (self.code.base(access.operands[0]), self.code.accessed(access)) else {
            return false;
        };
        let is_local = copier.new.kernel.objects[base.object()].space() == Space::Local;
        let is_start_aligned = (is_local || self.start_bytes >= ty.size()) && base.byte().is_multiple_of(ty.size());
        self.is_gpu && is_start_aligned && self.is_multiple(access.operands[1], ty.lanes.into())
    }
}

impl Pass for Widening<'_> {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        if let Some(bundle) = self.bundled.get(&old.key()).map(|bundle| &self.bundles[*bundle]) {
            if bundle.leader == old.key() {
                Self::move_bundle(copier, bundle);
            }
            return;
        }
        let kind = match old.kind {
            Kind::Load(access) => {
                Kind::Load(Access { is_aligned: access.is_aligned || self.is_aligned(copier, old), ..access })
            }
            Kind::Store(access) => {
                Kind::Store(Access { is_aligned: access.is_aligned || self.is_aligned(copier, old), ..access })
            }
            _ => return copier.copy_instruction(self, old),
        };
        let mut operands = copier.get_all(&old.operands);
        if self.is_gpu {
            let (root, addend) = self.code.with_addend(old.operands[1]);
            let root = copier.get(root);
            let at = displaced(copier, old, root, addend);
            (operands[0], operands[1]) = (at.base, at.offset);
        }
        let results = copier.emit_like(old, kind, &operands);
        copier.set_results(old, &results);
    }
}

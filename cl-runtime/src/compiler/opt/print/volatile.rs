//! Which loads and variables are `volatile`.
//!
//! A compiler may load a value twice where the C loads it once, since it takes the kernel to be free of races. With a
//! race, an index could then pass its check with one value and be used with another. So a load is `volatile` if another
//! work-item can write its place, and its value bears on an address.

use rustc_hash::FxHashSet;

use crate::compiler::opt::passes::varying;
use crate::compiler::opt::ssa::{
    Base, Code, Instruction, Kernel, Kind, Label, Liveness, Op, Space, Statement, Value, any, visit,
};

/// The results of those loads. If the kernel `has_fences`, that is every load that another work-item can write for,
/// since a volatile load passes the caches that a fence leaves stale on some GPUs. Where the driver `delays_loads`,
/// it is also each such load whose value is used after a barrier.
pub fn volatile_loads(kernel: &Kernel, has_fences: bool, delays_loads: bool) -> FxHashSet<Value> {
    let code = &kernel.code;
    let (mut loads, mut stores, mut written, mut roots) = (Vec::new(), Vec::new(), FxHashSet::default(), Vec::new());
    let object = |base: Value| code.base(base).map_or(0, Base::object);
    visit(&code.body, &mut |instruction| {
        let addresses = instruction.addresses().iter();
        roots.extend(addresses.clone().map(|at| instruction.operands[at + 1]));
        match instruction.kind {
            Kind::Load(_) => return loads.push(instruction),
            Kind::Store(_) => stores.push(instruction),
            // A function in C may index with any of its arguments.
            Kind::Call(ref call) if !call.references.is_empty() => {
                roots.extend(instruction.operands.iter().filter(|operand| code[**operand].ty.is_integer()))
            }
            _ => {}
        }
        written.extend(addresses.map(|at| object(instruction.operands[*at])));
    });
    let raced =
        loads.iter().filter(|load| kernel.shared_base(load).is_some_and(|base| written.contains(&base.object())));
    let raced = Vec::from_iter(raced.map(|load| load.results[0]));
    if raced.is_empty() || has_fences {
        return FxHashSet::from_iter(raced);
    }
    let liveness = Liveness::of(code);
    let is_kept = delays_loads.then(|| {
        let mut crossing = Crossing { code, barriers: 0, made_after: vec![0; code.defs.len()], values: Vec::new() };
        crossing.region(&code.body);
        liveness.reached_from(code, crossing.values, |value| !liveness.is_merged(value))
    });
    let comparisons =
        code.defs.iter().filter(|def| matches!(def.op, Op::Lt | Op::Eq) && code[def.operands[0]].ty.is_integer());
    let comparisons = Vec::from_iter(comparisons.map(|def| [def.operands[0], def.operands[1]]));
    loop {
        let bears = liveness.reached_from(code, roots.clone(), |_| true);
        let is_varying_index = |value: Value| {
            bears[value.index()] && !matches!(code[value].op, Op::Constant(_) | Op::Input(_) | Op::Undefined)
        };
        // A proof may rest on a comparison with an index, and an index may pass through a private array.
        let compared = comparisons.iter().filter(|sides| sides.iter().any(|side| is_varying_index(*side))).flatten();
        let arrays = loads.iter().filter(|load| bears[load.results[0].index()]).map(|load| object(load.operands[0]));
        let arrays = FxHashSet::from_iter(arrays.filter(|array| kernel.objects[*array].space() == Space::Private));
        let kept =
            stores.iter().filter(|store| arrays.contains(&object(store.operands[0]))).map(|store| &store.operands[2]);
        let before = roots.len();
        roots.extend(compared.chain(kept).filter(|value| !bears[value.index()]));
        if roots.len() == before {
            return raced
                .into_iter()
                .filter(|value| bears[value.index()] || is_kept.as_ref().is_some_and(|is_kept| is_kept[value.index()]))
                .collect();
        }
    }
}

/// Whether an address depends on a load whose place another work-item can write.
pub fn has_racing_indices(kernel: &Kernel) -> bool {
    !volatile_loads(kernel, false, false).is_empty()
}

/// The blocks whose results PoCL can get wrong: in a loop with barriers, those that hold a branch on which work-items
/// differ, and a test that is the same for all.
pub fn volatile_merges(kernel: &Kernel) -> FxHashSet<Label> {
    let (loops, mut labels) = (loops_with_barriers(kernel), FxHashSet::default());
    if loops.is_empty() {
        return labels;
    }
    let varies = varying(kernel);
    let is_test = |inner: &Instruction, wanted: bool| {
        matches!(inner.kind, Kind::If | Kind::Check(_)) && varies[inner.operands[0].index()] == wanted
    };
    for repeat in loops {
        visit(&repeat.body, &mut |block| {
            if let Kind::Block(label) = block.kind
                && !any(&block.body, &|inner| inner.is_collective() || matches!(inner.kind, Kind::Loop(..)))
                && any(&block.body, &|inner| matches!(inner.kind, Kind::If) && is_test(inner, true))
                && any(&block.body, &|inner| is_test(inner, false))
            {
                labels.insert(label);
            }
        });
    }
    labels
}

/// The loops that Intel's CPU runtime can get wrong unless their counters are hidden from it: in a loop with barriers,
/// those that work-items leave at different passes.
pub fn uneven_loops(kernel: &Kernel) -> FxHashSet<Label> {
    let (varies, mut labels) = (varying(kernel), FxHashSet::default());
    let is_uneven_test = |inner: &Instruction| matches!(inner.kind, Kind::If) && varies[inner.operands[0].index()];
    for outer in loops_with_barriers(kernel) {
        visit(&outer.body, &mut |inner| {
            if let Kind::Loop(label, _) = inner.kind
                && !any(&inner.body, &Instruction::is_collective)
                && inner.body.iter().filter_map(Statement::instruction).any(is_uneven_test)
            {
                labels.insert(label);
            }
        });
    }
    labels
}

fn loops_with_barriers(kernel: &Kernel) -> Vec<&Instruction> {
    let mut loops = Vec::new();
    visit(&kernel.code.body, &mut |inner| {
        loops.extend(
            (matches!(inner.kind, Kind::Loop(..)) && any(&inner.body, &Instruction::is_collective)).then_some(inner),
        );
    });
    loops
}

/// Finds the values that are made before a barrier and used after it.
struct Crossing<'k> {
    code: &'k Code,
    /// How many have been passed so far, and by value, how many when it was made.
    barriers: usize,
    made_after: Vec<usize>,
    values: Vec<Value>,
}

impl Crossing<'_> {
    fn region(&mut self, region: &[Statement]) {
        for statement in region {
            let (operands, results) = match statement {
                Statement::Let(value) => (self.code[*value].operands(), std::slice::from_ref(value)),
                Statement::Do(instruction) => (&instruction.operands[..], &instruction.results[..]),
            };
            self.values.extend(operands.iter().filter(|operand| self.made_after[operand.index()] != self.barriers));
            if let Statement::Do(instruction) = statement {
                // A loop's second pass comes after the barriers of its first.
                let repeats =
                    matches!(instruction.kind, Kind::Loop(..)) && any(&instruction.body, &Instruction::is_collective);
                self.barriers += usize::from(repeats || instruction.is_collective());
                self.region(&instruction.body);
            }
            results.iter().for_each(|result| self.made_after[result.index()] = self.barriers);
        }
    }
}

/// Whether a helper that has stayed a function is given shared memory. Nothing shows which of its loads are indices, so all
/// are `volatile`.
pub fn helper_gets_shared_memory(kernel: &Kernel) -> bool {
    any(&kernel.code.body, &|inner| inner.calls_helper() && kernel.shared_base(inner).is_some())
}

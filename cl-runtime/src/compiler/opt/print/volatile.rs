//! Which loads the driver's compiler must not repeat.
//!
//! A compiler may load a value twice where the C loads it once, since it takes the kernel to be free of races. With a
//! race, an index could then pass its check with one value and be used with another. So a load is `volatile` if another
//! work-item can write its place, and its value bears on an address.

use rustc_hash::FxHashSet;

use crate::compiler::opt::ssa::{Base, Kernel, Kind, Liveness, Op, Space, Value, visit};

/// The results of those loads. If the kernel `has_fences`, that is every load that another work-item can write for,
/// since a volatile load passes the caches that a fence leaves stale on some GPUs.
pub fn volatile_loads(kernel: &Kernel, has_fences: bool) -> FxHashSet<Value> {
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
            return raced.into_iter().filter(|value| bears[value.index()]).collect();
        }
    }
}

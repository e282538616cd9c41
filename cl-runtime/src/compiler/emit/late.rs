//! Runs the emitter at a kernel's first launch, for `link_late`. There it is machine code, which rustc only interprets.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use super::text::Text;
use super::{Emitter, Kernel, Program};
use crate::compiler::ir::Function;

/// All that a program's text depends on: the function's id, `fast_math` and the fixed group.
type Key = (u64, bool, Option<[usize; 3]>);

/// They last as long as those linked by rustc do, and there is one for each kernel in the executable at most.
static LINKED: Mutex<BTreeMap<Key, &'static Program>> = Mutex::new(BTreeMap::new());

impl Program {
    /// The same program as [`Program::of`], or why there is none.
    pub(crate) fn linked_late<K: Kernel>() -> Result<&'static Self, String> {
        find_or_link(K::NAME, K::FUNCTION, (K::FUNCTION.id, K::FAST_MATH, K::FIXED_GROUP))
    }
}

fn find_or_link(name: &'static str, function: &'static Function, key: Key) -> Result<&'static Program, String> {
    let mut linked = LINKED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(program) = linked.get(&key) {
        return Ok(program);
    }
    // A `const fn` has no way to refuse but a panic.
    let program = catch_unwind(AssertUnwindSafe(|| link(name, function, key))).map_err(|refusal| {
        let reason = refusal.downcast_ref::<String>().map(String::as_str).or(refusal.downcast_ref::<&str>().copied());
        reason.unwrap_or("it cannot be linked").to_owned()
    })?;
    Ok(linked.entry(key).or_insert(Box::leak(Box::new(program))))
}

fn link(name: &'static str, function: &'static Function, (_, fast_math, fixed_group): Key) -> Program {
    let mut measured = Emitter::new(Text::measuring());
    measured.program(function, fast_math, fixed_group);
    let Emitter { needs, local_bytes, private_bytes, .. } = measured;
    let ((), source, _) =
        Emitter::run(measured.text.len(), &[], |emitter| emitter.program(function, fast_math, fixed_group));
    Program { source: source.leak(), name, function, fast_math, fixed_group, needs, local_bytes, private_bytes }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;

    #[cl_kernel(grid = x.len(), group = N, link_late)]
    fn reverse<const N: usize>(g: Group, x: &mut [u32]) {
        let tile = g.local::<[u32; 8]>();
        tile[g.local_id(0)] = x[global_id(0)];
        g.barrier();
        x[global_id(0)] = tile[g.size(0) - 1 - g.local_id(0)];
    }

    #[test]
    fn the_program_is_the_one_that_rustc_links() {
        let late = [Program::linked_late::<reverse<4>>().unwrap(), Program::linked_late::<reverse<8>>().unwrap()];
        for (late, early) in late.into_iter().zip([Program::of::<reverse<4>>(), Program::of::<reverse<8>>()]) {
            assert_eq!((late.source, late.local_bytes), (early.source, early.local_bytes));
        }
        assert!(std::ptr::eq(late[0], Program::linked_late::<reverse<4>>().unwrap()));
    }

    #[test]
    fn a_refusal_is_an_error_from_the_launch() {
        #[cl_kernel(grid = 1, link_late)]
        fn take<T: Element>(_values: &[T]) {}

        let q = Queue::host();
        let refusal = take.launch(&q, &q.upload(&[()]).unwrap()).unwrap_err().to_string();
        assert!(refusal.contains("`take`") && refusal.contains("elements are empty"), "{refusal}");
    }
}

//! What the double is to do, and what it has seen. A test reaches it through the `double_` functions.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

pub struct Script {
    /// The name of each call since the last `double_fail`.
    calls: Vec<&'static str>,
    plan: Option<Plan>,
    /// The bytes of each object that is alive.
    objects: BTreeMap<usize, usize>,
    memory: usize,
}

struct Plan {
    /// Only calls whose name starts so are counted.
    prefix: String,
    /// Which of those fail.
    numbers: std::ops::Range<usize>,
    seen: usize,
    code: i32,
}

pub fn script() -> MutexGuard<'static, Script> {
    static SCRIPT: Mutex<Script> =
        Mutex::new(Script { calls: Vec::new(), plan: None, objects: BTreeMap::new(), memory: usize::MAX });
    SCRIPT.lock().unwrap()
}

impl Script {
    /// The status, if the call is to fail.
    pub fn call(&mut self, name: &'static str) -> Option<i32> {
        self.calls.push(name);
        let plan = self.plan.as_mut().filter(|plan| name.starts_with(&plan.prefix))?;
        plan.seen += 1;
        plan.numbers.contains(&(plan.seen - 1)).then_some(plan.code)
    }

    pub fn hold(&mut self, object: usize, bytes: usize) {
        self.objects.insert(object, bytes);
    }

    pub fn release(&mut self, object: usize) {
        assert!(self.objects.remove(&object).is_some(), "an object is released twice");
    }

    pub fn is_full(&self) -> bool {
        self.objects.values().sum::<usize>() > self.memory
    }
}

// Both sides are built by one compiler, so these can be Rust functions.

#[unsafe(no_mangle)]
pub fn double_fail(prefix: &str, numbers: std::ops::Range<usize>, code: i32) {
    let mut script = script();
    script.calls.clear();
    script.plan = Some(Plan { prefix: prefix.to_owned(), numbers, seen: 0, code });
}

#[unsafe(no_mangle)]
pub fn double_call(number: usize) -> Option<&'static str> {
    script().calls.get(number).copied()
}

/// How many objects are alive, and their bytes.
#[unsafe(no_mangle)]
pub fn double_alive() -> (usize, usize) {
    let script = script();
    (script.objects.len(), script.objects.values().sum())
}

#[unsafe(no_mangle)]
pub fn double_set_memory(bytes: usize) {
    script().memory = bytes;
}

//! The C names of values and objects: the user's, with a number added where one is taken.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compiler::opt::ssa::{Kernel, Op, Value};

/// OpenCL's functions that a kernel may call, and that the macro lets a variable be named after.
const FUNCTIONS: &str = "barrier clz max min mul_hi popcount";
const FUNCTION_PREFIXES: [&str; 4] = ["atom_", "atomic_", "vload", "vstore"];

pub struct Names {
    taken: FxHashSet<String>,
    /// By stem, the last number that was tried.
    numbers: FxHashMap<String, usize>,
    pub values: FxHashMap<Value, String>,
    pub objects: FxHashMap<usize, String>,
    /// By parameter.
    pub parameters: Vec<ParameterNames>,
}

/// Only a buffer has all of them.
#[derive(Default)]
pub struct ParameterNames {
    pub value: String,
    pub len: String,
    /// For a view: the whole buffer, and the byte that the view starts at.
    pub memory: String,
    pub start: String,
}

impl Names {
    pub fn new(kernel: &Kernel) -> Self {
        let called = kernel
            .code
            .defs
            .iter()
            .filter_map(|def| if let Op::Math(name) | Op::Test(name) = def.op { Some(name) } else { None });
        let taken = FUNCTIONS.split(' ').chain(called).map(str::to_owned).collect();
        Self {
            taken,
            numbers: FxHashMap::default(),
            values: FxHashMap::default(),
            objects: FxHashMap::default(),
            parameters: Vec::new(),
        }
    }

    /// Without a `wanted` name it is a temporary's.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let is_free = !wanted.is_empty() && !FUNCTION_PREFIXES.iter().any(|prefix| wanted.starts_with(prefix));
        if is_free && self.taken.insert(wanted.to_owned()) {
            return wanted.to_owned();
        }
        let stem = if is_free {
            format!(
                "{}_",
                wanted
                    .rsplit_once('_')
                    .filter(|(_, number)| number.parse::<u32>().is_ok())
                    .map_or(wanted, |(stem, _)| stem)
            )
        } else {
            "t".to_owned()
        };
        let number = self.numbers.entry(stem.clone()).or_insert(usize::from(is_free));
        loop {
            *number += 1;
            let name = format!("{stem}{number}");
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

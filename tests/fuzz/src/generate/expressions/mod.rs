//! Random programs that rustc accepts and that end. Each hashes its variables into the `u64` that it returns.

mod expand;
mod forms;
mod pattern;
mod statement;
mod types;

use std::ops::Range;

use fastrand::Rng;
use types::Type;

use super::{File, chunks};

const PROGRAMS_PER_KERNEL: u64 = 20;

/// Few, so that they shadow each other, and some are C's.
const NAMES: [&str; 10] = ["a", "b", "c", "d", "e", "t1", "half", "global", "int", "more"];

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    access: Access,
}

/// What the borrows around an expression leave it free to do with a variable.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Access {
    None,
    Read,
    Write,
}

/// What an expression can see and where it can jump to.
#[derive(Clone)]
struct Scope {
    variables: Vec<Variable>,
    loops: Vec<String>,
    /// The label of the loop whose header this is.
    next_loop: Option<String>,
    result: Type,
    depth: u32,
}

struct Generator {
    rng: Rng,
    seed: u64,
    /// The helpers and constants that the program has needed so far.
    items: String,
    fresh: u32,
}

pub fn files(seeds: Range<u64>) -> Vec<File> {
    let mut text = "use cl_fuzz::either;\nuse cl_fuzz::expressions::*;\nuse cl_runtime::prelude::*;\n".to_owned();
    let mut batches = String::new();
    for seeds in chunks(seeds, PROGRAMS_PER_KERNEL) {
        let kernel = format!("kernel{}", seeds.start);
        let arms = String::from_iter(seeds.clone().map(|seed| format!("{seed} => program{seed}(*input), ")));
        let programs = String::from_iter(seeds.clone().map(|seed| format!("({seed}, program{seed}), ")));
        text.extend(seeds.map(program));
        text += &format!("#[cl_kernel]\nfn {kernel}(seed: u64, input: &Input, output: &mut u64) {{\n");
        text += &format!("    *output = match seed {{ {arms}_ => 0 }};\n}}\n");
        batches += &format!("({kernel}, &[{programs}]),\n");
    }
    vec![File::main(text, &batches)]
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), seed, items: String::new(), fresh: 0 };
    // Most are small: they build faster, and a fault in one is easier to find.
    let (statements, depth) = generator.pick(&[(1, 2), (1, 2), (1, 2), (2, 2), (2, 2), (3, 1), (1, 3), (3, 3)]);
    let mut scope = Scope::new(Type::U64, depth);
    let mut body = String::new();
    for (at, name) in NAMES[..3].iter().enumerate() {
        let ty = generator.number_type();
        body += &format!("let mut {name} = (input[{at}] ^ input[3] >> 60) as i64 as {ty};\n");
        scope.bind(name, &ty, Access::Write);
    }
    for _ in 0..statements {
        body += &generator.statement(&mut scope);
    }
    let digest = scope
        .visible(Access::Read)
        .iter()
        .fold("0".to_owned(), |hash, variable| format!("{}.after({hash})", variable.name));
    format!("\n{}#[cl_fn]\nfn program{seed}(input: Input) -> u64 {{\n{body}{digest}\n}}\n", generator.items)
}

impl Scope {
    fn new(result: Type, depth: u32) -> Self {
        Self { variables: Vec::new(), loops: Vec::new(), next_loop: None, result, depth }
    }

    fn bind(&mut self, name: &str, ty: &Type, access: Access) {
        self.variables.retain(|variable| variable.name != name);
        self.variables.push(Variable { name: name.to_owned(), ty: ty.clone(), access });
    }

    fn visible(&self, access: Access) -> Vec<&Variable> {
        self.variables.iter().filter(|variable| variable.access >= access).collect()
    }

    fn deeper(&self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self.clone() }
    }

    /// For where any variable may be borrowed.
    fn read_only(mut self) -> Self {
        self.variables
            .iter_mut()
            .filter(|variable| variable.access == Access::Write)
            .for_each(|variable| variable.access = Access::Read);
        self
    }

    /// For where this one is borrowed mutably.
    fn without(mut self, name: &str) -> Self {
        self.variables
            .iter_mut()
            .filter(|variable| variable.name == name)
            .for_each(|variable| variable.access = Access::None);
        self
    }

    fn in_closure(self, result: &Type) -> Self {
        Self { loops: Vec::new(), result: result.clone(), ..self }
    }
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.fresh += 1;
        format!("{stem}{}_{}", self.seed, self.fresh)
    }
}

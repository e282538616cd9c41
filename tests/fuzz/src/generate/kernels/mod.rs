//! Random kernels that rustc accepts, that have no data race, and whose loops are short whatever their arguments.
//!
//! The generator picks a *usual launch*, with a value for each argument, length and side of the grid, and tracks the
//! interval that each integer lies in during that launch. With that it keeps indices in bounds and arithmetic from
//! overflowing there, often only just. The intervals say nothing of other launches, which are meant to fault. So the
//! end of a loop and the absence of races must never rest on them.
//!
//! A kernel holds several programs, which run one after another. They share the grid and nothing else, so a launch
//! that varies one program's arguments leaves the others' guards true. Each folds what it computes into `acc`.

mod arrays;
mod conditions;
mod functions;
mod groups;
mod indices;
mod integers;
mod iterators;
mod loops;
mod number;
mod outputs;
mod parameters;
mod scope;
mod sequence;
mod shape;
mod statements;
mod text;

use std::ops::Range;

use cl_fuzz::kernels::plain;
use fastrand::Rng;
use parameters::{Own, Signature};
use shape::Shape;
use text::{Reader, Text};

use super::{File, chunks};

/// A driver takes long to start on any kernel. More programs would pass the limit of 24 launch arguments.
const PROGRAMS_PER_KERNEL: u64 = 4;
/// One kernel in so many has long programs. The others have short ones, since rustc's and a driver's time grow with size.
const LONG_KERNEL_PERIOD: u64 = 5;

struct Generator {
    rng: Rng,
    shape: Shape,
    signature: Signature,
    /// The parameters of the program that is being written.
    own: Own,
    /// The body of the function that is being written.
    body: Text,
    /// The helpers, tables and structs that the kernel has needed so far.
    items: Text,
    names: u32,
}

pub fn files(seeds: Range<u64>) -> Vec<File> {
    let (mut files, mut modules, mut cases) = (Vec::new(), String::new(), String::new());
    for seeds in chunks(seeds, PROGRAMS_PER_KERNEL) {
        let (name, text) = (format!("kernel{}", seeds.start), kernel(seeds));
        let (marked, plain) = (format!("{name}.rs"), format!("{name}{}", plain::FILE_SUFFIX));
        modules += &format!("mod {name} {{ include!({marked:?}); mod plain {{ include!({plain:?}); }} }}\n");
        cases += &format!("{name}::KERNEL,\n");
        files.push(File { name: marked, text: text.render(Reader::Macros) });
        files.push(File { name: plain, text: text.render(Reader::Plain) });
    }
    files.push(File::main(format!("use cl_fuzz::kernels::run;\n{modules}"), &cases));
    files
}

/// The file of one kernel.
pub fn source(seeds: Range<u64>) -> String {
    kernel(seeds).render(Reader::Macros)
}

/// A program is the same with or without its neighbours, so a run of its seed alone narrows a failure down.
fn kernel(seeds: Range<u64>) -> Text {
    let shape = Shape::new(seeds.start / PROGRAMS_PER_KERNEL);
    let mut generator = Generator {
        rng: Rng::with_seed(0),
        signature: Signature::new(&shape),
        own: Own::default(),
        body: Text::default(),
        items: Text::default(),
        names: 0,
        shape,
    };
    for seed in seeds.clone() {
        generator.program(seed);
    }
    let Generator { shape, signature, body, items, .. } = generator;
    let mut file = Text::default();
    file.line("use cl_fuzz::kernels::*;");
    file.line("use ‹cl_runtime::prelude›«cl_fuzz::kernels::plain»::*;");
    file.append(items);
    file.line(format!("‹#[cl_kernel({})]›", shape.options()));
    file.open(format!("«async »fn kernel({})", signature.declarations()));
    shape.names.iter().for_each(|(variable, value)| file.line(format!("let {} = {value};", variable.int)));
    file.append(body);
    file.close();
    file.append(signature.description(seeds));
    file
}

impl Generator {
    fn program(&mut self, seed: u64) {
        self.rng.seed(seed);
        self.body.line(format!("// Program {seed}"));
        self.body.line("let mut acc = 0u64;");
        let mut scope = self.shape.scope();
        self.begin_parameters(&mut scope);
        let is_long = (seed / PROGRAMS_PER_KERNEL).is_multiple_of(LONG_KERNEL_PERIOD);
        let count = self.rng.u32(if is_long { 4..8 } else { 1..4 });
        let (output_at, barrier_at) = (self.rng.u32(..count + 1), self.rng.u32(..count + 2));
        let is_last = seed % PROGRAMS_PER_KERNEL == PROGRAMS_PER_KERNEL - 1;
        for at in 0..count {
            if scope.is_together && is_last && at == count - 1 {
                self.nested_barrier(&mut scope);
            } else if scope.is_together && at == barrier_at {
                self.unconditional_barrier(&scope);
            } else if at == output_at {
                self.output(&scope);
            } else {
                self.statement(&mut scope);
            }
        }
        self.end_parameters();
        self.body.line(format!("{}[{}] = acc;", self.shape.own_hashes(), seed % PROGRAMS_PER_KERNEL));
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Prefers the last few, so that what has just been declared gets used.
    fn pick_recent<T: Clone>(&mut self, choices: &[T]) -> T {
        let recent = if self.rng.bool() { 3 } else { choices.len() };
        self.pick(&choices[choices.len().saturating_sub(recent)..])
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    /// A name that nothing else in the kernel has.
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }
}

//! Writes the programs' sources. The same seed gives the same program.

mod expressions;
mod kernels;

use std::ops::Range;

use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
pub enum Family {
    /// Functions of four numbers, over the whole language
    Expressions,
    /// Whole kernels, with buffers, computed indices, grids and groups
    Kernels,
}

/// A source file of a binary.
pub struct File {
    pub name: String,
    pub text: String,
}

impl Family {
    /// The files of a binary that holds these programs.
    pub fn files(self, seeds: Range<u64>) -> Vec<File> {
        match self {
            Self::Expressions => expressions::files(seeds),
            Self::Kernels => kernels::files(seeds),
        }
    }

    /// The source of programs that have failed together, for a report.
    pub fn listing(self, seeds: Range<u64>) -> String {
        match self {
            Self::Expressions => seeds.map(expressions::program).collect(),
            Self::Kernels => {
                let source = kernels::source(seeds);
                source.lines().zip(1..).map(|(line, number)| format!("{number:4} {line}\n")).collect()
            }
        }
    }
}

impl File {
    pub const MAIN: &str = "main.rs";

    /// `items` must import the family's `run`, which gets the `cases`.
    fn main(items: String, cases: &str) -> Self {
        let text = format!("{items}fn main() -> std::process::ExitCode {{\nrun(&[\n{cases}])\n}}\n");
        Self { name: Self::MAIN.to_owned(), text }
    }
}

/// Cuts at the multiples of `size`, so that a program has the same neighbours wherever a run starts.
pub fn chunks(seeds: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    let whole = (seeds.start / size..seeds.end.div_ceil(size)).map(move |at| at * size..(at + 1) * size);
    whole.map(move |chunk| chunk.start.max(seeds.start)..chunk.end.min(seeds.end)).filter(|chunk| !chunk.is_empty())
}

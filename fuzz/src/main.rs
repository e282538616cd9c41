//! Writes random programs into a crate, builds it, and runs each program as plain Rust and on the device.

mod generate;

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

const PROGRAMS_PER_KERNEL: u64 = 20;
const PROGRAMS_PER_BINARY: u64 = 200;

#[derive(Parser)]
#[command(about = "Compares plain Rust with the device that CL_DEVICE names, or the best one, on random programs")]
struct Options {
    /// The first program's seed; the same seed gives the same program
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many programs
    #[arg(long, default_value_t = 40)]
    count: u64,
    /// Build them without overflow checks, as a release build does
    #[arg(long)]
    wrapping: bool,
    /// Only build them, and print the path of each binary
    #[arg(long)]
    no_run: bool,
    /// Where to write and build them
    #[arg(long, default_value = "target/fuzz")]
    directory: PathBuf,
}

fn main() -> Result<()> {
    let Options { first, count, wrapping, no_run, directory } = Options::parse();
    write_manifest(&directory)?;
    let mut failed = 0;
    for seeds in chunks(first..first + count, PROGRAMS_PER_BINARY) {
        let (name, profile) = (format!("from{}", seeds.start), if wrapping { "wrapping" } else { "checked" });
        fs::write(directory.join(format!("src/bin/{name}.rs")), binary(seeds)?)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--offline", "--profile", profile, "--bin", &name, "--target-dir", "target"]);
        ensure!(
            cargo.current_dir(&directory).status().context("cannot run cargo")?.success(),
            "{name} does not compile"
        );
        let binary = directory.join("target").join(profile).join(name);
        if no_run {
            println!("{}", binary.display());
        } else if !Command::new(binary).status()?.success() {
            failed += 1;
        }
    }
    ensure!(
        failed == 0,
        "{failed} binaries found a difference; their sources are in {}",
        directory.join("src/bin").display()
    );
    Ok(())
}

fn chunks(seeds: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    seeds.clone().step_by(size as usize).map(move |start| start..seeds.end.min(start + size))
}

/// Optimising changes no answer of Rust's, so neither profile spends time on it.
fn write_manifest(directory: &Path) -> Result<()> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (runtime, lock) = (here.join("../cl-runtime"), here.join("../Cargo.lock"));
    let manifest = format!(
        "[workspace]\n\n[package]\nname = \"programs\"\nedition = \"2024\"\n\n\
         [dependencies]\ncl-fuzz = {{ path = {here:?} }}\ncl-runtime = {{ path = {runtime:?} }}\n\n\
         [profile.checked]\ninherits = \"dev\"\ndebug = false\nincremental = false\nstrip = true\n\n\
         [profile.wrapping]\ninherits = \"checked\"\ndebug-assertions = false\noverflow-checks = false\n"
    );
    fs::create_dir_all(directory.join("src/bin")).with_context(|| format!("cannot create {}", directory.display()))?;
    fs::write(directory.join("Cargo.toml"), manifest)?;
    fs::copy(lock, directory.join("Cargo.lock"))?;
    Ok(())
}

fn binary(seeds: Range<u64>) -> Result<String> {
    let mut source = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n\
        use cl_fuzz::{compare::*, library::*};\nuse cl_runtime::prelude::*;\n"
        .to_owned();
    let mut batches = String::new();
    for seeds in chunks(seeds, PROGRAMS_PER_KERNEL) {
        let (kernel, mut arms, mut programs) = (format!("kernel{}", seeds.start), String::new(), String::new());
        for seed in seeds {
            source += &generate::program(seed);
            write!(arms, "{seed} => program{seed}(*input), ")?;
            write!(programs, "({seed}, program{seed}), ")?;
        }
        writeln!(source, "#[cl_kernel]\nfn {kernel}(seed: u64, input: &Input, output: &mut u64) {{")?;
        writeln!(source, "    *output = match seed {{ {arms}_ => 0 }};\n}}")?;
        writeln!(batches, "({kernel}, &[{programs}]),")?;
    }
    Ok(source + &format!("fn main() -> std::process::ExitCode {{\nrun(&[\n{batches}])\n}}\n"))
}

//! What kernels add to a crate's `cargo check` and `cargo build`, beside the same function without the attribute.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

/// Ten lines of the usual kinds. `#` makes each copy's numbers its own.
const STANZA: &str = "
    let left = if i > # { x[i - #] } else { 0.0 };
    let right = x[(i + #).min(x.len() - 1)];
    let mean = (left + 2.0 * x[i] + right) * 0.25;
    for k in 0..n {
        sum += mean * (k as f32 + #.0).sqrt();
    }
    hash = hash.wrapping_mul(#).rotate_left(5) ^ mean.to_bits();
    if hash % 7 == 0 && sum > 1.0 {
        sum /= right.abs() + 1.0;
    }";

fn function(attribute: &str, lines: usize) -> String {
    let body: String = (1..=lines / 10).map(|copy| STANZA.replace('#', &copy.to_string())).collect();
    format!(
        "use cl_runtime::prelude::*;\n{attribute}\npub fn work(n: u32, x: &[f32], out: &mut [f32]) {{\n\
         let (i, mut sum, mut hash) = (global_id(0), 0.0, n);{body}\nout[i] = sum + hash as f32;\n}}\n"
    )
}

/// The least of several runs, in seconds.
fn time(directory: &Path, command: &str, source: &str) -> Result<f64> {
    let mut least = f64::INFINITY;
    for run in 0..4 {
        fs::write(directory.join("src/lib.rs"), format!("{source}// {run}\n"))?;
        let start = Instant::now();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([command, "--quiet", "--offline"]).env("CARGO_INCREMENTAL", "0").current_dir(directory);
        ensure!(cargo.status()?.success(), "cargo {command} failed");
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}

fn main() -> Result<()> {
    let (root, directory) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile_time"));
    fs::create_dir_all(directory.join("src"))?;
    fs::copy(root.join("Cargo.lock"), directory.join("Cargo.lock"))?;
    let runtime = root.join("cl-runtime");
    let manifest = format!(
        "[workspace]\n[package]\nname = \"timed\"\nedition = \"2024\"\n[dependencies]\ncl-runtime.path = {runtime:?}\n"
    );
    fs::write(directory.join("Cargo.toml"), manifest)?;

    let mut table = "lines  command  plain Rust  as a kernel  added\n".to_owned();
    for (command, lines) in [("check", 100), ("check", 1000), ("build", 100), ("build", 1000)] {
        let plain = time(&directory, command, &function("", lines))?;
        let kernel = time(&directory, command, &function("#[cl_kernel(grid = out.len())]", lines))?;
        writeln!(table, "{lines:>5}  {command:<7}  {plain:>8.2} s  {kernel:>9.2} s  {:.2} s", kernel - plain)?;
    }
    print!("{table}");
    Ok(())
}

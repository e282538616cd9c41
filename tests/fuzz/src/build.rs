//! Builds generated sources as the example `programs`. That shares all dependencies with the workspace's tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::generate::File;

/// The sources stay in a folder beside the binary.
pub fn build(files: &[File], binary: &Path, wrapping: bool) -> Result<()> {
    let folder = binary.with_extension("src");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for file in files {
        fs::write(folder.join(&file.name), &file.text)?;
    }
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    // Every run's example has the same path.
    let turn = fs::File::open(package.join("examples/programs.rs"))?;
    turn.lock()?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--workspace", "--example", "programs", "--features", "cl-fuzz/programs"]);
    cargo.arg("--manifest-path").arg(package.join("Cargo.toml"));
    cargo.env("CL_FUZZ_SOURCE", folder.join(File::MAIN).canonicalize()?);
    let checks = ["debug-assertions", "overflow-checks"].map(|check| format!("{check}={}", !wrapping));
    let quick_and_small = ["opt-level=0", "debug=false", "strip=true", "incremental=false"];
    for setting in checks.iter().map(String::as_str).chain(quick_and_small) {
        cargo.args(["--config", &format!("profile.dev.package.cl-fuzz.{setting}")]);
    }
    let report = cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()).output()?;
    ensure!(report.status.success(), "{} does not compile", folder.display());
    let mut messages = serde_json::Deserializer::from_slice(&report.stdout).into_iter::<Value>().flatten();
    let built = messages.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    fs::copy(built.context("cargo names no executable")?, binary)?;
    Ok(())
}

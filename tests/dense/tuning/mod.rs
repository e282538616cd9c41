//! Tuners. Each test's body runs in a process of its own, with a cache folder of its own.

mod file;
mod launch;

use std::path::Path;
use std::process::{Command, Stdio};

const ROLE: &str = "TUNING_TEST_ROLE";

/// What this process is to do, if a test started it.
fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// Runs the current test again, with a role.
fn child(cache: &Path, role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    command.env(ROLE, role).env("CL_CACHE", cache).env_remove("CL_TUNE").stdout(Stdio::piped());
    command
}

/// What the child printed.
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    text.into()
}

fn isolated(body: impl FnOnce()) {
    match role() {
        Some(_) => body(),
        None => drop(output(&mut child(tempfile::tempdir().unwrap().path(), "body"))),
    }
}

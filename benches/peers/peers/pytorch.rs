//! PyTorch, in a child process that times the batches it is asked for. pytorch.py has the protocol.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::Hardware;
use crate::measure::{Absent, Contender};

pub const NAME: &str = "PyTorch";

/// Starts `job` on `len` elements of f32.
pub fn start<'a>(hardware: Hardware, job: &str, len: usize) -> Result<Contender<'a>> {
    let device = if let Hardware::Gpu(name) = hardware { name } else { "cpu" };
    let mut child = Command::new("python3")
        .args(["-c", include_str!("pytorch.py"), job, &len.to_string(), device])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| Absent(format!("cannot run python3: {error}")))?;
    let answers = BufReader::new(child.stdout.take().expect("it is piped")).lines();
    let mut script = Script { child, answers };

    let greeting = script.answer()?;
    if let Some(reason) = greeting["absent"].as_str() {
        bail!(Absent(reason.into()));
    }
    Ok(Contender {
        detail: greeting["detail"].as_str().context("the script did not name its work")?.into(),
        error: greeting["error"].as_str().context("the script did not check its result")?.parse()?,
        batch: Box::new(move |launches| script.time(launches)),
    })
}

struct Script {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Script {
    fn answer(&mut self) -> Result<Value> {
        Ok(serde_json::from_str(&self.answers.next().context("the script ended early")??)?)
    }

    fn time(&mut self, launches: usize) -> Result<f64> {
        writeln!(self.child.stdin.as_mut().expect("it is piped"), "{launches}")?;
        self.answer()?.as_f64().context("the script did not answer with seconds")
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        // Waiting closes the script's input, which ends it.
        if let Err(error) = self.child.wait() {
            eprintln!("waiting for python3: {error}");
        }
    }
}

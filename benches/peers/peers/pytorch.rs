//! PyTorch, in one child process that times the batches it is asked for. pytorch.py has the protocol.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::Hardware;
use crate::measure::{Absent, Contender};

pub const NAME: &str = "PyTorch";

/// The text of a Python file of jobs, such as jobs/adam.py.
#[derive(Clone, Copy)]
pub struct Family(pub &'static str);

impl Family {
    /// Calls this family's function `job` with the device and `sizes`. A job that times another library starts its detail
    /// with that one's version.
    pub fn start<'a>(self, hardware: Hardware, job: &str, sizes: &[usize]) -> Result<Contender<'a>> {
        let script = Script::shared(hardware)?;
        let started = script.ask(json!({ "start": job, "family": self.0, "sizes": sizes }))?;
        let job = Started { script, id: started["id"].as_u64().context("the script did not number its work")? };
        let detail = started["detail"].as_str().context("the script did not name its work")?;
        Ok(Contender {
            detail: if detail.starts_with(|first: char| first.is_ascii_digit()) {
                detail.to_owned()
            } else {
                format!("{} {detail}", script.version)
            },
            error: started["error"].as_str().context("the script did not check its result")?.parse()?,
            batch: Box::new(move |launches| job.time(launches)),
        })
    }
}

/// A job whose tensors the script holds.
struct Started {
    script: &'static Script,
    id: u64,
}

impl Started {
    fn time(&self, launches: usize) -> Result<f64> {
        let answer = self.script.ask(json!({ "time": self.id, "launches": launches }))?;
        answer["seconds"].as_f64().context("the script did not answer with seconds")
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Err(error) = self.script.ask(json!({ "drop": self.id })) {
            eprintln!("freeing PyTorch's tensors: {error}");
        }
    }
}

struct Script {
    version: String,
    process: Mutex<Process>,
}

impl Script {
    /// Importing PyTorch takes seconds, so the script stays until our exit closes its input.
    fn shared(hardware: Hardware) -> Result<&'static Self> {
        static SCRIPT: OnceLock<Result<Script>> = OnceLock::new();
        SCRIPT.get_or_init(|| Self::spawn(hardware)).as_ref().map_err(|error| match error.downcast_ref() {
            Some(Absent(reason)) => Absent(reason.clone()).into(),
            None => anyhow::anyhow!("{error:#}"),
        })
    }

    fn spawn(hardware: Hardware) -> Result<Self> {
        let device = if let Hardware::Gpu(name) = hardware { name } else { "cpu" };
        let mut child = Command::new("python3")
            .args(["-c", include_str!("pytorch.py"), device])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| Absent(format!("cannot run python3: {error}")))?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        let mut process = Process { child, answers };

        let greeting = process.answer()?;
        if let Some(reason) = greeting["absent"].as_str() {
            process.child.wait()?;
            bail!(Absent(reason.into()));
        }
        let version = greeting["version"].as_str().context("the script did not greet")?.into();
        Ok(Self { version, process: Mutex::new(process) })
    }

    fn ask(&self, request: Value) -> Result<Value> {
        let mut process = self.process.lock().expect("no request panics");
        writeln!(process.child.stdin.as_mut().expect("it is piped"), "{request}")?;
        let answer = process.answer()?;
        if let Some(reason) = answer["failed"].as_str() {
            bail!("{reason}");
        }
        Ok(answer)
    }
}

struct Process {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn answer(&mut self) -> Result<Value> {
        Ok(serde_json::from_str(&self.answers.next().context("the script ended early")??)?)
    }
}

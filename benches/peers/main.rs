//! Times the standard kernels beside their peers, and checks every result against f64.
//!
//! `cargo bench --bench peers -- --help` lists the options; docs/performance.md has the method.

mod data;
mod jobs;
mod measure;
mod peers;
mod report;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cl_runtime::prelude::*;
use clap::{Parser, ValueEnum};

use jobs::{Bench, Job};

#[derive(Parser)]
#[command(about = "Times the standard kernels beside their peers, on the device that CL_DEVICE names or the best one")]
struct Options {
    /// The jobs to run [default: all]
    jobs: Vec<Job>,
    /// Also time each SpMV variant, forced
    #[arg(long)]
    variants: bool,
    /// Small sizes and no targets, to see that everything works (always so in a debug build)
    #[arg(long)]
    quick: bool,
    /// Where to write the results
    #[arg(long, default_value = "target/peers.json")]
    json: PathBuf,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    // SAFETY: no other thread exists yet.
    unsafe { peers::openblas::unset_overrides() };
    let options = Options::parse();
    let bench = Bench {
        queue: Queue::auto()?,
        quick: options.quick || cfg!(debug_assertions),
        forced_variants: options.variants,
    };
    let device = bench.queue.device();
    report::print_header(device);

    let mut outcomes = Vec::new();
    for job in if options.jobs.is_empty() { Job::value_variants() } else { &options.jobs } {
        for outcome in job.run(&bench).with_context(|| format!("job {job:?}"))? {
            report::print(&outcome);
            outcomes.push(outcome);
        }
    }

    report::write_json(&options.json, device, &outcomes)
        .with_context(|| format!("cannot write {}", options.json.display()))?;
    println!("\nWrote {}", options.json.display());
    ensure!(outcomes.iter().all(measure::Outcome::is_sound), "a result is wrong or a peer failed: see the table");
    Ok(())
}

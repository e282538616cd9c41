//! Times the standard kernels beside their peers, and checks every result against f64.
//!
//! `cargo bench --bench peers -- --help` lists the options; docs/performance.md has the method.

mod data;
mod jobs;
mod measure;
mod peers;
mod report;
mod results;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cl_runtime::prelude::*;
use clap::{Parser, ValueEnum};

use jobs::{Bench, Job};
use results::Results;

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
    /// Where to draw the chart of the cases that have a target
    #[arg(long, default_value = "target/peers.svg")]
    chart: PathBuf,
    /// Run nothing, and sum up these stored results; of equal cases on one device, the last counts
    #[arg(long, num_args = 1.., value_name = "JSON", conflicts_with = "jobs")]
    from: Vec<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    // SAFETY: no other thread exists yet.
    unsafe { peers::openblas::unset_overrides() };
    let options = Options::parse();
    let mut results = Results::default();
    if !options.from.is_empty() {
        for path in &options.from {
            results.add_file(path).with_context(|| format!("cannot read {}", path.display()))?;
        }
        print!("{}", results.table());
        return sum_up(&results, &options);
    }

    let bench = Bench {
        queue: Queue::auto()?,
        quick: options.quick || cfg!(debug_assertions),
        forced_variants: options.variants,
    };
    let device = bench.queue.device();
    report::print_header(device);

    let mut outcomes = Vec::new();
    for job in if options.jobs.is_empty() { Job::value_variants() } else { &options.jobs } {
        outcomes.extend(job.run(&bench).with_context(|| format!("job {job:?}"))?);
        // After each job, so that a later one that fails loses nothing.
        write(&options.json, &format!("{:#}\n", report::to_json(device, &outcomes)))?;
    }

    println!("\nWrote {}", options.json.display());
    results.add(&report::to_json(device, &outcomes))?;
    sum_up(&results, &options)?;
    ensure!(outcomes.iter().all(measure::Outcome::is_sound), "a result is wrong or a peer failed: see the table");
    Ok(())
}

fn sum_up(results: &Results, options: &Options) -> Result<()> {
    print!("{}", results.summary());
    if let Some(chart) = results.chart() {
        write(&options.chart, &chart)?;
        println!("Wrote {}", options.chart.display());
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.with_context(|| format!("cannot write {}", path.display()))
}

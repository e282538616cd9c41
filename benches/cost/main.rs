//! What safety costs: ordinary kernels in safe Rust, each beside its twin in unchecked OpenCL C, with equal results.
//!
//! `cargo bench --bench cost -- NAME..` runs only those named. [`subjects`] says how to add one.

mod case;
mod operand;
mod race;
mod subjects;

use anyhow::{Context, Result, ensure};
use case::Case;
use cl_runtime::opencl::Program;
use cl_runtime::prelude::*;
use race::Times;
use subjects::SUBJECTS;

/// The twins divide and take roots as Rust does, so that the results can be equal.
const C_OPTIONS: &str = "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt";

fn main() -> Result<()> {
    let picked = picked_names()?;
    let queue = Queue::auto()?;
    println!("{}\n", queue.device().name());
    println!("{:<14} {:>10} {:>12} {:>12} {:>7}", "kernel", "work-items", "safe Rust", "unchecked C", "speed");

    let mut speeds = Vec::new();
    for subject in SUBJECTS {
        let cases = Vec::from_iter(subject.cases.iter().filter(|(name, _)| picked.contains(name)));
        if cases.is_empty() {
            continue;
        }
        let twins = Program::from_source(&queue, subject.twins, C_OPTIONS)?;
        for &(name, run) in cases {
            // A case gets the same input whichever others run.
            fastrand::seed(1);
            let Times { work_items, rust, c } = run(&Case { queue: &queue, twins: &twins, name }).context(name)?;
            let speed = c / rust;
            println!("{name:<14} {work_items:>10} {:>9.3} ms {:>9.3} ms {speed:>5.2} x", rust * 1e3, c * 1e3);
            speeds.push(speed);
        }
    }

    let mean = speeds.iter().product::<f64>().powf(1.0 / speeds.len() as f64);
    let least = speeds.iter().copied().fold(f64::INFINITY, f64::min);
    println!("\ngeometric mean {mean:.2} x, least {least:.2} x");
    Ok(())
}

/// The cases that the command line names, or all if it names none.
fn picked_names() -> Result<Vec<&'static str>> {
    let mut names = Vec::from_iter(SUBJECTS.iter().flat_map(|subject| subject.cases).map(|&(name, _)| name));
    // Cargo adds flags of its own, such as `--bench`.
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    for name in &wanted {
        ensure!(names.contains(&name.as_str()), "there is no case `{name}`; the cases are {}", names.join(", "));
    }
    names.retain(|name| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name));
    Ok(names)
}

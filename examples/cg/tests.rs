//! The command's results and errors, on the host and on an OpenCL device.

use std::fs;

use cl_runtime::kernels::HostCsr;
use cl_runtime::prelude::*;
use clap::Parser;

use crate::{Options, problem, run};

const BANNER: &str = "%%MatrixMarket matrix";

/// Runs the command with `files` written to a folder, which `@` in an argument stands for. Gives the report and `x`.
fn solve(files: &[(&str, &str)], arguments: &str) -> anyhow::Result<(String, Vec<f64>)> {
    let folder = tempfile::tempdir()?;
    for (name, content) in files {
        fs::write(folder.path().join(name), format!("{BANNER} {content}"))?;
    }
    let arguments = format!("cg --output @/x {arguments}");
    let arguments = arguments.split_whitespace().map(|word| word.replace('@', &folder.path().to_string_lossy()));
    let mut report = Vec::new();
    run(&Options::try_parse_from(arguments)?, &mut report)?;
    let x = problem::row_sums(&HostCsr::from_matrix_market(folder.path().join("x"))?);
    Ok((String::from_utf8(report)?, x))
}

fn device() -> String {
    let (platform, index) = Queue::auto().unwrap().device().position().expect("this test needs an OpenCL device");
    format!("--device {platform}:{index}")
}

#[test]
fn poisson_gives_ones_on_one_device_and_on_several() {
    let device = device();
    for devices in ["--device host", &device, &format!("{device} --device host {device}")] {
        let (report, x) = solve(&[], &format!("--poisson 23 --tolerance 1e-12 {devices}")).unwrap();
        assert!(x.len() == 23 * 23 && x.iter().all(|x| (x - 1.0).abs() < 1e-10), "{report}");
    }
}

/// Scaling its rows and columns gives the matrix a condition number of over 10^12, which the preconditioner removes.
#[test]
fn a_badly_scaled_file_reaches_the_true_residual() {
    let (size, scale) = (60, |i: usize| 10f64.powi(i as i32 % 7));
    let entry = |i: usize, j: usize| scale(i) * scale(j) * if i == j { 2.01 } else { -1.0 };
    let lower =
        (0..size).flat_map(|i| (i.max(1) - 1..=i).map(move |j| format!("{} {} {}\n", i + 1, j + 1, entry(i, j))));
    let a = format!("coordinate real symmetric\n{size} {size} {}\n{}", 2 * size - 1, lower.collect::<String>());
    let b =
        format!("array real general\n{size} 1\n{}", (0..size).map(|i| format!("{}\n", scale(i))).collect::<String>());

    let (report, x) = solve(&[("a", &a), ("b", &b)], &format!("@/a --rhs @/b {}", device())).unwrap();
    let residual = |i: usize| scale(i) - (i.max(1) - 1..size.min(i + 2)).map(|j| entry(i, j) * x[j]).sum::<f64>();
    let norm = |element: &dyn Fn(usize) -> f64| (0..size).map(|i| element(i).powi(2)).sum::<f64>().sqrt();
    assert!(norm(&residual) <= 1e-8 * norm(&scale), "{report}");
}

#[test]
fn a_system_that_is_solved_before_the_first_check_stays_solved() {
    let a = ("a", "coordinate real general\n2 2 2\n1 1 2\n2 2 4\n");
    assert_eq!(solve(&[a], "@/a --device host --device host --device host").unwrap().1, [1.0, 1.0]);
    assert_eq!(
        solve(&[a, ("b", "coordinate real general\n2 1 0\n")], "@/a --rhs @/b --device host").unwrap().1,
        [0.0; 2]
    );
}

#[test]
fn bad_input_is_named() {
    let short_column = ("b", "array real general\n1 1\n1\n");
    for (body, arguments, cause) in [
        ("1 2\n1\n1\n", "@/a", "1 x 2, not square"),
        ("2 2\n2\n1\n0\n2\n", "@/a", "not symmetric: (1, 2) is 0, but (2, 1) is 1"),
        ("2 2\n2\n1\n1\n0\n", "@/a", "not positive definite: the entry at (2, 2) is 0"),
        ("2 2\n1\n-3\n-3\n2\n", "@/a", "not positive definite"),
        ("1 1\nnan\n", "@/a", "(1, 1) is NaN"),
        ("1 1\n1e200\n", "@/a", "overflow"),
        ("1 1\n1e-200\n", "@/a", "underflow"),
        ("1 1\none\n", "@/a", "a:3: `one` is not a number"),
        ("2 2\n1\n0\n0\n1\n", "@/a --rhs @/b", "needs a column of 2 x 1"),
        ("", "@/missing", "cannot read"),
        ("", "--poisson 30 --max-iterations 3", "after 3 iterations"),
        ("", "--poisson 3 --tolerance 2", "between 0 and 1"),
        ("", "--poisson 3 --device nowhere", "no device matches `nowhere`"),
    ] {
        let a = ("a", &*format!("array real general\n{body}"));
        let error = solve(&[a, short_column], &format!("{arguments} --device host")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}; expected {cause}");
    }
}

//! How many builds a kernel gets, and which one a launch takes.

use std::collections::BTreeSet;

use cl_runtime::prelude::*;

use crate::common::device;
use crate::{build, checks};

#[test]
fn saxpy_is_short_and_has_the_users_names() {
    #[cl_kernel(grid = y.len())]
    fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        let i = global_id(0);
        y[i] += a * x[i];
    }
    let q = device();
    saxpy.launch(&q, 2.0, &q.zeros(3).unwrap(), &mut q.zeros(3).unwrap()).unwrap();
    let build = build(&q);
    let statement = format!("y[i] = y[i] + a * x[i]; // builds.rs:{}", line!() - 5);
    assert!(build.source().lines().count() <= 25 && build.source().contains(&statement), "{}", build.source());
}

#[test]
fn changing_sizes_needs_no_new_build() {
    #[cl_kernel(grid = [cols, rows])]
    fn transpose(rows: usize, cols: usize, x: &[u32], out: &mut [u32]) {
        out[global_id(0) * rows + global_id(1)] = x[global_id(1) * cols + global_id(0)];
    }
    let (q, mut sources) = (device(), BTreeSet::new());
    for (rows, cols) in (2..30).map(|side| (side, 40 - side)) {
        let (x, mut out) = (q.upload(&Vec::from_iter(0..(rows * cols) as u32)).unwrap(), q.zeros(rows * cols).unwrap());
        transpose.launch(&q, rows, cols, &x, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap()[1], cols as u32);
        sources.insert(build(&q).source().to_owned());
    }
    assert_eq!((sources.len(), checks(&q).len()), (1, 0));
}

#[test]
fn a_launch_that_fails_the_proof_does_not_slow_the_next() {
    #[cl_kernel(grid = out.len())]
    fn copy(x: &[u32], out: &mut [u32]) {
        out[global_id(0)] = x[global_id(0)];
    }
    let q = device();
    let run = |len| copy.launch(&q, &q.zeros(len).unwrap(), &mut q.zeros(4).unwrap()).and_then(|()| q.finish());
    for _ in 0..2 {
        assert!(run(3).unwrap_err().to_string().contains("the len is 3 but the index is 3"));
        assert_eq!(checks(&q).len(), 1);
        run(4).unwrap();
        assert_eq!(checks(&q).len(), 0);
    }
}

#[test]
fn a_kernel_has_five_builds_at_most_unless_a_launch_is_repeated() {
    #[cl_kernel(grid = 1)]
    fn pick(at: [usize; 6], wanted: &[u32], x: &[u32], out: &mut [u32]) {
        for k in 0..6 {
            if wanted[k] == 1 {
                out[0] += x[at[k]];
            }
        }
    }
    let (q, mut sources) = (device(), BTreeSet::new());
    let x = q.upload(&[3]).unwrap();
    // Each launch leaves another one of the indices unproved.
    let launch = |bad| {
        let (wanted, mut out) = (std::array::from_fn::<_, 6, _>(|k| u32::from(k != bad)), q.zeros(1).unwrap());
        pick.launch(&q, wanted.map(|is_wanted| 1 - is_wanted as usize), &q.upload(&wanted).unwrap(), &x, &mut out)
            .unwrap();
        assert_eq!(q.read(&out).unwrap(), [15]);
        build(&q).source().to_owned()
    };
    sources.extend((0..6).map(launch));
    assert_eq!(sources.len(), 5);
    let general_checks = checks(&q).len();
    sources.extend([5; 20].map(launch));
    assert!(sources.len() == 6 && checks(&q).len() < general_checks, "{:?}", checks(&q));
}

/// A pattern may borrow the constant `(3, 5)` for ever, so that needs memory in the kernel's frame.
#[test]
fn a_kernel_is_optimised_around_a_large_helper_that_matches_a_constant() {
    #[cl_fn]
    macro_rules! times_16 {
        ($step:block) => {
            times_16!(@ $step);
            times_16!(@ $step);
            times_16!(@ $step);
            times_16!(@ $step);
        };
        (@ $step:block) => { $step $step $step $step };
    }
    #[cl_fn]
    fn stir(words: &[u32], mut x: u32) -> u32 {
        let (right, left) = (3, 5);
        times_16!({
            x = (x ^ x >> right ^ x << left).wrapping_mul(9) ^ words[1];
        });
        x
    }
    #[cl_fn]
    fn stir_often(words: &[u32], mut x: u32) -> u32 {
        times_16!({
            x = stir(words, stir(words, stir(words, stir(words, x))));
        });
        x
    }
    #[cl_kernel]
    fn stirred(x: &mut u32, words: &[u32]) {
        *x = stir_often(words, *x);
    }
    let q = crate::common::device();
    let mut x = q.upload(&[1]).unwrap();
    stirred.launch(&q, &mut x, &q.upload(&[2, 3]).unwrap()).unwrap();
    assert_eq!(q.read(&x).unwrap(), [stir_often(&[2, 3], 1)]);
    let build = q.last_build().unwrap();
    assert!(build.checks().is_some() && build.source().contains("cl_statics"));
}

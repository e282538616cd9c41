//! Reductions, against plain loops in wider types.

use cl_runtime::Result;
use cl_runtime::kernels::*;
use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::common::queues;
use crate::refusal;

/// Each way to reduce some awkward matrices of random numbers, with the runs that give a result each.
fn cases() -> Vec<(Over, Vec<f32>, Vec<Vec<f64>>)> {
    let (rng, mut cases) = (&mut Rng::with_seed(3), Vec::new());
    for (rows, cols) in [(1, 1), (2, 35_003), (37, 131), (4099, 3)] {
        // Few different values, for ties.
        let x = Vec::from_iter((0..rows * cols).map(|_| f32::from(rng.i8(-99..)) / 7.0));
        let wide = Vec::from_iter(x.iter().map(|&x| f64::from(x)));
        let columns = (0..cols).map(|col| wide[col..].iter().step_by(cols).copied().collect()).collect();
        cases.push((Over::Columns(rows, cols), x.clone(), columns));
        cases.push((Over::Rows(rows, cols), x.clone(), wide.chunks(cols).map(Vec::from).collect()));
        cases.push((Over::All, x, vec![wide]));
    }
    cases
}

#[track_caller]
fn assert_close(got: f32, want: f64, scale: f64) {
    assert!((f64::from(got) - want).abs() <= 6e-7 * scale, "{got} is not {want}");
}

#[test]
fn every_axis_and_shape() -> Result<()> {
    for q in queues() {
        for (over, x, runs) in cases() {
            let (x, len) = (q.upload(&x)?, runs.len());
            let (mut sums, mut norms, mut moments, mut places) =
                (q.zeros(len)?, q.zeros(len)?, q.zeros(len)?, q.zeros(len)?);
            sum.launch(&q, &x, &mut sums, over)?;
            norm.launch(&q, &x, &mut norms, over)?;
            mean_variance.launch(&q, &x, &mut moments, over, 0)?;
            argmax.launch(&q, &x, &mut places, over)?;
            let (sums, norms, moments, places) = (q.read(&sums)?, q.read(&norms)?, q.read(&moments)?, q.read(&places)?);
            for (at, run) in runs.iter().enumerate() {
                let total = |f: &dyn Fn(f64) -> f64| run.iter().map(|&x| f(x)).sum::<f64>();
                let (n, size, root) = (run.len() as f64, total(&f64::abs), total(&|x| x * x).sqrt());
                let mean = total(&|x| x) / n;
                let variance = total(&|x| (x - mean).powi(2)) / n;
                assert_close(sums[at], mean * n, size);
                assert_close(norms[at], root, root);
                assert_close(moments[at][0], mean, size / n);
                assert_close(moments[at][1], variance, variance);
                let greatest = run.iter().copied().fold(f64::MIN, f64::max);
                assert_eq!(Some(places[at]), run.iter().position(|&x| x == greatest), "{over:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn digits_survive() -> Result<()> {
    for q in queues() {
        // One after another, these would be off in the fourth digit.
        assert_close(to_host::sum(&q, &q.upload(&vec![0.1f32; 100_000])?)?, 10_000.000_149, 1e4);
        let far = Vec::from_iter((0..5000).map(|i| 1e7 + (i % 3 + i / 2500) as f32));
        let [mean, variance] = to_host::mean_variance(&q, &q.upload(&far)?, 1)?;
        let exact_mean = far.iter().map(|&x| f64::from(x)).sum::<f64>() / 5000.0;
        assert_eq!(mean, exact_mean as f32);
        assert_close(variance, far.iter().map(|&x| (f64::from(x) - exact_mean).powi(2)).sum::<f64>() / 4999.0, 1.0);
        assert_eq!(to_host::mean_variance(&q, &q.upload(&[100.1f32; 9])?, 0)?, [100.1, 0.0]);

        // Each power is in a chunk with its like, and beside a chunk of the next size.
        for exponent in (-140..126).step_by(4) {
            let mut x = vec![0f32; 600];
            (x[0], x[599]) = ((3.0 * 2f64.powi(exponent)) as f32, (4.0 * 2f64.powi(exponent)) as f32);
            assert_eq!(to_host::norm(&q, &q.upload(&x)?)?, (5.0 * 2f64.powi(exponent)) as f32, "2^{exponent}");
        }
    }
    Ok(())
}

#[test]
fn nan_infinity_and_nothing() -> Result<()> {
    for q in queues() {
        let mut values = vec![f32::NEG_INFINITY; 3000];
        assert_eq!(to_host::argmax(&q, &q.upload(&values)?)?, 0);
        assert_eq!(to_host::norm(&q, &q.upload(&values)?)?, f32::INFINITY);
        (values[5], values[1234], values[2999]) = (f32::INFINITY, f32::NAN, f32::NAN);
        let x = q.upload(&values)?;
        assert_eq!(to_host::argmax(&q, &x)?, 1234);
        assert!(to_host::min(&q, &x)?.is_nan() && to_host::norm(&q, &x)?.is_nan());
        assert_eq!(to_host::min(&q, &q.upload(&[3.0f32, -2.0, 5.0])?)?, -2.0);
        assert!(to_host::mean_variance(&q, &q.upload(&[1.0f32])?, 1)?[1].is_nan());

        let (none, mut out) = (q.zeros::<f32>(0)?, q.upload(&[7.0; 3])?);
        sum.launch(&q, &none, &mut out, Over::Rows(3, 0))?;
        sum.launch(&q, &none, &mut q.zeros(0)?, Over::Columns(3, 0))?;
        assert_eq!((q.read(&out)?, to_host::norm(&q, &none)?), (vec![0.0; 3], 0.0));
        assert!(to_host::mean_variance(&q, &none, 0)?.iter().all(|value| value.is_nan()));
        assert!(refusal(to_host::min(&q, &none)).contains("at least one element"));
    }
    Ok(())
}

#[test]
fn integers_and_a_users_operator() -> Result<()> {
    for q in queues() {
        let x = q.upload(&[i128::MAX, -(1 << 100), 5, -(1 << 100) - 1, -(1 << 100) - 1])?;
        assert_eq!(to_host::argmin(&q, &x)?, 3);
        assert_eq!(to_host::dot(&q, &q.upload(&[1i16, -2, 3])?, &q.upload(&[4, 5, 6])?)?, 12);
        let (bytes, floor) = (q.upload(&[200u8, 3, 100, 250])?, 99);
        let counted = cl_closure!(|x| if x > floor { [1, u32::from(x)] } else { [0, 0] });
        let both = cl_closure!(|a: [u32; 2], b: [u32; 2]| [a[0] + b[0], a[1] + b[1]]);
        assert_eq!(to_host::map_reduce(&q, &bytes, counted, [0, 0], both)?, [3, 550]);
    }
    Ok(())
}

#[test]
fn sizes_are_checked() -> Result<()> {
    let q = Queue::host();
    let (x, mut out) = (q.zeros::<f32>(6)?, q.zeros(2)?);
    let mut refused = |over| refusal(sum.launch(&q, &x, &mut out, over));
    assert!(refused(Over::All).contains("`out` has 2 elements, but needs 1"));
    assert!(refused(Over::Columns(2, 3)).contains("but needs 3"));
    assert!(refused(Over::Rows(2, 4)).contains("`x` has 6 elements, but must have 2 x 4"));
    assert!(refused(Over::Rows(2, (1 << 63) + 3)).contains("must have 2 x 9223372036854775811"));
    Ok(())
}

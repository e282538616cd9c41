//! The shapes that a GPU gets, on whatever device the tests have.

use super::moments::{mean_of, mean_variance_of};
use super::{Over, Runs, fold, norm, to_host, variance};
use crate::DeviceKind;
use crate::kernels::neural::testing::{
    Reference, assert_near, extreme_runs, largest, queues, queues_for, read, upload,
};
use crate::prelude::*;

#[test]
fn teams_cover_each_element_once() {
    let shapes = [(1, 9001), (3, 1), (5, 33), (9, 1000), (33, 65), (300, 7), (2501, 3), (7, 513), (256, 1), (2, 0)];
    for queue in [Queue::host_checked(), Queue::auto().unwrap()] {
        for (rows, cols) in shapes {
            let values = Vec::from_iter((1..=(rows * cols) as u64).map(|i| i * i));
            let by_row = Vec::from_iter((0..rows).map(|row| values[row * cols..][..cols].iter().sum::<u64>()));
            let by_column = Vec::from_iter((0..cols).map(|col| values[col..].iter().step_by(cols).sum::<u64>()));
            for (over, expected) in [(Over::Rows(rows, cols), by_row), (Over::Columns(rows, cols), by_column)] {
                let (x, mut out) = (queue.upload(&values).unwrap(), queue.zeros(expected.len()).unwrap());
                let runs = Runs { kind: DeviceKind::Gpu, ..over.runs(&queue, "sum", x.len(), out.len()).unwrap() };
                fold(&queue, (&x, &x), &mut out, runs, 0u64, cl_closure!(|x, _| x), cl_closure!(|a, b| a + b)).unwrap();
                assert_eq!(queue.read(&out).unwrap(), expected, "{over:?} on {}", queue.device().name());
            }
        }
    }
}

/// `x` holds the `runs`, laid out as `over` says.
fn check_statistics<T: Float>(q: &Queue, kind: DeviceKind, x: &[f64], over: Over, runs: &[Vec<f64>]) {
    let (x, count) = (upload::<T>(q, x), runs.len());
    let shape = Runs { kind, ..over.runs(q, "test", x.len(), count).unwrap() };
    let [mut means, mut variances, mut norms] = [(); 3].map(|()| q.zeros(count).unwrap());
    let mut pairs = q.zeros(count).unwrap();
    mean_of(q, &x, &mut means, shape).unwrap();
    mean_variance_of(q, &x, &mut pairs, shape, 0).unwrap();
    variance(q, &x, &mut variances, over, 1).unwrap();
    norm(q, &x, &mut norms, over).unwrap();

    let [means, variances, norms] = [means, variances, norms].map(|results| read(q, &results));
    let pairs = q.read(&pairs).unwrap();
    for (at, run) in runs.iter().enumerate() {
        let (want, len) = (Reference::of(run), run.len() as f64);
        let unbiased = want.variance(len / (len - 1.0));
        for (name, got, want, size) in [
            ("mean", means[at], want.mean(), largest(run)),
            ("paired mean", pairs[at][0].cast(), want.mean(), largest(run)),
            ("paired variance", pairs[at][1].cast(), want.variance(1.0), want.variance(1.0)),
            ("variance", variances[at], unbiased, unbiased),
            ("norm", norms[at], want.norm(), want.norm()),
        ] {
            assert_near::<T>(got, want, size, || format!("{name} {at} of {over:?}, for {kind:?} on {q:?}"));
        }
    }
}

fn check_extremes<T: Float>() {
    for q in queues_for::<T>() {
        for (kind, len) in [(DeviceKind::Cpu, 3), (DeviceKind::Cpu, 301), (DeviceKind::Gpu, 301)] {
            let runs = extreme_runs::<T>(len);
            let columns = Vec::from_iter((0..len).flat_map(|at| runs.iter().map(move |run| run[at])));
            check_statistics::<T>(&q, kind, &runs.concat(), Over::Rows(runs.len(), len), &runs);
            check_statistics::<T>(&q, kind, &columns, Over::Columns(len, runs.len()), &runs);
        }
    }
    for device in queues_for::<T>().iter().filter(|q| !q.is_host()) {
        for run in extreme_runs::<T>(20_001) {
            check_statistics::<T>(device, DeviceKind::Gpu, &run, Over::All, std::slice::from_ref(&run));
        }
    }
}

#[test]
fn statistics_of_extreme_f32() {
    check_extremes::<f32>();
}

#[test]
fn statistics_of_extreme_f64() {
    check_extremes::<f64>();
}

#[test]
fn an_infinite_element_is_not_taken_for_an_overflow() {
    for q in queues() {
        let x = q.upload(&[vec![f32::MAX; 20], vec![f32::NEG_INFINITY]].concat()).unwrap();
        assert_eq!(to_host::mean(&q, &x).unwrap(), f32::NEG_INFINITY);
        assert!(to_host::mean_variance(&q, &x, 0).unwrap().iter().all(|result| result.is_nan()));
    }
}

//! The shapes that a GPU gets, on whatever device the tests have.

use super::{Over, Runs, fold};
use crate::DeviceKind;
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

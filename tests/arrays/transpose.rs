//! Transposes, against indexing.

use std::fmt::Debug;

use cl_runtime::Result;
use cl_runtime::kernels::transpose;
use cl_runtime::prelude::*;

use crate::common::queues;
use crate::refusal;

fn check<T: Element + PartialEq + Debug>(element: fn(usize) -> T) -> Result<()> {
    for q in queues() {
        for (rows, cols) in [(0, 5), (1, 1), (1, 4099), (3, 2051), (2051, 3), (65, 131), (20, 70)] {
            let (x, mut out) = (q.upload(&Vec::from_iter((0..rows * cols).map(element)))?, q.zeros(rows * cols)?);
            transpose.launch(&q, &x, &mut out, rows, cols)?;
            let expected = (0..cols).flat_map(|col| (0..rows).map(move |row| element(row * cols + col)));
            assert!(q.read(&out)?.into_iter().eq(expected), "{rows} x {cols}");
            assert!(refusal(transpose.launch(&q, &x, &mut out, rows + 1, cols)).contains("`x` has"));
        }
    }
    Ok(())
}

#[test]
fn any_shape_and_element() -> Result<()> {
    check(|i| i as u16)?;
    check(|i| [i as u64, 1, 2])
}

//! Scans, against a running total.

use cl_runtime::Result;
use cl_runtime::kernels::*;
use cl_runtime::prelude::*;

use crate::common::{device, queues};

#[test]
fn sums() -> Result<()> {
    for q in queues() {
        for len in [0, 1, 256, 257, 5888, 5889, 20_011] {
            let values = Vec::from_iter((0..len).map(|i| i % 101));
            let (x, mut out) = (q.upload(&values)?, q.zeros(len as usize)?);
            let mut totals = vec![0u32];
            values.iter().for_each(|x| totals.push(totals[totals.len() - 1] + x));
            inclusive_sum.launch(&q, &x, &mut out)?;
            assert_eq!(q.read(&out)?, totals[1..]);
            exclusive_sum.launch(&q, &x, &mut out)?;
            assert_eq!(q.read(&out)?, totals[..values.len()]);
        }
        let mut out = q.zeros(2)?;
        exclusive_sum.launch(&q, &q.upload(&[u32::MAX, u32::MAX])?, &mut out)?;
        assert_eq!(q.read(&out)?, [0, u32::MAX]);
    }
    Ok(())
}

/// The map `x -> a x + b`, which makes a large element and an operator that is not commutative.
type Affine = [u64; 4];

#[test]
fn order_is_kept_through_segments_of_several_tiles() -> Result<()> {
    let then = cl_closure!(|[a, b, ..]: Affine, [c, d, ..]: Affine| [
        a.wrapping_mul(c),
        b.wrapping_mul(c).wrapping_add(d),
        0,
        0
    ]);
    for (q, len) in [(Queue::host(), 700), (device(), 70_001)] {
        let maps = Vec::from_iter((0..len).map(|i| [2 * i + 1, i + 5, 0, 0]));
        let mut out = q.zeros(maps.len())?;
        inclusive_scan.launch(&q, &q.upload(&maps)?, &mut out, [1, 0, 0, 0], then)?;
        let expected = maps.iter().scan([1, 0, 0, 0], |total, &next| {
            *total = then(*total, next);
            Some(*total)
        });
        assert!(q.read(&out)?.into_iter().eq(expected));
    }
    Ok(())
}

#[test]
fn sums_widen_each_element_first() -> Result<()> {
    for q in queues() {
        let (bytes, mut offsets, mut total) = (q.upload(&[200u8; 6000])?, q.zeros::<u32>(6000)?, q.zeros::<i64>(1)?);
        exclusive_sum.launch(&q, &bytes, &mut offsets)?;
        assert!(q.read(&offsets)?.into_iter().eq((0..6000).map(|at| 200 * at)));
        sum_as.launch(&q, &q.upload(&[u32::MAX; 3])?, &mut total, Over::All)?;
        assert_eq!(q.read(&total)?, [3 * i64::from(u32::MAX)]);
    }
    Ok(())
}

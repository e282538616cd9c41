//! Sorts, against the stable sort of `std`.

use std::cmp::Reverse;

use cl_runtime::Result;
use cl_runtime::kernels::*;
use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::common::{device, queues};
use crate::refusal;

#[test]
fn values_move_with_their_keys_and_equal_keys_keep_their_order() -> Result<()> {
    let mut rng = Rng::with_seed(1);
    for q in queues() {
        let most = if q.is_host() { 700 } else { 100_003 };
        for (rows, len) in [(1, 0), (1, 1), (7, 2), (3, 31), (2, 300), (1, most), (3, most / 9)] {
            let pairs = Vec::from_iter((0..rows * len).map(|at| (rng.i32(-40..40) * 0x0101_0101, at as u32)));
            let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
            let ascending = SortOrder::default().rows_of(len);
            for (order, sign) in [(ascending, 1), (ascending.descending(), -1)] {
                let (mut keys, mut values) = (q.upload(&keys)?, q.upload(&values)?);
                sort_by_key_in.launch(&q, &mut keys, &mut values, order)?;
                let mut expected = pairs.clone();
                expected.chunks_mut(len.max(1)).for_each(|row| row.sort_by_key(|(key, _)| key * sign));
                assert!(q.read(&keys)?.into_iter().zip(q.read(&values)?).eq(expected), "{rows} x {len} on {q:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn floats_are_in_the_order_of_total_cmp() -> Result<()> {
    let (q, mut rng) = (device(), Rng::with_seed(2));
    let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-45];
    let mut expected = Vec::from_iter((0..9000).map(|_| f32::from_bits(rng.u32(..))).chain(special));
    let mut keys = q.upload(&expected)?;
    sort.launch(&q, &mut keys)?;
    expected.sort_by(f32::total_cmp);
    assert!(q.read(&keys)?.into_iter().map(f32::to_bits).eq(expected.into_iter().map(f32::to_bits)));
    Ok(())
}

#[test]
fn keys_of_one_and_eight_bytes() -> Result<()> {
    fn check<K: SortKey + Ord>(mut expected: Vec<K>) -> Result<()> {
        let q = device();
        let mut keys = q.upload(&expected)?;
        sort.launch(&q, &mut keys)?;
        expected.sort();
        assert!(q.read(&keys)? == expected);
        Ok(())
    }
    let mut rng = Rng::with_seed(3);
    check(Vec::from_iter((0..9000).map(|_| rng.u8(..))))?;
    check(Vec::from_iter((0..9000).map(|_| rng.i64(..))))
}

#[test]
fn indices_of_all_and_of_the_greatest() -> Result<()> {
    let mut rng = Rng::with_seed(4);
    let keys = Vec::from_iter((0..600).map(|_| rng.i32(-99..99)));
    for q in queues() {
        let (x, mut indices) = (q.upload(&keys)?, q.zeros(600)?);
        argsort.launch(&q, &x, &mut indices)?;
        let mut expected = Vec::from_iter(0..600);
        expected.sort_by_key(|at| keys[*at as usize]);
        assert_eq!(q.read(&indices)?, expected);

        let (mut values, mut indices) = (q.zeros(6)?, q.zeros(6)?);
        top_k.launch(&q, &x, &mut values, &mut indices, 2, 3)?;
        let expected = keys.chunks(300).flat_map(|row| {
            let mut pairs = Vec::from_iter(row.iter().copied().zip(0..));
            pairs.sort_by_key(|(key, _)| Reverse(*key));
            pairs.into_iter().take(3)
        });
        assert!(q.read(&values)?.into_iter().zip(q.read(&indices)?).eq(expected));
    }
    Ok(())
}

#[test]
fn wrong_sizes_leave_the_keys_as_they_are() -> Result<()> {
    let q = Queue::host();
    let mut keys = q.upload(&[3, 1, 2])?;
    assert!(refusal(sort_in.launch(&q, &mut keys, SortOrder::default().rows_of(2))).contains("rows of 2"));
    assert!(refusal(sort_in.launch(&q, &mut keys, SortOrder::default().rows_of(0))).contains("rows of 0"));
    assert!(refusal(sort_by_key.launch(&q, &mut keys, &mut q.zeros::<u32>(2)?)).contains("values"));
    assert!(refusal(top_k.launch(&q, &keys, &mut q.zeros(4)?, &mut q.zeros(4)?, 1, 4)).contains("`k` is 4"));
    assert_eq!(q.read(&keys)?, [3, 1, 2]);
    Ok(())
}

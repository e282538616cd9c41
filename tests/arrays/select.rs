//! Selection, runs and lookups, against iterators.

use cl_runtime::kernels::*;
use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};

use crate::common::queues;
use crate::refusal;

/// Runs of equal numbers below 10.
fn runs(len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(|| vec![rng.u32(..10); rng.usize(1..20)]).flatten().take(len).collect()
}

#[test]
fn selected_elements_keep_their_order() -> Result<()> {
    let is_even = cl_closure!(|x: u32| x.is_multiple_of(2));
    for (q, len) in queues().iter().flat_map(|q| [0, 1, 1024, 3001].map(|len| (q, len))) {
        let values = runs(len);
        let (even, odd): (Vec<u32>, Vec<u32>) = values.iter().partition(|x| is_even(**x));
        let (x, mut out, mut count) = (q.upload(&values)?, q.upload(&vec![99; len])?, q.zeros(1)?);
        select.launch(q, &x, &mut out, &mut count, is_even)?;
        assert_eq!((q.read(&out)?, q.read(&count)?[0]), ([even.clone(), vec![99; odd.len()]].concat(), even.len()));
        partition.launch(q, &x, &mut out, &mut count, is_even)?;
        assert_eq!((q.read(&count)?[0], q.read(&out)?), (even.len(), [even, odd].concat()));
        assert!(refusal(select.launch(q, &x, &mut q.zeros(len + 1)?, &mut count, is_even)).contains("out"));
    }
    Ok(())
}

#[test]
fn runs_of_equal_keys() -> Result<()> {
    for (q, len) in queues().iter().flat_map(|q| [0, 1, 3001].map(|len| (q, len))) {
        let keys = runs(len);
        let expected = Vec::from_iter(keys.chunk_by(u32::eq).map(|run| (run[0], run.len() as u32)));
        let (x, mut firsts, mut numbers, mut count) = (q.upload(&keys)?, q.zeros(len)?, q.zeros(len)?, q.zeros(1)?);
        let read = |firsts: &Buffer<u32>, numbers: &Buffer<u32>, count: &Buffer<usize>| -> Result<Vec<(u32, u32)>> {
            Ok(q.read(firsts)?.into_iter().zip(q.read(numbers)?).take(q.read(count)?[0]).collect())
        };
        unique.launch(q, &x, &mut firsts, &mut count)?;
        assert!(read(&firsts, &numbers, &count)?.into_iter().eq(expected.iter().map(|(key, _)| (*key, 0))));
        run_lengths.launch(q, &x, &mut firsts, &mut numbers, &mut count)?;
        assert_eq!(read(&firsts, &numbers, &count)?, expected);
        reduce_by_key.launch(q, &x, &x, &mut firsts, &mut numbers, &mut count, 0, cl_closure!(|a, b| a + b))?;
        assert!(read(&firsts, &numbers, &count)?.into_iter().eq(expected.iter().map(|(key, len)| (*key, key * len))));
    }
    Ok(())
}

#[test]
fn histograms_of_few_and_many_bins() -> Result<()> {
    let values = runs(3001);
    for (q, bins) in queues().iter().flat_map(|q| [9, 5000].map(|bins| (q, bins))) {
        let (x, mut counts) = (q.upload(&values)?, q.upload(&vec![7; bins])?);
        let shifted = |by: usize| cl_closure!(move |x: u32| (x > 0).then(|| x as usize - 1 + by));
        histogram.launch(q, &x, &mut counts, shifted(0))?;
        let mut expected = vec![0; bins];
        values.iter().filter(|x| **x > 0).for_each(|x| expected[*x as usize - 1] += 1);
        assert_eq!(q.read(&counts)?, expected);
        let outside = histogram.launch(q, &x, &mut counts, shifted(bins - 8)).and_then(|()| q.read(&counts));
        assert!(matches!(outside, Err(Error::Fault { .. })), "{outside:?}");
    }
    Ok(())
}

#[test]
fn lookups() -> Result<()> {
    for q in queues() {
        let (x, indices, mut out) = (q.upload(&[1.0f32, 2.0, 2.0, 5.0])?, q.upload(&[3, 0, 1, 2])?, q.zeros(4)?);
        gather.launch(&q, &x, &indices, &mut out)?;
        assert_eq!(q.read(&out)?, [5.0, 1.0, 2.0, 2.0]);
        scatter.launch(&q, &x, &indices, &mut out)?;
        assert_eq!(q.read(&out)?, [2.0, 2.0, 5.0, 1.0]);

        let (wanted, mut places) = (q.upload(&[0.0, 2.0, 3.0, 9.0])?, q.zeros(4)?);
        lower_bound.launch(&q, &x, &wanted, &mut places)?;
        assert_eq!(q.read(&places)?, [0, 1, 3, 4]);
        upper_bound.launch(&q, &x, &wanted, &mut places)?;
        assert_eq!(q.read(&places)?, [0, 3, 3, 4]);

        let outside = gather.launch(&q, &x, &q.upload(&[0, -1, 0, 0])?, &mut out).and_then(|()| q.read(&out));
        assert!(matches!(outside, Err(Error::Fault { .. })), "{outside:?}");
    }
    Ok(())
}

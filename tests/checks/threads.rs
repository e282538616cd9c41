//! Kernels with element parameters, which the host spreads over its cores.

use cl_runtime::Error;
use cl_runtime::prelude::*;

const LEN: usize = 200_003;

#[test]
fn each_element_is_visited_once() {
    /// `P` does not say that it is `Sync`.
    #[cl_kernel]
    fn number<P: Copy>(sum: &mut usize, x: &usize, id: &mut [usize; 2], _: P, table: &[usize]) {
        *sum += x + table[0];
        *id = [global_id(0), global_size(0)];
    }
    let q = Queue::host();
    let (mut sums, mut ids) = (q.zeros(LEN).unwrap(), q.zeros(LEN).unwrap());
    let (x, table) = (q.upload(&Vec::from_iter(0..LEN)).unwrap(), q.upload(&[1]).unwrap());
    number.launch(&q, &mut sums, &x, &mut ids, 0u8, &table).unwrap();
    assert!(q.read(&sums).unwrap().into_iter().eq(1..=LEN));
    assert!(q.read(&ids).unwrap().into_iter().eq((0..LEN).map(|id| [id, LEN])));
}

#[test]
fn the_fault_is_that_of_the_first_work_item() {
    #[cl_kernel]
    fn look_up(out: &mut u8, table: &[u8]) {
        *out = table[global_id(0)];
    }
    let q = Queue::host();
    for len in [0, LEN / 3, LEN - 1] {
        let launch = look_up.launch(&q, &mut q.zeros(LEN).unwrap(), &q.zeros(len).unwrap());
        let Err(Error::Fault(fault)) = launch else { panic!("{launch:?}") };
        assert_eq!(fault.message, format!("index out of bounds: the len is {len} but the index is {len}"));
    }
}

//! Matrices of the `sprs` crate.

use cl_runtime::kernels::{Csr, HostCsr, spmv};
use cl_runtime::prelude::*;
use sprs::{CsMatI, TriMatI};

use crate::common::queues;

#[test]
fn either_storage_and_a_slice_of_rows_give_the_same_product() {
    let entries =
        TriMatI::<f64, u16>::from_triplets((4, 3), vec![3, 0, 3, 1], vec![2, 1, 0, 2], vec![1.0, 2.0, 3.0, 4.0]);
    let (by_rows, by_columns) = (entries.to_csr::<u64>(), entries.to_csc::<u64>());
    let want = [20.0, 400.0, 0.0, 103.0];
    for q in queues() {
        for (view, want) in
            [(by_rows.view(), &want[..]), (by_columns.view(), &want), (by_rows.slice_outer(1..), &want[1..])]
        {
            let (a, mut y) = (Csr::from_sprs(&q, view).unwrap(), q.zeros(want.len()).unwrap());
            spmv.launch(&q, &a, &q.upload(&[1.0, 10.0, 100.0]).unwrap(), &mut y).unwrap();
            assert_eq!(q.read(&y).unwrap(), want);
        }
    }
}

#[test]
fn too_many_columns_are_refused() {
    let wide = CsMatI::<f32, usize>::zero((1, 1 << 31));
    let refusal = HostCsr::from_sprs(wide.view()).map(drop).unwrap_err().to_string();
    assert!(refusal.contains("from_sprs") && refusal.contains("2147483647"), "{refusal}");
}

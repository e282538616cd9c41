//! Matrices that reach each encoding of `Sliced` and `ColumnSorted`.

use cl_runtime::kernels::SpmvVariant;
use fastrand::Rng;

use crate::common::queues;
use crate::matrix::*;

/// The columns that no entry names hold NaN, which shows a stand-in entry that is not dropped.
fn assert_exact(seed: u64, cols: usize, rows: impl Iterator<Item = Vec<u32>>) {
    let rng = &mut Rng::with_seed(seed);
    let (matrix, mut x) = (Matrix::from_rows(rng, cols, rows), vec![f64::NAN; cols]);
    matrix.col_idx.iter().for_each(|&col| x[col as usize] = small_integer(rng));
    let (on_host, expected) = (matrix.on_host::<f64>(), matrix.times(&x));
    for queue in queues() {
        for variant in [SpmvVariant::Sliced, SpmvVariant::ColumnSorted] {
            let a = on_host.upload_as(&queue, variant).unwrap();
            assert!(product(&queue, &a, &x) == expected, "{a:?} on {queue:?}");
            let a = a.with_variant(&queue, SpmvVariant::RowPerItem).unwrap();
            assert!(product(&queue, &a, &x) == expected, "{variant:?} read back on {queue:?}");
        }
    }
}

#[test]
fn diagonals_with_gaps_in_more_rows_than_one_thread_packs() {
    let size = 17_001u32;
    let row = |row: u32| {
        let columns = [-130, -1, 0, 1, 130].into_iter().filter_map(|offset| row.checked_add_signed(offset));
        columns.filter(|&col| (1..size).contains(&col) && (col % 131 != 0 || col == row)).collect()
    };
    assert_exact(1, size as usize, (0..size).map(row));
}

#[test]
fn diagonals_that_start_left_of_the_matrix() {
    assert_exact(2, 40, (0..70u32).map(|row| row.checked_sub(30).into_iter().collect()));
}

#[test]
fn offsets_on_both_sides_of_sixteen_bits() {
    for spread in [65_535, 65_536, 200_000] {
        let row = |row: u32| vec![if row.is_multiple_of(2) { 1 } else { 1 + spread }, 7 + row * row % 91];
        assert_exact(3, 200_002, (0..67).map(row));
    }
}

#[test]
fn dense_blocks_near_and_far() {
    for spread in [100, 30_000] {
        let blocks = |row: u32| (0..1 + row / 3 % 4).map(move |block| 1 + 3 * (block + row / 3 * 7 % 5 * spread));
        assert_exact(
            6,
            400_000,
            (0..100).map(|row| blocks(row).flat_map(|first| [first, first + 1, first + 2]).collect()),
        );
    }
}

#[test]
fn columns_further_apart_than_a_step_reaches() {
    let far = (1 << 18) - 1;
    assert_exact(7, 800_000, [vec![1, 1 + far], vec![2 + far, 799_999], vec![1 + far], vec![2 + far]].into_iter());
}

#[test]
fn long_rows_among_short_and_empty_ones() {
    let mut rng = Rng::with_seed(4);
    let lengths = [vec![3; 40], vec![64, 65, 0, 512, 513, 2049, 9000], vec![0; 70], vec![1; 500], vec![5000]].concat();
    assert_exact(4, 100_000, lengths.iter().map(|&length| (0..length).map(|_| rng.u32(1..100_000)).collect()));
}

#[test]
fn every_entry_in_one_column() {
    assert_exact(5, 3, [1500, 1, 0, 2500, 700].into_iter().map(|length| vec![2; length]));
}

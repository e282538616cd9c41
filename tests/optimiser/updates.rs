//! `x[i] += y` loses no update, and costs nothing where each place has one owner.

use cl_runtime::prelude::*;

use crate::body;

const ITEMS: usize = 1 << 18;

fn queues() -> [Queue; 2] {
    let [_, device] = crate::common::queues();
    [Queue::host(), device]
}

fn bins(q: &Queue) -> Buffer<u32> {
    q.upload(&Vec::from_iter((0..ITEMS as u32).map(|at| at.wrapping_mul(2_654_435_761) >> 29))).unwrap()
}

/// Checks that the device gives the host's answer, which is the sequential one.
fn sequential<T: Element + PartialEq + std::fmt::Debug>(
    first: T,
    launch: fn(&Queue, &Buffer<u32>, &mut Buffer<T>) -> cl_runtime::Result<()>,
) {
    let [on_host, on_device] = queues().map(|q| {
        let mut out = q.upload(&[first; 8]).unwrap();
        launch(&q, &bins(&q), &mut out).and_then(|()| q.read(&out)).unwrap()
    });
    assert_eq!(on_host, on_device);
    assert_ne!(on_host, [first; 8]);
}

#[test]
fn accumulations_give_the_sequential_answer() {
    #[cl_kernel(grid = bins.len())]
    fn count<T: Num>(bins: &[u32], counts: &mut [T]) {
        counts[bins[global_id(0)] as usize] += T::ONE;
    }
    #[cl_fn]
    fn take(from: &mut i64, amount: u32) {
        *from -= amount as i64;
    }
    #[cl_kernel(grid = bins.len())]
    fn in_one_place(bins: &[u32], totals: &mut [i64]) {
        take(&mut totals[0], bins[global_id(0)]);
        totals[1] = totals[1].max(global_id(0) as i64);
        totals[2] ^= (global_id(0) as i64).wrapping_mul(global_id(0) as i64 + 77);
        totals[3] = totals[3].wrapping_mul(2 * bins[global_id(0)] as i64 + 1);
    }
    #[cl_kernel(grid = bins.len())]
    fn narrow(bins: &[u32], counts: &mut [i8]) {
        let count = &mut counts[bins[global_id(0)] as usize];
        *count = count.wrapping_add(3);
    }
    #[cl_kernel(grid = bins.len())]
    fn greatest(bins: &[u32], best: &mut [f32]) {
        let (bin, value) = (bins[global_id(0)] as usize, global_id(0) as f32);
        if value > best[bin] {
            best[bin] = value;
        }
    }
    #[cl_kernel(grid = bins.len(), group = 64)]
    fn in_local_memory(g: Group, bins: &[u32], counts: &mut [u32]) {
        let own = g.local::<[u16; 8]>();
        own[bins[global_id(0)] as usize] += 1;
        g.barrier();
        if g.local_id(0) < 8 {
            counts[g.local_id(0)] += own[g.local_id(0)] as u32;
        }
    }
    sequential(0u32, count);
    sequential(0u16, count);
    sequential(0f32, count);
    sequential(1, in_one_place);
    sequential(0, narrow);
    sequential(0.0, greatest);
    sequential(0, in_local_memory);
}

#[test]
#[cfg(debug_assertions)]
fn an_atomic_sum_still_faults_on_overflow() {
    #[cl_kernel(grid = bins.len())]
    fn count(bins: &[u32], counts: &mut [u32]) {
        counts[bins[global_id(0)] as usize] += 1;
    }
    for q in queues() {
        let mut counts = q.upload(&[u32::MAX - 100; 8]).unwrap();
        let error = count.launch(&q, &bins(&q), &mut counts).and_then(|()| q.finish()).unwrap_err();
        assert!(error.to_string().contains("attempt to add with overflow"), "{error}");
    }
}

#[test]
fn any_other_update_is_right_or_a_fault() {
    #[cl_kernel(grid = bins.len())]
    fn append(bins: &[u32], lens: &mut [u32], places: &mut [u32]) {
        let len = &mut lens[bins[global_id(0)] as usize];
        places[global_id(0)] = *len;
        *len += 1;
    }
    let [_, q] = queues();
    let (mut lens, mut places) = (q.zeros(8).unwrap(), q.zeros(ITEMS).unwrap());
    match append.launch(&q, &bins(&q), &mut lens, &mut places).and_then(|()| q.read(&lens)) {
        Ok(lens) => assert_eq!(lens.iter().sum::<u32>(), ITEMS as u32),
        Err(error) => assert!(error.to_string().contains("data race"), "{error}"),
    }
    // Where no two work-items meet, it is never a fault.
    let (apart, mut lens) = (q.upload(&Vec::from_iter(0..ITEMS as u32)).unwrap(), q.zeros(ITEMS).unwrap());
    append.launch(&q, &apart, &mut lens, &mut places).unwrap();
    assert_eq!(q.read(&lens).unwrap(), vec![1; ITEMS]);
}

#[test]
fn a_work_item_may_write_the_place_between_its_load_and_its_store() {
    #[cl_kernel(grid = 1 << 10)]
    fn twice(bins: &[u32], x: &mut [u32]) {
        let own = 8 * global_id(0);
        let (i, j) = (own + bins[own] as usize, own + bins[own + 1] as usize / 2 * 2);
        let (a, b) = (x[i], x[j]);
        x[i] = a + 1;
        x[j] = b + 2;
    }
    let [on_host, on_device] = queues().map(|q| {
        let (bins, mut x) =
            (q.upload(&Vec::from_iter((0..8 << 10).map(|at| at * at / 7 % 8))).unwrap(), q.zeros(8 << 10).unwrap());
        twice.launch(&q, &bins, &mut x).and_then(|()| q.read(&x)).unwrap()
    });
    assert_eq!(on_host, on_device);
}

/// Each kernel takes `x` and `n`. It must give the host's answer, and have atomic operations only if it `$is_shared`.
macro_rules! owners {
    ($($name:ident($($options:tt)*) $is_shared:literal |$x:ident, $n:ident $(, $g:ident)?| $body:block)*) => {$(
        #[test]
        fn $name() {
            #[cl_kernel($($options)*)]
            fn kernel($($g: Group,)? $x: &mut [u32], $n: usize) $body
            let [on_host, on_device] = queues().map(|q| {
                let mut x = q.upload(&Vec::from_iter(0..4096)).unwrap();
                kernel.launch(&q, &mut x, 24).unwrap();
                assert!(q.is_host() || body(&q).contains("atomic") == $is_shared, "{}", body(&q));
                q.read(&x).unwrap()
            });
            assert_eq!(on_host, on_device);
        }
    )*};
}

mod one_owner {
    use super::*;

    owners! {
        in_a_matrix(grid = [n, n]) false |x, n| {
            for k in 0..n {
                x[global_id(1) * n + global_id(0)] += k as u32;
            }
        }
        of_a_column(grid = n) false |x, n| {
            for row in (1..n).rev() {
                x[row * n + global_id(0)] += x[(row - 1) * n + global_id(0)];
            }
        }
        of_a_chunk(grid = 100) false |x, n| {
            let start = global_id(0) * n;
            for at in start..(start + n).min(2390) {
                x[at] *= 3;
            }
        }
        of_a_subslice(grid = 100) false |x, n| {
            x[global_id(0) * n..][..n].iter_mut().for_each(|value| *value += 1);
        }
        by_the_grids_stride(grid = 10 * n) false |x, n| {
            for at in (global_id(0)..x.len()).step_by(global_size(0)) {
                x[at] += n as u32;
            }
            let mut at = global_id(0);
            while at < x.len() {
                x[at] ^= 5;
                at += global_size(0);
            }
        }
        through_a_division(grid = n * n * 2) false |x, n| {
            let (col, row, plane) = (global_id(0) % n, global_id(0) / n % n, global_id(0) / n / n);
            x[(col * 32 + row) * 2 + plane] += 1;
        }
        of_several_arrays_in_one(grid = n) false |x, n| {
            for part in 0..3 {
                x[part * n + global_id(0)] += 1;
            }
        }
        of_a_butterfly(grid = 1024) false |x, n| {
            let (own, bit) = (global_id(0), n / 8);
            let low = own >> bit << (bit + 1) | own & ((1 << bit) - 1);
            x[low] += x[low + (1 << bit)];
        }
        of_a_row_that_is_loaded(grid = n) false |x, n| {
            let row = x[4095] as usize % 7 + x[4094] as usize % 5;
            x[row * n + global_id(0)] += 1;
        }
        by_a_condition(grid = 512, group = 64) false |x, n, g| {
            if g.local_id(0) == 0 {
                x[g.id(0)] += n as u32;
            }
            if global_id(0) % 32 == 1 {
                x[100 + global_id(0) / 32] += 1;
            }
        }
        between_two_barriers(grid = 512, group = [64, 1]) false |x, n, g| {
            let tree = g.local::<[u32; 128]>();
            let own = g.local_id(0);
            (tree[own], tree[own + 64]) = (x[global_id(0)], 1);
            for level in 0..n.min(7) {
                g.barrier();
                let step = 1 << level;
                if own < 64 >> level {
                    tree[step * (2 * own + 2) - 1] += tree[step * (2 * own + 1) - 1];
                }
            }
            g.barrier();
            tree[127 - own] += 1;
            g.barrier();
            x[global_id(0)] = tree[own + 64];
        }
    }
}

mod several_owners {
    use super::*;

    owners! {
        along_another_dimension(grid = [n, n]) true |x, n| {
            x[global_id(0) + n] += 1;
        }
        of_rows_that_overlap(grid = [n + 1, n]) true |x, n| {
            x[global_id(1) * n + global_id(0)] += 1;
        }
        of_chunks_that_overlap(grid = 100) true |x, n| {
            for at in global_id(0) * n..=(global_id(0) + 1) * n {
                x[at] += 1;
            }
        }
        of_neighbours(grid = 100 * n) true |x, n| {
            x[global_id(0)] += 1;
            x[global_id(0) + 1] += n as u32;
        }
        by_too_short_a_stride(grid = 10 * n) true |x, n| {
            for at in (global_id(0)..x.len()).step_by(10 * n - 1) {
                x[at] += 1;
            }
        }
        of_a_quotient(grid = 100 * n) true |x, n| {
            x[global_id(0) / n] += 1;
        }
        of_a_remainder(grid = n + 1) true |x, n| {
            x[global_id(0) % n] += 1;
        }
        in_other_groups(grid = 512, group = 64) true |x, n, g| {
            x[g.local_id(0)] += n as u32;
        }
        in_other_passes(grid = 64, group = 64) true |x, n, g| {
            g.barrier();
            for k in 0..n {
                x[g.local_id(0) + k] += 1;
            }
        }
    }
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Record {
    id: u32,
    bin: u32,
    notes: [u32; 400],
}

fn two_records(q: &Queue) -> [Buffer<Record>; 2] {
    [0, 1].map(|bin| q.upload(&[Record { id: 7, bin, notes: [0; 400] }]).unwrap())
}

#[test]
fn an_update_is_protected_beside_arrays_of_references_into_a_large_struct() {
    #[cl_kernel(grid = 1000)]
    fn count(a: &[Record], b: &[Record], counts: &mut [u32]) {
        let records = [&a[0], &b[0]];
        let mut bins = [&a[0].id; 2];
        bins[global_id(0) % 2] = &records[global_id(0) / 500].bin;
        counts[*bins[global_id(0) % 4 % 2] as usize] += 1;
    }
    for q in queues() {
        let ([a, b], mut counts) = (two_records(&q), q.zeros(2).unwrap());
        count.launch(&q, &a, &b, &mut counts).unwrap();
        assert_eq!(q.read(&counts).unwrap(), [500, 500]);
    }
}

#[test]
fn a_kernel_that_the_optimiser_cannot_take_runs_only_if_it_shares_no_memory() {
    /// With both in one array, a reference to a field seems to be one to a record, whose field is taken again.
    #[cl_fn]
    fn bin(a: &[Record], b: &[Record], at: usize) -> u32 {
        let mut pairs = [(&a[0], &a[0].id), (&b[0], &b[0].id)];
        pairs[at % 2].1 = &pairs[at / 2].0.bin;
        *pairs[at % 4 % 2].1
    }
    #[cl_kernel]
    fn look_up(a: &[Record], b: &[Record], out: &mut u32) {
        *out = bin(a, b, global_id(0));
    }
    #[cl_kernel(grid = 4)]
    fn count(a: &[Record], b: &[Record], counts: &mut [u32]) {
        counts[bin(a, b, global_id(0)) as usize] += 1;
    }
    let [_, q] = queues();
    let ([a, b], mut out) = (two_records(&q), q.zeros(4).unwrap());
    look_up.launch(&q, &a, &b, &mut out).unwrap();
    assert_eq!((q.read(&out).unwrap(), crate::build(&q).checks()), (vec![0, 0, 1, 1], None));
    let error = count.launch(&q, &a, &b, &mut out).unwrap_err().to_string();
    assert!(error.contains("more than 256") && error.contains("CL_OPTIMISE=off"), "{error}");
}

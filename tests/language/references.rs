//! References and slices, in every address space.

use std::mem;

use cl_runtime::prelude::*;

const TABLE: [u32; 4] = [1000, 2000, 3000, 4000];

#[cl_fn]
fn total(values: &[u32]) -> u32 {
    values.iter().sum()
}

#[cl_fn]
fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
    if *a > *b { a } else { b }
}

#[cl_fn]
fn digits() -> &'static [u32] {
    &[4, 2]
}

#[cl_fn]
fn promoted(at: usize) -> (&'static [u32], &'static Option<u32>, &'static u32) {
    let fallback = TABLE.get(at).map_or_else(|| &7, |_| &(TABLE[0] * 4 + 1));
    (if at == 0 { &[TABLE[1] / 2, 5] } else { [TABLE[2] + 1].as_slice() }, &Some(4), fallback)
}

cases! {
    promoted_values_outlive_their_function(at: usize, in [0, 9]) -> [u32; 4] {
        let (first, second) = (promoted(at), promoted(1));
        [total(first.0), total(second.0), first.1.unwrap(), *first.2]
    } == [1005, 3001, 4, 4001];

    sub_slices(range: [usize; 2], in crate::harness::pairs(&[0, 1, 4, 5, usize::MAX])) -> [u32; 3] {
        let [start, end] = range;
        [TABLE.get(start..end).map_or(1, total), TABLE.get(start..=end).map_or(2, total), total(&TABLE[start..end])]
    }

    slice_methods(a: [u32; 6], in [[1, 2, 3, 4, 5, 6]]) -> [u32; 8] {
        let (mut a, mut out) = (a, [0; 8]);
        a.swap(0, 5);
        let (left, right) = out.split_at_mut(6);
        left.copy_from_slice(&a);
        right.fill(*a.first().unwrap() + a.last().copied().unwrap_or(0));
        left[1..=3].reverse();
        if let Some((head, tail)) = left.split_first_mut() {
            *head += tail.contains(&4) as u32 + tail.is_empty() as u32;
        }
        if let Some(last) = out.get_mut(7) { *last += (a[1..3] == [2, 3]) as u32 }
        out
    } == [7, 4, 3, 2, 5, 1, 7, 8];

    references_are_values(x: [u32; 2], in [[1, 2], [4, 3]]) -> [u32; 4] {
        let [mut a, mut b] = x;
        *larger(&mut a, &mut b) += 10;
        mem::swap(&mut a, &mut b);
        let mut view: &[u32] = &x;
        let nested = &mut &mut view;
        **nested = &nested[1..];
        let kept = if a > b { &(a + 1) } else { &digits()[1] };
        [mem::replace(&mut a, 0), mem::take(&mut b) + a + b, view[0], *kept]
    } == [12, 1, 2, 13];

    nested_arrays(at: usize, in [1, 2, 3]) -> [[u8; 3]; 2] {
        let mut grid = [[7u8; 3]; 2];
        grid[1][at] = 1;
        let copy = grid;
        grid[0] = copy[1].map(|x| x + 1);
        grid
    } == [[8, 2, 8], [7, 1, 7]];

    #[allow(clippy::needless_range_loop)]
    indices_in_loops(n: [i64; 3], in Vec::from_iter(crate::harness::pairs(&[-1, 0, 1, 2, 4, 5, 255, i64::MAX]).into_iter().flat_map(|[a, b]| (0..5).map(move |kind| [a, b, kind])))) -> u32 {
        let (table, a, b, mut sum) = (&TABLE[..], n[0] as usize, n[1] as usize, 0);
        let (small, step) = (a as u8, b as i8);
        match n[2] {
            0 => for k in a..b { sum += table[k] },
            1 => for k in 0..=1 { sum += TABLE[a * k + b] },
            2 => for k in 1..3 { let at = a - k; if b > 0 { sum += table[at] } },
            3 => for k in 0..2 { sum += table[(small + k) as usize] },
            _ => for k in -1..1 { sum += table[(step * k) as usize + a] },
        }
        sum
    }

    #[allow(clippy::needless_range_loop)]
    a_slice_that_its_loop_shortens(passes: usize, in [2, 3]) -> u32 {
        let (mut view, mut sum) = (&TABLE[..], 0);
        let cursor = &mut view;
        for at in 0..passes {
            sum += cursor[at];
            *cursor = &cursor[..3 - at];
        }
        sum
    } == 3000;

    unchecked_access(at: usize, in [2]) -> u32 {
        let mut copy = TABLE;
        // SAFETY: the one input is below 4.
        unsafe { *copy.get_unchecked_mut(at) += TABLE.get_unchecked(1..)[at] };
        copy[2]
    } == 7000;

    bytes_of_a_slice(x: [u16; 2], in [[0x0102, 0x0304]]) -> [u16; 2] {
        let mut copy = x;
        as_bytes_mut(&mut copy)[3] = as_bytes(&x)[0];
        copy
    } == [0x0102, 0x0204];
}

#[test]
fn one_helper_reads_every_address_space() {
    #[cl_kernel(grid = 4, group = 4)]
    fn sums(g: Group, global: &[u32], out: &mut [u32]) {
        let (item, private) = (g.local_id(0), [100, 200]);
        let local = g.local::<[u32; 4]>();
        local[item] = 10;
        g.barrier();
        let spaces: [&[u32]; 4] = [global, local, &private, &TABLE];
        out[item] = total(spaces[item]);
    }
    for q in crate::common::queues() {
        let mut out = q.zeros(4).unwrap();
        sums.launch(&q, &q.upload(&[1, 2, 3]).unwrap(), &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), [6, 40, 300, 10_000]);
    }
}

//! Sorting, searching and regrouping slices, and the iterators that keep a state.

use cl_runtime::prelude::*;

#[cl_fn]
fn digest(items: impl Iterator<Item = i32>) -> i32 {
    items.fold(1, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
}

#[cl_fn]
fn numbers<const N: usize>() -> [i32; N] {
    std::array::from_fn(|at| (at * at * 7 % 23) as i32 - 5)
}

#[cl_fn]
fn median<T: Ord + Copy + 'static>(mut items: [T; 3]) -> T {
    items.sort_unstable();
    items[1]
}

cases! {
    sorting(len: usize, in [0, 1, 2, 7, 20, 21, 32, 45]) -> [i32; 4] {
        let (mut plain, mut falling, mut by_key) = (numbers::<45>(), numbers::<45>(), numbers::<20>());
        plain[..len].sort_unstable();
        falling[..len].sort_unstable_by(|a, b| b.cmp(a));
        by_key[..len.min(20)].sort_unstable_by_key(|x| x % 4);
        [digest(plain.into_iter()), digest(falling.into_iter()), digest(by_key.into_iter()), median([3, len as i32, 9]) + plain.is_sorted() as i32]
    }

    searching(x: i32, in [-1, 1, 2, 5, 6, 99]) -> [usize; 4] {
        const SORTED: [i32; 7] = [1, 2, 2, 2, 5, 8, 13];
        let number = |found: Result<usize, usize>| found.unwrap_or_else(|at| 100 + at);
        [
            number(SORTED.binary_search(&x)),
            number(SORTED[..0].binary_search(&x)),
            number(SORTED.binary_search_by_key(&(2 * x), |item| 2 * item)),
            SORTED.partition_point(|item| *item < x),
        ]
    }

    moving_elements(by: usize, in [0, 1, 4, 6, 9, 10]) -> [i32; 4] {
        let [mut left, mut right, mut copied, mut filled] = [numbers::<9>(); 4];
        left.rotate_left(by);
        right.rotate_right(by);
        copied.copy_within(2..5, by);
        let mut next = 0;
        filled[..by].fill_with(|| { next += 3; next });
        filled[8] = filled.starts_with(&[3]) as i32 + 2 * left.ends_with(&right[8..]) as i32;
        [left, right, copied, filled].map(|array| digest(array.into_iter()))
    }

    chunks_as_arrays(len: usize, in [0, 2, 3, 8]) -> [i32; 4] {
        let mut all = numbers::<8>();
        let (triples, rest) = all[..len].as_chunks_mut::<3>();
        triples.iter_mut().for_each(|[a, _, c]| std::mem::swap(a, c));
        let (count, rest) = (triples.as_flattened().len(), rest.len());
        [
            all[..len].first_chunk::<3>().map_or(-1, |chunk| digest(chunk.iter().copied())),
            all[..len].last_chunk().map_or(-1, |[a, b]| 10 * a + b),
            digest([[1, 2], [3, len as i32]].as_flattened().iter().copied()),
            (10 * count + rest) as i32,
        ]
    }

    iterators_with_a_state(n: i32, in [0, 1, 5]) -> [i32; 5] {
        let (mut items, mut runs) = ((0..n).map(|x| x / 2).peekable(), 0);
        while let Some(item) = items.next() {
            while items.next_if(|next| *next == item).is_some() {}
            runs = 10 * runs + items.peek().copied().unwrap_or(9);
        }
        [
            digest((0..n).scan(0, |sum, x| { *sum += x; (*sum < 7).then_some(*sum) })),
            digest((0..n).cycle().take(8)),
            digest([[1, n], [3, 4]].into_iter().flatten().chain([Some(n), None, Some(2)].into_iter().flatten())),
            digest((0..9).map_while(|x| 12i32.checked_div(n - x))),
            runs,
        ]
    }
}

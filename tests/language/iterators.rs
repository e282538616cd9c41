//! Iterators, in `for` and in chains.

use cl_runtime::prelude::*;

use crate::harness::pairs;

const DATA: [i32; 9] = [3, -1, 4, 1, -5, 9, 2, 9, -5];

/// Depends on every item and on their order.
#[cl_fn]
fn digest(items: impl Iterator<Item = i32>) -> i32 {
    items.fold(1, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
}

#[derive(ClType)]
struct Halving(u32);

#[cl_fn]
impl Iterator for Halving {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 /= 2;
        (self.0 > 0).then_some(self.0)
    }
}

/// Goes on after each `None`, as an iterator may.
#[derive(ClType)]
struct Stutter(i32);

#[cl_fn]
impl Iterator for Stutter {
    type Item = i32;

    fn next(&mut self) -> Option<i32> {
        self.0 += 1;
        (self.0 % 3 != 0).then_some(self.0)
    }
}

#[cl_fn]
impl DoubleEndedIterator for Stutter {
    fn next_back(&mut self) -> Option<i32> {
        self.next()
    }
}

/// The next eight answers, with 0 for `None`.
#[cl_fn]
fn answers(mut items: impl Iterator<Item = i32>) -> [i32; 8] {
    std::array::from_fn(|_| items.next().unwrap_or(0))
}

cases! {
    adaptors_stay_ended_where_rusts_do(n: i32, in [0, 1, 2]) -> [[i32; 8]; 4] {
        [
            answers(Stutter(n).chain(Stutter(9))),
            answers(Stutter(n).chain(Stutter(9)).rev()),
            answers(Stutter(n).flat_map(|x| Stutter(10 * x))),
            answers(Stutter(n).skip(1).step_by(2)),
        ]
    }

    an_open_range_skips_at_once(n: [u64; 2], in pairs(&[1, 1 << 40, u64::MAX / 2, u64::MAX - 1])) -> u64 {
        (n[0]..).step_by(n[1] as usize).take(2).fold(0, |all, at| all ^ at)
    }

    a_used_up_range_picks_nothing(end: usize, in [2, 8, 9]) -> i32 {
        let mut range = 1..=end;
        while range.next().is_some() {}
        DATA.get(range).map_or(-1, |picked| picked.len() as i32)
    } == 0;

    a_clone_goes_its_own_way(n: i32, in [4]) -> [i32; 4] {
        let (items, range) = (&DATA.iter(), &mut (0..n));
        [digest(items.clone().copied()), items.len() as i32, range.clone().sum(), range.end - range.start]
    }

    ranges(n: [i32; 2], in pairs(&[-3, 0, 1, 4, 11])) -> [i32; 7] {
        let ([a, b], step) = (n, n[0].unsigned_abs() as usize + 1);
        [
            digest((a..b).rev()),
            digest((a..=b).step_by(step)),
            digest((a..b).step_by(step).rev()),
            digest((a..=b).rev().step_by(2)),
            digest((a..).take(3).chain(a..b)),
            digest((a..b).flat_map(|x| 0..x)),
            (a..=b).contains(&1) as i32 + (a..b).len() as i32,
        ]
    }

    ranges_at_the_end_of_a_type(step: usize, in [1, 100, 255, 256, 1000, 0]) -> [i32; 2] {
        [digest((0..=u8::MAX).step_by(step).map(i32::from)), digest((i8::MIN..i8::MAX).step_by(step).map(i32::from))]
    }

    ranges_of_all_numbers(last: u64, in [u64::MAX, u64::MAX - 1, 5]) -> [u64; 3] {
        let mut seen = [0; 3];
        for n in (0..=last).rev().step_by(3).take(2) {
            seen[0] = n;
        }
        for n in (0..=last).step_by(usize::MAX) {
            seen[1] = n;
        }
        for n in (0..=last).skip(usize::MAX) {
            seen[2] = n;
        }
        seen
    }

    adaptors(n: [usize; 2], in pairs(&[0, 1, 3, 9, 12])) -> [i32; 7] {
        let [a, b] = n;
        [
            digest(DATA.iter().copied().skip(a).take(b)),
            digest(DATA.into_iter().skip(a).take(b).rev()),
            digest(DATA.iter().enumerate().rev().skip(a).map(|(at, x)| at as i32 * x)),
            digest(DATA.iter().zip(a..b).rev().map(|(&x, at)| x + at as i32)),
            digest(DATA.iter().filter(|x| **x > a as i32).cloned().rev()),
            digest(DATA.iter().skip_while(|&&x| x < a as i32).take_while(|&&x| x != b as i32).copied()),
            digest(DATA.iter().filter_map(|x| x.checked_div(b as i32 - 1))),
        ]
    }

    parts_of_a_slice(size: usize, in [1, 2, 4, 9, 10, 0]) -> [i32; 4] {
        [
            digest(DATA.windows(size).map(|window| window[0] - window[size - 1])),
            digest(DATA.chunks(size).rev().map(|chunk| chunk.iter().sum())),
            digest(DATA.chunks_exact(size).map(|chunk| chunk.iter().product())),
            DATA.chunks_exact(size).remainder().len() as i32,
        ]
    }

    consumers(len: usize, in [0, 1, 5, 9]) -> [i32; 10] {
        let data = &DATA[..len];
        let mut rest = data.iter();
        [
            *data.iter().min().unwrap_or(&0),
            data.iter().copied().max().unwrap_or(0),
            data.iter().enumerate().max_by_key(|(_, x)| **x).map_or(-1, |(at, _)| at as i32),
            data.iter().enumerate().min_by(|a, b| a.1.cmp(b.1)).map_or(-1, |(at, _)| at as i32),
            rest.position(|&x| x < 0).map_or(-1, |at| at as i32),
            rest.find(|x| **x < 0).copied().unwrap_or(0),
            rest.count() as i32,
            data.iter().any(|&x| x > 8) as i32 + 2 * data.iter().all(|x| x.abs() < 5) as i32,
            data.iter().copied().reduce(i32::wrapping_sub).unwrap_or(0),
            data.iter().map(|x| x * 2).nth(3).unwrap_or(0),
        ]
    }

    an_empty_float_sum_is_negative_zero(len: usize, in [0]) -> u32 { [1f32][..len].iter().sum::<f32>().to_bits() } == 1 << 31;

    mutation(x: [i32; 5], in [[1, 2, 3, 4, 5]]) -> [i32; 5] {
        let mut out = x;
        for (target, source) in out.iter_mut().zip(&DATA) { *target += source }
        for pair in out.chunks_exact_mut(2) { pair.swap(0, 1) }
        for value in &mut out { *value *= 2 }
        out[3..].iter_mut().for_each(|value| *value = -*value);
        out
    } == [2, 8, 10, -14, 0];

    a_zip_takes_from_its_left_side_what_rust_does(n: usize, in [2]) -> [i32; 4] {
        let (mut folded, mut looped, mut calls) = (DATA.iter(), DATA.iter(), 0);
        let count = folded.by_ref().zip(0..n).count() as i32;
        for _ in looped.by_ref().zip(0..n) {}
        let sum: i32 = (0..10).map(|at| { calls += 1; DATA[at] }).zip(&DATA).map(|(a, b)| a * b).sum();
        [*folded.next().unwrap(), *looped.next().unwrap(), sum + count, calls]
    }

    a_users_iterator(n: u32, in [20]) -> u32 {
        let mut total = 0;
        for (at, half) in Halving(n).enumerate() { total += at as u32 * half }
        total
    } == 12;
}

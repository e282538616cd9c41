//! The standard library's free functions, wrappers and iterator types.

use std::cmp::{Reverse, max, min};
use std::mem::swap;
use std::num::Wrapping;
use std::ops::RangeInclusive;
use std::{array, iter, slice};

use cl_runtime::prelude::*;

#[derive(Clone, Copy, ClType)]
struct Row([u32; 3]);

#[cl_fn]
impl<'a> IntoIterator for &'a Row {
    type Item = &'a u32;
    type IntoIter = slice::Iter<'a, u32>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

#[cl_fn]
impl IntoIterator for Row {
    type Item = u32;
    type IntoIter = array::IntoIter<u32, 3>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[cl_fn]
impl Row {
    /// A `for` does not call this one.
    #[allow(clippy::should_implement_trait)]
    fn into_iter(self) -> iter::Rev<array::IntoIter<u32, 3>> {
        self.0.into_iter().rev()
    }

    fn numbered(&mut self) -> iter::Enumerate<slice::IterMut<'_, u32>> {
        self.0.iter_mut().enumerate()
    }
}

/// It has the name of an adaptor, and is none.
#[derive(ClType)]
struct Chain<T>(T);

#[cl_fn]
fn link<T>(chain: Chain<T>) -> Chain<(T, u8)> {
    Chain((chain.0, 1))
}

#[cl_fn]
fn widened(range: RangeInclusive<u32>) -> RangeInclusive<u32> {
    let (start, end) = range.into_inner();
    start..=end + 1
}

#[derive(Clone, Copy, ClType)]
struct ID(usize);

cases! {
    a_signature_names_an_iterator(x: u32, in [1]) -> [u32; 5] {
        let (mut row, mut digits) = (Row([x, 2, 3]), 0);
        row.numbered().for_each(|(at, value)| *value += at as u32);
        for value in &row { digits = 10 * digits + value }
        for value in row { digits = 10 * digits + value }
        [digits, row.into_iter().next().unwrap(), widened(x..=2).sum(), link(Chain(x)).0.0, row.0[1]]
    } == [135135, 5, 6, 1, 3];

    functions_may_be_imported(x: u32, in [1, 9]) -> [u32; 3] {
        let (mut a, mut b) = (x, 4);
        swap(&mut a, &mut b);
        [a, max(a, b), min(a, b)]
    } == [4, 4, 1];

    iterators_from_functions(x: u32, in [9, 0]) -> [u32; 5] {
        let (mut count, mut power) = (0, 1);
        [
            iter::successors(Some(x), |value| (*value > 0).then(|| value / 2)).sum(),
            iter::from_fn(|| { count += 1; (count < 4).then_some(count) }).sum(),
            iter::repeat_with(|| { power *= 2; power }).take(3).sum(),
            iter::zip([1, 2], &[x, 4]).map(|(a, b)| a * b).sum(),
            iter::repeat_n(x, 2).chain(iter::empty()).sum(),
        ]
    } == [16, 6, 14, 17, 18];

    a_total_ends_at_the_first_failure(x: u32, in [0, 3]) -> (Option<u32>, Result<u32, u32>, u32) {
        let mut taken = 0;
        let sum = [4, x, 2].iter().map(|value| { taken += 1; value.checked_sub(1) }).sum();
        (sum, [4, x, 1].iter().map(|&value| if value > 1 { Ok(value) } else { Err(value) }).product(), taken)
    } == (None, Err(0), 2);

    reverse_turns_an_order_round(x: u32, in [3, 9]) -> ([u32; 3], bool) {
        let mut values = [x, 5, 1];
        values.sort_unstable_by_key(|value| Reverse(*value));
        (values, Reverse(x) < Reverse(4) || Reverse(x) == Reverse(0))
    } == ([5, 3, 1], false);

    wrapping_wraps(x: Wrapping<i8>, in [-128, -1, 0, 7, 127].map(Wrapping)) -> [Wrapping<i8>; 7] {
        let mut changed = x * x + Wrapping(100);
        changed -= x;
        changed ^= 5;
        changed <<= 9;
        [changed, -x, !x >> 10, Wrapping(i8::MIN) / x, x % Wrapping(-1), x & changed | Wrapping::default(), x.max(changed)]
    }

    characters(x: u32, in [0, 9, 11, 33, 70, 127, 0x3b1, 0xd800, 0x1_f600, 0x11_0000]) -> (Option<char>, [usize; 2], [bool; 6]) {
        let mut letter = char::from_u32(x).unwrap_or('?');
        letter.make_ascii_lowercase();
        let classes = [
            letter.is_ascii_hexdigit(),
            letter.is_ascii_graphic(),
            letter.is_ascii_punctuation(),
            letter.is_ascii_control(),
            letter.is_digit(12),
            letter.eq_ignore_ascii_case(&'F'),
        ];
        (char::from_digit(x, 12), [letter.len_utf8(), letter.len_utf16()], classes)
    }

    #[allow(clippy::legacy_numeric_constants)]
    the_old_names_of_the_limits(x: i16, in [1]) -> [i16; 2] { [i16::min_value() + x, i16::max_value()] } == [-32767, 32767];

    a_peek_is_compared(x: u32, in [1, 2]) -> [Option<u32>; 2] {
        let mut items = (1..4).peekable();
        [items.next_if_eq(&x), items.next()]
    } == [Some(1), Some(2)];

    a_constructor_makes_an_array(at: usize, in [2]) -> usize { array::from_fn::<_, 3, _>(ID)[at].0 } == 2;
}

cases! {
    a_method_is_named_by_its_trait(x: i32, in [-3, 4, i32::MAX]) -> [i32; 6] {
        use std::ops::{Add, Neg};
        let mut values = [x, 1, 2];
        values.sort_unstable_by(Ord::cmp);
        [
            values.iter().copied().fold(10, Add::add),
            Neg::neg(x),
            values.into_iter().reduce(Ord::max).unwrap(),
            PartialEq::eq(&x, &4) as i32 + PartialOrd::lt(&x, &0) as i32,
            Iterator::sum(IntoIterator::into_iter([x, -1])),
            Clone::clone(&values)[0] + i32::signum(x),
        ]
    } == [10, 3, 2, 1, -4, -4];
}

//! Sorting a slice, and searching a sorted one.

use std::cmp::Ordering;

use cl_macros::builtin;

use super::convert::swap;
use super::slice::element;

/// Up to this length the standard library sorts by insertion too, so equal elements end in the host's order.
const MAX_INSERTED: usize = 20;

#[builtin(extension)]
impl<T> SortingMethods for [T] {
    fn sort_unstable(&mut self)
    where
        T: Ord + 'static,
    {
        sort(self, |a, b| *a < *b);
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F) {
        sort(self, |a, b| compare(a, b).is_lt());
    }

    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) {
        sort(self, |a, b| key(a) < key(b));
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.windows(2).all(|pair| pair[0] <= pair[1])
    }

    fn is_sorted_by<F: FnMut(&T, &T) -> bool>(&self, is_in_order: F) -> bool {
        (1..self.len()).all(|at| is_in_order(&self[at.wrapping_sub(1)], &self[at]))
    }

    fn partition_point<F: FnMut(&T) -> bool>(&self, is_before: F) -> usize {
        let (mut low, mut high) = (0usize, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if is_before(element(self, middle)) { low = middle.wrapping_add(1) } else { high = middle }
        }
        low
    }

    /// Of several matches it finds the last, as the standard library does.
    fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, compare: F) -> Result<usize, usize> {
        let after = self.partition_point(|candidate| compare(candidate).is_le());
        let last = after.wrapping_sub(1);
        if after > 0 && compare(element(self, last)).is_eq() { Ok(last) } else { Err(after) }
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord + 'static,
    {
        self.binary_search_by(|candidate| super::CmpMethod::cmp(candidate, wanted))
    }

    fn binary_search_by_key<K: Ord, F: FnMut(&T) -> K>(&self, wanted: &K, key: F) -> Result<usize, usize> {
        self.binary_search_by(|candidate| super::CmpMethod::cmp(&key(candidate), wanted))
    }
}

/// By insertion, or for a longer slice with a heap. Neither needs a stack.
#[builtin]
fn sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], is_less: F) {
    let len = slice.len();
    if len <= MAX_INSERTED {
        for next in 1..len {
            for at in (0..next).rev() {
                let (earlier, later) = (element(&mut *slice, at), element(&mut *slice, at.wrapping_add(1)));
                if !is_less(later, earlier) {
                    break;
                }
                swap(earlier, later);
            }
        }
        return;
    }
    // The first passes build the heap, and each later one moves its top behind it.
    for pass in (1..len.wrapping_add(len / 2)).rev() {
        let (mut parent, end) = (pass.saturating_sub(len), pass.min(len));
        if pass < len {
            swap(element(&mut *slice, 0), element(&mut *slice, end));
        }
        while parent < end / 2 {
            let (left, right) = (parent.wrapping_mul(2).wrapping_add(1), parent.wrapping_mul(2).wrapping_add(2));
            let child =
                if right < end && is_less(element(&*slice, left), element(&*slice, right)) { right } else { left };
            if !is_less(element(&*slice, parent), element(&*slice, child)) {
                break;
            }
            swap(element(&mut *slice, parent), element(&mut *slice, child));
            parent = child;
        }
    }
}

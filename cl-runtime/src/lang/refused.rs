//! The standard library's methods that kernels lack. Each has a twin that is an error to call, with what to do instead.
//! Without one, rustc would report a hidden name, or a device would run a user's trait method of the same name.

use super::number::Integer;
use super::{Float, mirror};

cl_macros::refused_methods! {
    RefusedOnSlices [T] for [T] {
        sort(&mut self) sort_by(&mut self, a) sort_by_key(&mut self, a) sort_by_cached_key(&mut self, a)
            => "it needs a heap: use `sort_unstable`, `sort_unstable_by` or `sort_unstable_by_key`";
        to_vec(&self) to_owned(&self) concat(&self) join(&self, a) repeat(&self, a)
            => "it needs a heap: copy into an array with `copy_from_slice`";
        select_nth_unstable(&mut self, a) select_nth_unstable_by(&mut self, a, b)
        select_nth_unstable_by_key(&mut self, a, b) => "use `sort_unstable`, and index the result";
        as_ptr(&self) as_mut_ptr(&mut self) as_ptr_range(&self) align_to(&self)
            => "a kernel has no raw pointers: index the slice";
        rchunks(&self, a) rchunks_mut(&mut self, a) rchunks_exact(&self, a) rchunks_exact_mut(&mut self, a)
        as_rchunks(&self) array_windows(&self) => "use `chunks` or `windows`, on a subslice or with `rev`";
        split(&self, a) split_mut(&mut self, a) rsplit(&self, a) splitn(&self, a, b) split_inclusive(&self, a)
        chunk_by(&self, a) chunk_by_mut(&mut self, a) => "find the place with `position`, and use `split_at`";
        strip_prefix(&self, a) strip_suffix(&self, a) => "use `starts_with` or `ends_with`, and a range";
        get_disjoint_mut(&mut self, a) => "use `split_at_mut`";
        is_sorted_by_key(&self, a) => "use `is_sorted_by`";
    }
    RefusedOnIterators [I: mirror::Iterator] for I {
        unzip(self) partition(self, a) => "it needs a heap: write the items to an array in a loop";
        inspect(self, a) => "use `map`, and return the item";
        size_hint(&self) => "use `len`";
    }
    RefusedOnOptions [T] for Option<T> {
        as_deref(&self) as_deref_mut(&mut self) as_slice(&self) unzip(self) => "use `match`";
        unwrap_unchecked(self) => "use `unwrap`, which costs nothing where it is proved";
    }
    RefusedOnResults [T, E] for Result<T, E> {
        as_deref(&self) copied(self) cloned(self) flatten(self) transpose(self) iter(&self) => "use `match`";
    }
    RefusedOnIntegers [T: Integer] for T {
        strict_div(self, a) strict_rem(self, a) strict_neg(self) strict_abs(self) strict_pow(self, a) strict_shl(self, a)
        strict_shr(self, a) unchecked_add(self, a) unchecked_sub(self, a) unchecked_mul(self, a)
            => "use its `checked_` form, and `unwrap`";
        checked_signed_diff(self, a) => "subtract in a wider type";
    }
    RefusedOnFloats [T: Float] for T {
        classify(self) => "use `is_nan`, `is_infinite`, `is_normal` and `is_subnormal`";
        to_int_unchecked(self) => "use `as`";
    }
}

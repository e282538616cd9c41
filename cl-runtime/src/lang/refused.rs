//! The standard library's methods that kernels lack. Each has a twin that is an error to call, with what to do instead.
//! Without one, rustc would report a hidden name, or a device would run a user's trait method of the same name.

use super::number::{Integer, Signed, Unsigned};
use super::{Float, mirror};

cl_macros::refused_methods! {
    RefusedOnSlices [T] for [T] {
        sort(&mut self) sort_by(&mut self, a) sort_by_key(&mut self, a) sort_by_cached_key(&mut self, a)
            => "it needs a heap: use `sort_unstable`, `sort_unstable_by` or `sort_unstable_by_key`";
        to_vec(&self) to_owned(&self) concat(&self) join(&self, a) connect(&self, a) repeat(&self, a)
            => "it needs a heap: copy into an array with `copy_from_slice`";
        select_nth_unstable(&mut self, a) select_nth_unstable_by(&mut self, a, b)
        select_nth_unstable_by_key(&mut self, a, b) => "use `sort_unstable`, and index the result";
        as_ptr(&self) as_mut_ptr(&mut self) as_ptr_range(&self) as_mut_ptr_range(&mut self) align_to(&self)
        align_to_mut(&mut self) element_offset(&self, a)
            => "a kernel has no raw pointers: index the slice";
        rchunks(&self, a) rchunks_mut(&mut self, a) rchunks_exact(&self, a) rchunks_exact_mut(&mut self, a)
        as_rchunks(&self) as_rchunks_mut(&mut self) array_windows(&self) => "use `chunks` or `windows`, on a subslice or with `rev`";
        split(&self, a) split_mut(&mut self, a) rsplit(&self, a) splitn(&self, a, b) split_inclusive(&self, a)
        split_inclusive_mut(&mut self, a) rsplit_mut(&mut self, a) splitn_mut(&mut self, a, b) rsplitn(&self, a, b)
        rsplitn_mut(&mut self, a, b)         chunk_by(&self, a) chunk_by_mut(&mut self, a) => "find the place with `position`, and use `split_at`";
        strip_prefix(&self, a) strip_suffix(&self, a) => "use `starts_with` or `ends_with`, and a range";
        as_chunks_unchecked(&self) as_chunks_unchecked_mut(&mut self) split_at_unchecked(&self, a)
        split_at_mut_unchecked(&mut self, a) => "use its checked form, which costs nothing where it is proved";
        get_disjoint_mut(&mut self, a) get_disjoint_unchecked_mut(&mut self, a) => "use `split_at_mut`";
        is_sorted_by_key(&self, a) => "use `is_sorted_by`";
    }
    RefusedOnBorrowedSlices [T] for &[T] {
        split_off(&mut self, a) split_off_first(&mut self) split_off_last(&mut self)
            => "use `split_at`, `split_first` or `split_last`";
    }
    RefusedOnMutableSlices [T] for &mut [T] {
        split_off_mut(&mut self, a) split_off_first_mut(&mut self) split_off_last_mut(&mut self)
            => "use `split_at_mut`, `split_first_mut` or `split_last_mut`";
    }
    RefusedOnByteSlices [] for [u8] {
        is_ascii(&self) eq_ignore_ascii_case(&self, a) make_ascii_uppercase(&mut self) make_ascii_lowercase(&mut self)
        to_ascii_uppercase(&self) to_ascii_lowercase(&self) trim_ascii(&self) trim_ascii_start(&self)
        trim_ascii_end(&self) escape_ascii(&self) utf8_chunks(&self) => "use the methods of `u8`, in a loop";
    }
    RefusedOnChars [] for char {
        is_alphabetic(self) is_alphanumeric(self) is_control(self) is_lowercase(self) is_numeric(self) is_uppercase(self)
        is_whitespace(self) to_lowercase(self) to_uppercase(self) => "a kernel has no tables of Unicode: use its ASCII form";
        encode_utf8(self, a) encode_utf16(self, a) escape_debug(self) escape_default(self) escape_unicode(self)
            => "a kernel has no strings: compute with `as u32`";
    }
    RefusedOnIterators [I: mirror::Iterator] for I {
        unzip(self) partition(self, a) => "it needs a heap: write the items to an array in a loop";
        inspect(self, a) => "use `map`, and return the item";
        size_hint(&self) => "use `len`";
        try_rfold(&mut self, a, b) => "use `rev` and `try_fold`";
    }
    RefusedOnOptions [T] for Option<T> {
        as_deref(&self) as_deref_mut(&mut self) as_slice(&self) as_mut_slice(&mut self) as_pin_ref(self) as_pin_mut(self) unzip(self) => "use `match`";
        unwrap_unchecked(self) => "use `unwrap`, which costs nothing where it is proved";
    }
    RefusedOnResults [T, E] for Result<T, E> {
        as_deref(&self) copied(self) cloned(self) flatten(self) transpose(self) iter(&self)
        iter_mut(&mut self) as_deref_mut(&mut self) expect_err(self, a) unwrap_unchecked(self) unwrap_err_unchecked(self)
            => "use `match`";
    }
    RefusedOnIntegers [T: Integer] for T {
        strict_div(self, a) strict_rem(self, a) strict_neg(self) strict_pow(self, a) strict_shl(self, a) strict_shr(self, a)
        strict_div_euclid(self, a) strict_rem_euclid(self, a) unchecked_add(self, a) unchecked_sub(self, a)
        unchecked_mul(self, a) unchecked_shl(self, a) unchecked_shr(self, a) => "use its `checked_` form, and `unwrap`";
    }
    RefusedOnSigned [T: Signed] for T {
        strict_abs(self) strict_add_unsigned(self, a) strict_sub_unsigned(self, a) unchecked_neg(self)
            => "use its `checked_` form, and `unwrap`";
    }
    RefusedOnUnsigned [T: Unsigned] for T {
        strict_add_signed(self, a) strict_sub_signed(self, a) => "use its `checked_` form, and `unwrap`";
        checked_signed_diff(self, a) => "subtract in a wider type";
    }
    RefusedOnBytes [] for u8 {
        escape_ascii(self) => "a kernel has no strings: test the byte with `is_ascii_graphic`";
    }
    RefusedOnFloats [T: Float] for T {
        classify(self) => "use `is_nan`, `is_infinite`, `is_normal` and `is_subnormal`";
        abs_sub(self, a) => "use `(a - b).max(0.0)`";
        to_int_unchecked(self) => "use `as`";
    }
}

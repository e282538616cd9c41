//! Copies to local memory that go on while the work-item computes.

use cl_macros::builtin;

use super::slice::{after, element};
use super::work_item::UNMARKED;
use crate::compiler::ir::Message;
use crate::{Element, Group, host};

/// Starts to copy `N` elements from `from[from_index..]` to `to[to_index..]`. Those past the end of `from` are zeros.
///
/// The copy is complete after the next [`Group::barrier`]. Until then, to touch its target is a data race, even for the
/// work-item that started it, and so is to change its source.
///
/// NVIDIA's GPUs since Ampere copy in the background, and through no register, if the source is a buffer, the target is
/// local memory, and the elements make 4, 8 or 16 bytes at addresses that are multiples of that. Any other copy is done
/// at once.
#[track_caller]
pub fn copy_async<T: Element, const N: usize>(to: &mut [T], to_index: usize, from: &[T], from_index: usize) {
    let len = to.len();
    assert!(len >= N && to_index <= len - N, "copy out of bounds: the len is {len} but the first index is {to_index}");
    let from = from.get(from_index..).unwrap_or_default();
    let (copied, zeroed) = host::races::write(&mut to[to_index..][..N]).split_at_mut(from.len().min(N));
    copied.copy_from_slice(host::races::read(&from[..copied.len()]));
    zeroed.fill(crate::lang::element::zeroed());
}

#[builtin(host = copy_async)]
pub fn copy_async<T: Element, const N: usize>(to: &mut [T], to_index: usize, from: &[T], from_index: usize) {
    let available = from.len().saturating_sub(from_index).min(N);
    let (len, fits) = (to.len(), to_index < to.len().saturating_add(1).saturating_sub(N));
    start_copy::<T, N>(element(required(to, fits, len, to_index), to_index), element(from, from_index), available);
}

const OUT_OF_BOUNDS: Message = &["copy out of bounds: the len is ", " but the first index is ", ""];

#[builtin]
#[c(Require(OUT_OF_BOUNDS))]
fn required<R>(slice: R, holds: bool, len: usize, index: usize) -> R {
    "if (__builtin_expect(holds, 1)) return slice;";
    "@FAULT(cl, cl_site, $[OUT_OF_BOUNDS], len, index);";
    "CL_SPOIL(slice);";
    "return slice;"
}

/// The caller has checked that `N` elements follow `to`, and `available` follow `from`.
#[builtin]
pub(super) fn start_copy<T: Element, const N: usize>(to: &mut T, from: &T, available: usize) {
    if !(is_aligned::<T, N>(to, from) && start_aligned_copy::<T, N>(to, from, available)) {
        for at in 0..N {
            let value = if at < available { *after(from, at) } else { zero() };
            *after(&mut *to, at) = value;
        }
    }
}

#[builtin]
#[c(Effectful)]
fn is_aligned<T, const N: usize>(to: &T, from: &T) -> bool {
    "return (to.offset | (size_t)CL_IN(char, global, from)) % ${(N * size_of::<T>()).next_power_of_two()} == 0;"
}

/// Returns false, and does nothing, if the device cannot.
#[builtin]
#[c(Effectful)]
pub(super) fn start_aligned_copy<T, const N: usize>(to: &mut T, from: &T, available: usize) -> bool {
    if matches!(N * size_of::<T>(), 4 | 8 | 16) {
        "return @START_COPY${N * size_of::<T>()}(to, from, (uint)available * sizeof($T));"
    } else {
        "return false;"
    }
}

#[builtin]
#[c(Zero)]
pub(super) fn zero<T: Element>() -> T {
    "return ($T){0};"
}

impl Group {
    /// A [`barrier`](Self::barrier) that lets recent background work go on, for a pipeline of several stages.
    ///
    /// - A copy is complete after `COPIES + 1` barriers of this kind, instead of one.
    /// - The last `PRODUCTS` calls of `multiply_add` may still be reading their tiles.
    ///
    /// A plain barrier is this one with both at 0.
    pub fn barrier_with_lag<const COPIES: usize, const PRODUCTS: usize>(self) {
        panic!("{UNMARKED}")
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn barrier_with_lag_on_host<const COPIES: usize, const PRODUCTS: usize>(self) -> impl Future<Output = ()> {
        host::barrier()
    }
}

#[builtin]
impl Group {
    #[c(LaggingBarrier)]
    pub fn barrier_with_lag<const COPIES: usize, const PRODUCTS: usize>(self) {
        "@LAGGING_BARRIER(cl, ${if COPIES < 7 { COPIES } else { 7 }}, ${if PRODUCTS < 7 { PRODUCTS } else { 7 }});"
    }
}

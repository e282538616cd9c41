//! Running totals: the total of each segment, a scan of those, and then a scan of each segment from its start.
//!
//! No group waits for another, so this cannot hang however a device orders them.

mod tiles;

use super::arguments::same_lengths;
use crate::Result;
use crate::kernels::fitting::with_cooperating_items;
use crate::prelude::*;

const SERIAL_SPAN: usize = 256;

/// `out[i] = x[0] + .. + x[i]`.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the lengths differ, as for every scan.
pub fn inclusive_sum<T: Num>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
    Scan { output: Output::Inclusive, identity: T::ZERO, combine: plus() }.launch(queue, "inclusive_sum", x, out)
}

/// `out[i] = x[0] + .. + x[i - 1]`, and `out[0] = 0`.
pub fn exclusive_sum<T: Num>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
    Scan { output: Output::Exclusive, identity: T::ZERO, combine: plus() }.launch(queue, "exclusive_sum", x, out)
}

/// [`inclusive_sum`] with `combine`, which must be associative and leave a value as it is beside `identity`. Its left
/// operand is the earlier, so it need not be commutative.
pub fn inclusive_scan<T: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    identity: T,
    combine: impl Closure<Target: Fn(T, T) -> T>,
) -> Result<()> {
    Scan { output: Output::Inclusive, identity, combine }.launch(queue, "inclusive_scan", x, out)
}

/// [`inclusive_scan`] of the elements before each one. `out[0]` is `identity`.
pub fn exclusive_scan<T: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    identity: T,
    combine: impl Closure<Target: Fn(T, T) -> T>,
) -> Result<()> {
    Scan { output: Output::Exclusive, identity, combine }.launch(queue, "exclusive_scan", x, out)
}

fn plus<T: Num>() -> impl Closure<Target: Fn(T, T) -> T> {
    cl_closure!(|a, b| a + b)
}

#[derive(Clone, Copy, PartialEq, ClType)]
enum Output {
    Inclusive,
    Exclusive,
    /// One value for each segment but the last.
    Totals,
}

impl Output {
    fn segments(self, len: usize, span: usize) -> usize {
        len.div_ceil(span) - usize::from(self == Self::Totals)
    }
}

#[derive(Clone, Copy)]
struct Scan<T, F> {
    output: Output,
    identity: T,
    combine: F,
}

impl<T: Element, F: Closure<Target: Fn(T, T) -> T>> Scan<T, F> {
    fn launch(self, queue: &Queue, call: &'static str, x: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
        same_lengths(call, &[("x", x.len()), ("out", out.len())])?;
        queue.overwrite_with(out, |out| {
            with_cooperating_items(queue, |most| {
                self.all_levels(queue, x, out, most >= tiles::GROUP && size_of::<T>() <= tiles::LARGEST_ELEMENT)
            })
        })
    }

    fn all_levels(self, queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T>, in_tiles: bool) -> Result<()> {
        let span = if in_tiles { tiles::span::<T>(x.len()) } else { SERIAL_SPAN };
        let level = |scan: Self, starts: &mut Buffer<T>, out: &mut Buffer<T>| match in_tiles {
            true => tiles::launch(queue, x, starts, out, span, scan),
            false => scan_serially(queue, x, starts, out, scan.output, scan.identity, scan.combine),
        };
        let later_segments = x.len().saturating_sub(1) / span;
        // SAFETY: the level that makes totals reads neither, and writes all of both before anything in it can fault.
        let (mut totals, mut starts) = unsafe { (queue.uninit(later_segments)?, queue.uninit(later_segments)?) };
        if later_segments > 0 {
            level(Self { output: Output::Totals, ..self }, &mut starts, &mut totals)?;
            Self { output: Output::Inclusive, ..self }.all_levels(queue, &totals, &mut starts, in_tiles)?;
        }
        level(self, &mut starts, out)
    }
}

/// A work-item goes through a segment. `starts` has the total before each segment but the first.
#[cl_kernel(grid = output.segments(x.len(), SERIAL_SPAN))]
fn scan_serially<T: Element>(
    x: &[T],
    starts: &mut [T],
    out: &mut [T],
    output: Output,
    identity: T,
    combine: impl Fn(T, T) -> T,
) {
    let (segment, mut running) = (global_id(0), identity);
    let (first, end) = (segment * SERIAL_SPAN, x.len().min((segment + 1) * SERIAL_SPAN));
    if output == Output::Totals {
        // A work-item that faults writes nothing more, and later levels must not find another buffer's data here.
        (out[segment], starts[segment]) = (identity, identity);
        out[segment] = x[first..end].iter().fold(identity, |total, &next| combine(total, next));
        return;
    }
    let start = if segment == 0 { identity } else { starts[segment - 1] };
    let lag = usize::from(output == Output::Exclusive);
    out[first] = start;
    for (total, &next) in out[first + lag..end].iter_mut().zip(&x[first..end]) {
        running = combine(running, next);
        // Apart from `start`, so that its rounding is not repeated for each element.
        *total = combine(start, running);
    }
}

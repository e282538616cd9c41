//! Running totals: the total of each segment, a scan of those, and then a scan of each segment from its start.
//!
//! No group waits for another, so this cannot hang however a device orders them.

mod tiles;

use super::SumsInto;
use super::arguments::same_lengths;
use super::scratch::scratch;
use crate::kernels::fitting::with_cooperating_items;
use crate::prelude::*;
use crate::{NumElement, Result};

const SERIAL_SPAN: usize = 256;

/// `out[i] = x[0] + .. + x[i]`.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the lengths differ, as for every scan.
pub fn inclusive_sum<T: SumsInto<U>, U: Num>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<U>) -> Result<()> {
    let _name = queue.named("inclusive_sum");
    sums(queue, "inclusive_sum", x, out, Output::Inclusive)
}

/// `out[i] = x[0] + .. + x[i - 1]`, and `out[0] = 0`.
pub fn exclusive_sum<T: SumsInto<U>, U: Num>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<U>) -> Result<()> {
    let _name = queue.named("exclusive_sum");
    sums(queue, "exclusive_sum", x, out, Output::Exclusive)
}

/// [`inclusive_sum`] in any wider type.
pub fn inclusive_sum_as<T: Num, U: Num + From<T>>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<U>) -> Result<()> {
    let _name = queue.named("inclusive_sum_as");
    sums(queue, "inclusive_sum_as", x, out, Output::Inclusive)
}

/// [`exclusive_sum`] in any wider type.
pub fn exclusive_sum_as<T: Num, U: Num + From<T>>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<U>) -> Result<()> {
    let _name = queue.named("exclusive_sum_as");
    sums(queue, "exclusive_sum_as", x, out, Output::Exclusive)
}

fn sums<T: NumElement, U: Num>(
    queue: &Queue,
    call: &'static str,
    x: &Buffer<T>,
    out: &mut Buffer<U>,
    output: Output,
) -> Result<()> {
    Scan { output, identity: U::ZERO, combine: plus() }.launch(
        queue,
        call,
        x,
        out,
        cl_closure!(|x: T| x.to_wide().cast::<U>()),
    )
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
    let _name = queue.named("inclusive_scan");
    Scan { output: Output::Inclusive, identity, combine }.launch(queue, "inclusive_scan", x, out, unchanged())
}

/// [`inclusive_scan`] of the elements before each one. `out[0]` is `identity`.
pub fn exclusive_scan<T: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    identity: T,
    combine: impl Closure<Target: Fn(T, T) -> T>,
) -> Result<()> {
    let _name = queue.named("exclusive_scan");
    Scan { output: Output::Exclusive, identity, combine }.launch(queue, "exclusive_scan", x, out, unchanged())
}

fn plus<T: Num>() -> impl Closure<Target: Fn(T, T) -> T> {
    cl_closure!(|a, b| a + b)
}

fn unchanged<T: Element>() -> impl Closure<Target: Fn(T) -> T> {
    cl_closure!(|x| x)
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
    /// `load` makes a `T` of each element.
    fn launch<I: Element>(
        self,
        queue: &Queue,
        call: &'static str,
        x: &Buffer<I>,
        out: &mut Buffer<T>,
        load: impl Closure<Target: Fn(I) -> T>,
    ) -> Result<()> {
        same_lengths(call, &[("x", x.len()), ("out", out.len())])?;
        queue.overwrite_with(out, |out| {
            with_cooperating_items(queue, |most| {
                self.all_levels(queue, x, out, load, most >= tiles::GROUP && size_of::<T>() <= tiles::LARGEST_ELEMENT)
            })
        })
    }

    fn all_levels<I: Element>(
        self,
        queue: &Queue,
        x: &Buffer<I>,
        out: &mut Buffer<T>,
        load: impl Closure<Target: Fn(I) -> T>,
        in_tiles: bool,
    ) -> Result<()> {
        let span = if in_tiles { tiles::span::<T>(x.len()) } else { SERIAL_SPAN };
        let level = |scan: Self, starts: &mut Buffer<T>, out: &mut Buffer<T>| match in_tiles {
            true => tiles::launch(queue, x, starts, out, span, scan, load),
            false => scan_serially(queue, x, starts, out, scan.output, scan.identity, scan.combine, load),
        };
        let later_segments = x.len().saturating_sub(1) / span;
        // The level that makes totals reads neither, and writes all of both first.
        let (mut totals, mut starts) = (scratch(queue, later_segments)?, scratch(queue, later_segments)?);
        if later_segments > 0 {
            level(Self { output: Output::Totals, ..self }, &mut starts, &mut totals)?;
            Self { output: Output::Inclusive, ..self }.all_levels(
                queue,
                &totals,
                &mut starts,
                unchanged(),
                in_tiles,
            )?;
        }
        level(self, &mut starts, out)
    }
}

/// A work-item goes through a segment. `starts` has the total before each segment but the first.
#[cl_kernel(grid = output.segments(x.len(), SERIAL_SPAN), link_late)]
fn scan_serially<I: Element, T: Element>(
    x: &[I],
    starts: &mut [T],
    out: &mut [T],
    output: Output,
    identity: T,
    combine: impl Fn(T, T) -> T,
    load: impl Fn(I) -> T,
) {
    let (segment, mut running) = (global_id(0), identity);
    let (first, end) = (segment * SERIAL_SPAN, x.len().min((segment + 1) * SERIAL_SPAN));
    if output == Output::Totals {
        // A work-item that faults writes nothing more, and later levels must not find another buffer's data here.
        (out[segment], starts[segment]) = (identity, identity);
        out[segment] = x[first..end].iter().fold(identity, |total, &next| combine(total, load(next)));
        return;
    }
    let start = if segment == 0 { identity } else { starts[segment - 1] };
    let lag = usize::from(output == Output::Exclusive);
    out[first] = start;
    for (total, &next) in out[first + lag..end].iter_mut().zip(&x[first..end]) {
        running = combine(running, load(next));
        // Apart from `start`, so that its rounding is not repeated for each element.
        *total = combine(start, running);
    }
}

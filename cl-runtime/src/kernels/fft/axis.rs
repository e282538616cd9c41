//! The transform along one axis: which passes it takes, and Bluestein's algorithm for lengths with a large prime factor.

use super::butterfly::{FftFloat, root, times};
use super::lanes;
use super::pass::{Pass, scaled, transform_lines};
use super::tiles::{EACH, MOST_STAGES, Stages, transform_tiles};
use crate::Result;
use crate::kernels::fitting::{is_vector_cpu, with_cooperating_items};
use crate::kernels::scratch::scratch;
use crate::prelude::*;

const RADICES: [usize; 7] = [16, 8, 4, 2, 7, 5, 3];
const MOST_GROUP: usize = 256;
/// Where a line's points are not neighbours, a group takes so many lines, to use all of each sector that it loads.
const LEAST_LINES: usize = 4;

/// An axis of `len` points that are `stride` apart.
#[derive(Clone, Copy, ClType)]
pub(super) struct Axis {
    pub len: usize,
    pub stride: usize,
}

/// `None` if the length has a prime factor that no butterfly has.
fn radices(mut len: usize) -> Option<Vec<usize>> {
    let mut radices = Vec::new();
    while len > 1 {
        radices.push(RADICES.into_iter().find(|radix| len.is_multiple_of(*radix))?);
        len /= radices[radices.len() - 1];
    }
    Some(radices)
}

/// As few factors of at most `most` as it takes, and about equal. The length has only small prime factors.
fn factors(len: usize, most: usize) -> Vec<usize> {
    let primes = [7, 5, 3, 2].into_iter().flat_map(|prime: usize| {
        (1..)
            .take_while(move |power| prime.checked_pow(*power).is_some_and(|part| len.is_multiple_of(part)))
            .map(move |_| prime)
    });
    let split = |count: usize| {
        let mut factors = vec![1; count];
        primes.clone().for_each(|prime| *factors.iter_mut().min().expect("there is a factor") *= prime);
        factors
    };
    (1..).map(split).find(|factors| factors.iter().all(|factor| *factor <= most)).expect("each prime fits")
}

/// An inverse is a forward transform between two conjugations.
pub(super) fn transform<T: FftFloat>(
    queue: &Queue,
    x: &Buffer<[T; 2]>,
    out: &mut Buffer<[T; 2]>,
    axis: Axis,
    is_inverse: bool,
) -> Result<()> {
    let (sign, scale) = if is_inverse { (-T::ONE, axis.len.cast::<T>().recip()) } else { (T::ONE, T::ONE) };
    let ends = ([T::ONE, sign], [scale, sign * scale]);
    match radices(axis.len) {
        Some(_) => with_cooperating_items(queue, |most| in_passes(queue, x, out, axis, ends, most)),
        None => by_convolution(queue, x, out, axis, ends),
    }
}

pub(super) fn in_passes<T: FftFloat>(
    queue: &Queue,
    x: &Buffer<[T; 2]>,
    out: &mut Buffer<[T; 2]>,
    Axis { len, stride }: Axis,
    (before, after): ([T; 2], [T; 2]),
    most_items: usize,
) -> Result<()> {
    // A quarter of local memory is left for the gaps.
    let fitting = queue.device().local_memory() / 4 * 3 / (EACH * size_of::<[T; 2]>());
    let group = 1 << most_items.min(MOST_GROUP).min(fitting).max(1).ilog2();
    let in_tiles = group >= 32 && len > EACH;
    let in_lanes = !in_tiles && is_vector_cpu(queue) && len > EACH;
    let radices = match in_tiles {
        false if in_lanes => factors(len, lanes::most_points::<T>(queue)),
        true if stride == 1 && len <= group * EACH => vec![len],
        true => factors(len, group * EACH / LEAST_LINES),
        false => radices(len).filter(|radices| !radices.is_empty()).unwrap_or(vec![1]),
    };
    let mut other = scratch(queue, if radices.len() > 1 { x.len() } else { 0 })?;
    // The last pass must write `out`.
    let (mut from, mut to) = if radices.len() % 2 == 1 { (&mut other, out) } else { (out, &mut other) };
    let mut pass = Pass { len, stride, done: 1, radix: 1, before, after: [T::ONE; 2] };
    for (number, &radix) in radices.iter().enumerate() {
        pass = Pass { radix, after: if number + 1 == radices.len() { after } else { pass.after }, ..pass };
        let source = if number == 0 { x } else { &*from };
        if in_tiles {
            launch_tiles(queue, source, to, pass, group)?
        } else if in_lanes {
            lanes::launch(queue, source, to, pass)?
        } else {
            transform_lines(queue, source, to, pass)?
        }
        pass = Pass { done: pass.done * radix, before: [T::ONE; 2], ..pass };
        std::mem::swap(&mut from, &mut to);
    }
    Ok(())
}

fn launch_tiles<T: FftFloat>(
    queue: &Queue,
    x: &Buffer<[T; 2]>,
    out: &mut Buffer<[T; 2]>,
    pass: Pass<T>,
    group: usize,
) -> Result<()> {
    let is_row = pass.stride == 1 && pass.radix == pass.len;
    let own = radices(pass.radix).expect("a pass has small factors");
    let log_items = pass.radix.div_ceil(EACH).next_power_of_two().ilog2();
    // Small groups wait less at their barriers, and whole rows need no neighbours.
    let group = if is_row { group.min(64.max(1 << log_items)) } else { group };
    let radices = std::array::from_fn::<_, MOST_STAGES, _>(|at| own.get(at).map_or(0, |radix| *radix as u8));
    let stages = Stages { radices, count: own.len() as u32, log_items, log_lines: group.ilog2() - log_items };
    transform_tiles(queue, x, out, pass, stages)
}

/// Each product `j k` is `(j^2 + k^2 - (k - j)^2) / 2`. So the transform is a convolution with a *chirp*, and that can be
/// padded to a power of two.
fn by_convolution<T: FftFloat>(
    queue: &Queue,
    x: &Buffer<[T; 2]>,
    out: &mut Buffer<[T; 2]>,
    axis: Axis,
    (before, after): ([T; 2], [T; 2]),
) -> Result<()> {
    let padded = Axis { len: (2 * axis.len - 1).next_power_of_two(), stride: 1 };
    let (mut chirp, mut filter) = (queue.zeros(padded.len)?, queue.zeros(padded.len)?);
    make_chirp(queue, &mut chirp, axis.len)?;
    transform(queue, &chirp, &mut filter, padded, false)?;
    let points = (x.len() / axis.len).saturating_mul(padded.len);
    let (mut lines, mut spectra) = (scratch(queue, points)?, scratch(queue, points)?);
    let log_padded = padded.len.ilog2();
    spread(queue, &mut lines, x, &chirp, axis, log_padded, before)?;
    transform(queue, &lines, &mut spectra, padded, false)?;
    apply_filter(queue, &mut spectra, &filter)?;
    transform(queue, &spectra, &mut lines, padded, true)?;
    collect(queue, out, &lines, &chirp, axis, log_padded, after)
}

#[cl_fn]
fn conjugate<T: Float>([re, im]: [T; 2]) -> [T; 2] {
    [re, -im]
}

/// `exp(pi i k^2 / len)` for `|k| < len`, with the negative `k` at the end.
#[cl_kernel(link_late)]
fn make_chirp<T: FftFloat>(point: &mut [T; 2], len: usize) {
    let k = global_id(0).min(global_size(0) - global_id(0));
    *point = if k < len { conjugate(root(k * k % (2 * len), 2 * len)) } else { [T::ZERO; 2] };
}

#[cl_kernel(link_late)]
fn spread<T: FftFloat>(
    point: &mut [T; 2],
    x: &[[T; 2]],
    chirp: &[[T; 2]],
    axis: Axis,
    log_padded: u32,
    before: [T; 2],
) {
    let (line, k) = (global_id(0) >> log_padded, global_id(0) & ((1 << log_padded) - 1));
    *point = match k < axis.len {
        true => times(
            scaled(x[(line / axis.stride * axis.len + k) * axis.stride + line % axis.stride], before),
            conjugate(chirp[k]),
        ),
        false => [T::ZERO; 2],
    };
}

/// The filter's length is a power of two.
#[cl_kernel(link_late)]
fn apply_filter<T: FftFloat>(point: &mut [T; 2], filter: &[[T; 2]]) {
    *point = times(*point, filter[global_id(0) & (filter.len() - 1)]);
}

#[cl_kernel(link_late)]
fn collect<T: FftFloat>(
    point: &mut [T; 2],
    lines: &[[T; 2]],
    chirp: &[[T; 2]],
    axis: Axis,
    log_padded: u32,
    after: [T; 2],
) {
    let (rest, inner) = (global_id(0) / axis.stride, global_id(0) % axis.stride);
    let (line, k) = (rest / axis.len * axis.stride + inner, rest % axis.len);
    *point = scaled(times(lines[(line << log_padded) + k], conjugate(chirp[k])), after);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Groups of 32 hold 512 points, so small lengths take several passes.
    #[test]
    fn tiles_agree_with_lanes_and_have_no_race() {
        let (queue, mut rng, ends) = (Queue::host_checked(), fastrand::Rng::with_seed(2), ([1.0, -1.0], [0.5, 2.0]));
        let small = [(3, 32, 1), (2, 512, 1), (5, 105, 1), (1, 1000, 1), (1, 2048, 1), (2, 24, 5), (1, 256, 3)];
        let rows = [(5, 256, 1), (3, 512, 1), (2, 1024, 1), (1, 2048, 1), (1, 4096, 1), (1, 1000, 1), (1, 7000, 1)];
        for ((rows, len, stride), most) in small.map(|case| (case, 32)).into_iter().chain(rows.map(|case| (case, 256)))
        {
            let points = Vec::from_iter((0..rows * len * stride).map(|_| [rng.f64(), rng.f64()]));
            let [lines, tiles] = [1, most].map(|items| {
                let mut out = queue.zeros(points.len()).unwrap();
                in_passes(&queue, &queue.upload(&points).unwrap(), &mut out, Axis { len, stride }, ends, items)
                    .unwrap();
                queue.read(&out).unwrap().into_flattened()
            });
            assert!(lines.iter().zip(tiles).all(|(a, b)| (a - b).abs() < 1e-10), "{len} with stride {stride}");
        }
    }
}

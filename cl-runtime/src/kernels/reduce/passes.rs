//! The kernels behind every reduction. The order in which they combine depends only on the shape and the kind of device.

use super::Chunk;
use super::plan::{CHUNK, GROUP, Pass, Runs};
use super::short::reduce_short;
use crate::kernels::scratch::scratch;
use crate::prelude::*;
use crate::{DeviceKind, Result};

/// `summarise` makes a part of each chunk, `combine` joins parts in any order, and `finish` makes a run's result.
#[expect(clippy::too_many_arguments)]
pub(super) fn run<T: Element, P: Element, O: Element>(
    queue: &Queue,
    (x, y): (&Buffer<T>, &Buffer<T>),
    out: &mut Buffer<O>,
    runs: Runs,
    identity: P,
    summarise: impl Closure<Target: Fn(Chunk<T>) -> P>,
    combine: impl Closure<Target: Fn(P, P) -> P>,
    finish: impl Closure<Target: Fn(P) -> O>,
) -> Result<()> {
    queue.overwrite_with(out, |out| {
        if (1..CHUNK).contains(&runs.len) {
            let (len, interleaved) = (runs.len as u32, runs.interleaved);
            return reduce_short(queue, x, y, out, len, interleaved, identity, summarise, combine, finish);
        }
        queue.with_fitting_group(|most| {
            // A CPU's shape has no teams.
            let kind = if most >= GROUP { runs.kind } else { DeviceKind::Cpu };
            let (mut runs, mut earlier) = (Runs { kind, ..runs }, queue.zeros(0)?);
            loop {
                let pass = Pass::new(runs, earlier.is_empty());
                // The launch writes the part of every job, even of one that faults, and reads none.
                let mut parts = scratch(queue, if pass.segments > 1 { pass.jobs() } else { 0 })?;
                if pass.team == 1 {
                    reduce_alone(queue, x, y, &earlier, &mut parts, out, pass, identity, summarise, combine, finish)?;
                } else {
                    let reach = pass.team / 2;
                    reduce_in_teams(
                        queue, x, y, &earlier, &mut parts, out, pass, reach, identity, summarise, combine, finish,
                    )?;
                }
                if pass.segments == 1 {
                    return Ok(());
                }
                (runs.len, earlier) = (pass.segments, parts);
            }
        })
    })
}

/// Writes each segment's part, or the result where a segment is a whole run. It reads `x` and `y` in the first pass,
/// and the `earlier` parts after that.
#[cl_kernel(grid = pass.jobs(), link_late)]
fn reduce_alone<T: Element, P: Element, O: Element>(
    x: &[T],
    y: &[T],
    earlier: &[P],
    parts: &mut [P],
    out: &mut [O],
    pass: Pass,
    identity: P,
    summarise: impl Fn(Chunk<T>) -> P,
    combine: impl Fn(P, P) -> P + Copy,
    finish: impl Fn(P) -> O,
) {
    let job = global_id(0);
    if pass.segments > 1 {
        // A work-item that faults writes nothing more, and the next pass must not find another buffer's data here.
        parts[job] = identity;
    }
    let own = pass.share(job, 0).reduce(x, y, earlier, identity, summarise, combine);
    if pass.segments == 1 {
        out[job] = finish(own);
    } else {
        parts[job] = own;
    }
}

/// The same with a team for each segment, whose members combine at distances from `reach` down.
#[cl_kernel(grid = pass.jobs().div_ceil(pass.teams as usize) * GROUP, group = GROUP, link_late)]
fn reduce_in_teams<T: Element, P: Element, O: Element>(
    g: Group,
    x: &[T],
    y: &[T],
    earlier: &[P],
    parts: &mut [P],
    out: &mut [O],
    pass: Pass,
    reach: u32,
    identity: P,
    summarise: impl Fn(Chunk<T>) -> P,
    combine: impl Fn(P, P) -> P + Copy,
    finish: impl Fn(P) -> O,
) {
    let shared = g.local::<[P; GROUP]>();
    // Neighbouring work-items take neighbouring elements: those of one row, or of several columns.
    let rank = g.local_id(0) as u32;
    let (team, member, gap) = match pass.interleaved {
        true => (rank - rank / pass.teams * pass.teams, rank / pass.teams, pass.teams),
        false => (rank >> pass.team.trailing_zeros(), rank & (pass.team - 1), 1),
    };
    let job = g.id(0) * pass.teams as usize + team as usize;
    let has_work = job < pass.runs * pass.segments && member < pass.team;

    if has_work && member == 0 && pass.segments > 1 {
        // Written first for the same reason as in `reduce_alone`.
        parts[job] = identity;
    }
    let mut own = identity;
    if has_work {
        own = pass.share(job, member).reduce(x, y, earlier, identity, summarise, combine);
    }
    shared[g.local_id(0)] = own;
    let mut distance = reach;
    while distance > 0 {
        g.barrier();
        if member < distance {
            own = combine(own, shared[(rank + distance * gap) as usize % GROUP]);
            shared[g.local_id(0)] = own;
        }
        distance /= 2;
    }
    if has_work && member == 0 {
        if pass.segments == 1 {
            out[job] = finish(own);
        } else {
            parts[job] = own;
        }
    }
}

//! Timing the variants.

use std::time::{Duration, Instant};

use super::Outputs;
use crate::error::Result;
use crate::runtime::queue::Queue;

const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 30;
/// After the least rounds, timing stops once it has taken this long.
const BUDGET: Duration = Duration::from_millis(200);
/// A variant that takes so many times as long as the fastest is not timed again.
const HOPELESS: u32 = 3;

/// Each variant's best time, or why it has none. The outputs are only read.
pub(super) fn time<V, O: Outputs>(
    queue: &Queue,
    variants: &[(&str, V)],
    outputs: &O,
    run: &impl Fn(&V, &Queue, O::Lent<'_>) -> Result<()>,
) -> Result<Vec<Result<Duration>>> {
    // On a queue of their own, the trials neither leave a fault for the caller nor take one of the caller's.
    let queue = &queue.sibling()?;
    let mut copies = outputs.allocate(queue)?;
    let mut trial = |variant: &V| -> Result<Result<Duration>> {
        outputs.copy_to(queue, &mut copies)?;
        queue.finish()?;
        let start = Instant::now();
        let launched = run(variant, queue, O::lend_copies(&mut copies));
        Ok(launched.and(queue.finish()).map(|()| start.elapsed()))
    };

    // The first launch builds the kernel, so its time does not count.
    let mut times = Vec::new();
    for (_, variant) in variants {
        times.push(trial(variant)?.map(|_| Duration::MAX));
    }
    // The variants take turns, so that a drift in clocks or load falls on all alike.
    let start = Instant::now();
    for round in (0..MAX_ROUNDS).take_while(|&round| round < MIN_ROUNDS || start.elapsed() < BUDGET) {
        let limit = times.iter().flatten().min().map_or(Duration::MAX, |best| best.saturating_mul(HOPELESS));
        for ((_, variant), time) in variants.iter().zip(&mut times) {
            if let Ok(best) = *time
                && (round < 2 || best <= limit)
            {
                *time = trial(variant)?.map(|latest| latest.min(best));
            }
        }
    }
    Ok(times)
}

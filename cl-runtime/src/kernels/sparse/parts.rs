//! A layout is made in parts, on all of the host's cores, and the parts are joined on the device.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::Result;
use crate::prelude::*;

/// `work(0)`, `work(1)`, .. for `count` parts. The result does not depend on the number of threads.
pub(super) fn map_parts<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_parts = || -> Vec<(usize, R)> {
        let parts = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        parts.take_while(|&part| part < count).map(|part| (part, work(part))).collect()
    };
    let threads = if count > 1 { thread::available_parallelism().map_or(1, usize::from).min(count) } else { 1 };
    let mut results = thread::scope(|scope| {
        // A thread that the system refuses leaves its parts to the others.
        let helpers: Vec<_> =
            (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, take_parts)).collect();
        let mut results = take_parts();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|&(part, _)| part);
    results.into_iter().map(|(_, result)| result).collect()
}

/// One array of each part, end to end, and then `spare` zeros.
pub(super) fn upload_joined<P, E: Element>(
    queue: &Queue,
    parts: &[P],
    spare: usize,
    array: impl Fn(&P) -> &Vec<E>,
) -> Result<Buffer<E>> {
    let mut joined = queue.zeros(parts.iter().map(|part| array(part).len()).sum::<usize>() + spare)?;
    let mut start = 0;
    for elements in parts.iter().map(array) {
        queue.write(&mut *joined.view_mut(start..start + elements.len())?, elements)?;
        start += elements.len();
    }
    Ok(joined)
}

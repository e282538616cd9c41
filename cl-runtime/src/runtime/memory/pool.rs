//! Keeps the memory of dropped buffers for the next, since a driver can take hundreds of microseconds to allocate.

use std::collections::{BTreeMap, VecDeque};

/// The smallest size class. Drivers round smaller allocations up to about this anyway.
const SMALLEST: usize = 256;
/// The most idle bytes, unless the user sets another cap.
const DEFAULT_CAP: usize = 1 << 30;

/// What a queue's pool holds and has done. Bytes are counted in whole size classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStatistics {
    /// The bytes in buffers that are alive.
    pub live_bytes: usize,
    /// The bytes kept for later buffers.
    pub idle_bytes: usize,
    /// The most bytes that are kept idle.
    pub cap: usize,
    /// How many buffers needed new memory from the driver, or on the host from the system.
    pub allocations: u64,
    /// How many buffers got idle memory.
    pub reuses: u64,
}

/// Only keeps the books: its caller makes the blocks, and frees those that it returns.
pub struct Pool<Block> {
    /// By size, each with the time when it came back, oldest first.
    idle: BTreeMap<usize, VecDeque<(u64, Block)>>,
    clock: u64,
    statistics: PoolStatistics,
}

/// Eight sizes to each power of two, so at most an eighth is wasted. `bytes` is at most `isize::MAX`.
pub fn size_class(bytes: usize) -> usize {
    let bytes = bytes.max(SMALLEST);
    bytes.next_multiple_of(1 << (bytes.ilog2() - 3))
}

impl<Block> Default for Pool<Block> {
    fn default() -> Self {
        let statistics = PoolStatistics { cap: DEFAULT_CAP, ..PoolStatistics::default() };
        Self { idle: BTreeMap::new(), clock: 0, statistics }
    }
}

impl<Block> Pool<Block> {
    pub fn statistics(&self) -> PoolStatistics {
        self.statistics
    }

    pub fn take(&mut self, size: usize) -> Option<Block> {
        let (_, block) = self.idle.get_mut(&size)?.pop_back()?;
        self.statistics.idle_bytes -= size;
        self.statistics.live_bytes += size;
        self.statistics.reuses += 1;
        Some(block)
    }

    pub fn count_new(&mut self, size: usize) {
        self.statistics.live_bytes += size;
        self.statistics.allocations += 1;
    }

    /// Stops counting a live block that will not come back.
    pub fn forget(&mut self, size: usize) {
        self.statistics.live_bytes -= size;
    }

    /// Returns the blocks to free. The oldest go, so that a loop which fits the cap stops allocating.
    #[must_use]
    pub fn give_back(&mut self, size: usize, block: Block) -> Vec<Block> {
        self.forget(size);
        if size > self.statistics.cap {
            return vec![block];
        }
        self.clock += 1;
        self.idle.entry(size).or_default().push_back((self.clock, block));
        self.statistics.idle_bytes += size;
        self.shrink_to(self.statistics.cap)
    }

    #[must_use]
    pub fn set_cap(&mut self, cap: usize) -> Vec<Block> {
        self.statistics.cap = cap;
        self.shrink_to(cap)
    }

    #[must_use]
    pub fn shrink_to(&mut self, bytes: usize) -> Vec<Block> {
        let mut evicted = Vec::new();
        while self.statistics.idle_bytes > bytes {
            let fronts = self.idle.iter_mut().filter_map(|(&size, blocks)| Some((blocks.front()?.0, size, blocks)));
            let Some((_, size, blocks)) = fronts.min_by_key(|&(returned, ..)| returned) else { break };
            evicted.extend(blocks.pop_front().map(|(_, block)| block));
            self.statistics.idle_bytes -= size;
        }
        evicted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_class_holds_its_bytes_and_wastes_at_most_an_eighth() {
        for bytes in (0..62).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1, 3 << power]) {
            let size = size_class(bytes);
            assert!(size >= bytes && size <= SMALLEST.max(bytes + bytes / 8), "{bytes} became {size}");
            assert_eq!((size % 16, size_class(size)), (0, size));
        }
    }

    /// The model is a list of idle blocks, oldest first. A block is its number and its size.
    #[test]
    fn random_use_agrees_with_a_model() {
        for seed in 0..200 {
            let (mut rng, mut pool) = (fastrand::Rng::with_seed(seed), Pool::default());
            let (mut live, mut idle, mut cap) = (Vec::new(), Vec::<(usize, usize)>::new(), DEFAULT_CAP);
            let total = |blocks: &[(usize, usize)]| blocks.iter().map(|(_, size)| size).sum::<usize>();
            for number in 0..300 {
                let (mut expected, size) = (Vec::new(), size_class(rng.usize(1..6) * 200));
                let freed = match rng.u8(..10) {
                    0 => {
                        cap = rng.usize(..5000);
                        pool.set_cap(cap)
                    }
                    1..5 if !live.is_empty() => {
                        let block: (usize, usize) = live.swap_remove(rng.usize(..live.len()));
                        if block.1 > cap { &mut expected } else { &mut idle }.push(block);
                        pool.give_back(block.1, block)
                    }
                    _ => {
                        let newest = idle.iter().rposition(|block| block.1 == size).map(|at| idle.remove(at));
                        assert_eq!(pool.take(size), newest, "seed {seed}");
                        live.push(newest.unwrap_or_else(|| {
                            pool.count_new(size);
                            (number, size)
                        }));
                        Vec::new()
                    }
                };
                while total(&idle) > cap {
                    expected.push(idle.remove(0));
                }
                let PoolStatistics { live_bytes, idle_bytes, .. } = pool.statistics();
                assert_eq!((freed, live_bytes, idle_bytes), (expected, total(&live), total(&idle)), "seed {seed}");
            }
        }
    }
}

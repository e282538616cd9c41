//! Kernels that write only their own elements, on all cores.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::HostLaunch;
use crate::sync::lock;
use crate::{ClType, Result};

/// A few times what starting a thread costs. A launch runs this long alone, and a thread gets at least as much to do.
const WORTH_A_THREAD: Duration = Duration::from_micros(100);
const STACK_BYTES: usize = 8 << 20;

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// The elements that a launch may write, as `(first buffer, (second buffer, ()))`.
pub trait Elements: Send {
    fn take_front(&mut self, len: usize) -> Self;
}

impl Elements for () {
    fn take_front(&mut self, _: usize) {}
}

impl<T: Send, Rest: Elements> Elements for (&mut [T], Rest) {
    fn take_front(&mut self, len: usize) -> Self {
        (self.0.split_off_mut(..len).expect("the buffers are as long as the grid"), self.1.take_front(len))
    }
}

/// A kernel's argument, whose generic type need not say that it is `Sync`.
pub struct PlainData<T>(T);

// SAFETY: linking the kernel has checked that the type consists of numbers, since it goes to a device as bytes.
unsafe impl<T: ClType + Copy> Sync for PlainData<T> {}

impl<T: ClType + Copy> PlainData<T> {
    pub fn new(value: T) -> Self {
        Self(value)
    }

    #[inline]
    pub fn get(&self) -> T {
        self.0
    }
}

/// The work-items that have not been handed out.
struct Remaining<E> {
    elements: E,
    first: usize,
    end: usize,
}

impl<E: Elements> Remaining<E> {
    fn take(&mut self, most: usize) -> Option<Self> {
        let (first, len) = (self.first, most.min(self.end - self.first));
        self.first += len;
        (len > 0).then(|| Self { elements: self.elements.take_front(len), first, end: first + len })
    }
}

impl HostLaunch {
    /// `body` gets a run of the elements, the work-item's place in that, and its index.
    pub fn each_element<E: Elements>(self, elements: E, body: impl Fn(&mut E, usize, usize) + Sync) -> Result<()> {
        let run = |Remaining { mut elements, first, end }| {
            self.catch(|| {
                for index in first..end {
                    self.enter([index, 0, 0]);
                    body(&mut elements, index - first, index);
                }
            })
        };
        // Only running some work-items shows how long they take.
        let (mut remaining, started) = (Remaining { elements, first: 0, end: self.grid[0] }, Instant::now());
        while let Some(part) = remaining.take(3 * remaining.first + 4) {
            run(part)?;
            let spent = started.elapsed();
            if spent >= WORTH_A_THREAD {
                let share = (remaining.first as f64 * WORTH_A_THREAD.div_duration_f64(spent)).ceil() as usize;
                return spread(remaining, share, &run);
            }
        }
        Ok(())
    }
}

/// Parts are handed out in order and each is finished, so the first fault is the one that a single thread would meet.
fn spread<E: Elements>(
    remaining: Remaining<E>,
    share: usize,
    run: &(dyn Fn(Remaining<E>) -> Result<()> + Sync),
) -> Result<()> {
    let len = remaining.end - remaining.first;
    let threads = (len / share).clamp(1, *CORES);
    let (part_len, remaining, faults) = (share.max(len / threads / 16), Mutex::new(remaining), Mutex::new(Vec::new()));
    let work = || {
        while let Some(part) = { lock(&remaining).take(part_len) } {
            let first = part.first;
            if let Err(fault) = run(part) {
                lock(&faults).push((first, fault));
                lock(&remaining).take(len);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others do its part.
            drop(thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work));
        }
        work();
    });
    let first = lock(&faults).drain(..).min_by_key(|(first, _)| *first);
    first.map_or(Ok(()), |(_, fault)| Err(fault))
}

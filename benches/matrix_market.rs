//! Shows that reading a Matrix Market file takes time and memory in proportion to its entries.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Result, ensure};
use cl_runtime::kernels::HostCsr;
use fastrand::Rng;

/// The system's allocator, with a count of the bytes in use and of their peak.
struct Counting;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(IN_USE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// A kind of file: its description, its symmetry, and the place of entry `n` in a matrix of a given size.
type Kind = (&'static str, &'static str, fn(&mut Rng, usize, usize) -> (usize, usize));

const KINDS: [Kind; 4] = [
    ("row by row", "general", |rng, n, size| (n / 10, rng.usize(..size))),
    ("in random order", "general", |rng, _, size| (rng.usize(..size), rng.usize(..size))),
    ("all in one row", "general", |rng, _, size| (0, rng.usize(..size))),
    // The reader must remember these places, to refuse an entry that is listed along with its mirror image.
    ("symmetric, in both triangles", "symmetric", |rng, _, size| {
        (2 * rng.usize(..size / 2), 2 * rng.usize(..size / 2) + 1)
    }),
];

fn write_file(path: &Path, (_, symmetry, place): Kind, entries: usize) -> Result<()> {
    let (mut file, mut rng, size) = (BufWriter::new(std::fs::File::create(path)?), Rng::with_seed(1), entries / 10);
    writeln!(file, "%%MatrixMarket matrix coordinate real {symmetry}\n{size} {size} {entries}")?;
    for n in 0..entries {
        let (row, col) = place(&mut rng, n, size);
        writeln!(file, "{} {} {:e}", row + 1, col + 1, rng.f64())?;
    }
    Ok(file.flush()?)
}

fn main() -> Result<()> {
    let sizes = if cfg!(debug_assertions) { [100, 1000, 10_000] } else { [100_000, 1_000_000, 10_000_000] };
    let file = tempfile::NamedTempFile::new()?;
    println!("{:<30} {:>10} {:>9} {:>9} {:>17}", "file", "entries", "seconds", "ns/entry", "peak bytes/entry");
    for kind in KINDS {
        for entries in sizes {
            write_file(file.path(), kind, entries)?;
            let (before, start) = (IN_USE.load(Relaxed), Instant::now());
            PEAK.store(before, Relaxed);
            let matrix = HostCsr::<f64>::from_matrix_market(file.path())?;
            let (seconds, peak) = (start.elapsed().as_secs_f64(), PEAK.load(Relaxed) - before);
            ensure!(matrix.rows() == entries / 10 && matrix.nnz() > entries / 20, "it read {matrix:?}");
            let (time, bytes) = (1e9 * seconds / entries as f64, peak / entries);
            println!("{:<30} {entries:>10} {seconds:>9.3} {time:>9.0} {bytes:>17}", kind.0);
        }
    }
    Ok(())
}

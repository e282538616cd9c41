//! The runtime under load, on the device that `CL_DEVICE` names or the best one. It fails if a result is wrong.
//!
//! Sixteen threads share three queues, their kernels and their pools through a million launches, dropping buffers at
//! random. Then one buffer of more than 2^32 elements is used from end to end.

use std::sync::{Barrier, Mutex};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use cl_runtime::prelude::*;
use cl_runtime::{Error, PoolStatistics};
use fastrand::Rng;

const THREADS: usize = 16;
const ROUNDS: usize = 10;
const LAUNCHES: usize = 1_000_000;
const LENGTHS: [usize; 5] = [1, 33, 256, 1000, 5000];

#[cl_kernel]
fn step(x: &mut u32, amount: u32) {
    *x = x.wrapping_mul(3).wrapping_add(amount);
}

#[cl_kernel(grid = y.len())]
fn add_first(x: &[u32], y: &mut [u32], index: usize) {
    y[global_id(0)] = y[global_id(0)].wrapping_add(x[index]);
}

/// A buffer, and the value of all its elements.
type Known = (Buffer<u32>, u32);

fn main() -> Result<()> {
    let first = Queue::auto()?;
    println!("Device: {}", first.device());
    many_threads(&[first.sibling()?, first.sibling()?, first.sibling()?])?;
    large_buffer(&first)
}

fn many_threads(queues: &[Queue]) -> Result<()> {
    println!(" launches  seconds  resident MiB  pool KiB  allocations");
    let (start, exchange, together) = (Instant::now(), &Mutex::new(Vec::new()), &Barrier::new(THREADS));
    for round in 0..ROUNDS {
        thread::scope(|scope| {
            let threads = Vec::from_iter((0..THREADS).map(|index| {
                scope.spawn(move || {
                    together.wait();
                    churn(queues, exchange, Rng::with_seed((round * THREADS + index) as u64))
                })
            }));
            threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })?;
        queues.iter().try_for_each(Queue::finish)?;
        let total = |part: fn(PoolStatistics) -> usize| queues.iter().map(|q| part(q.pool_statistics())).sum::<usize>();
        let (pool, allocations) =
            (total(|pool| pool.live_bytes + pool.idle_bytes) >> 10, total(|pool| pool.allocations as usize));
        let (launches, seconds) = ((round + 1) * LAUNCHES / ROUNDS, start.elapsed().as_secs_f64());
        println!("{launches:9} {seconds:8.1} {:13.1} {pool:9} {allocations:12}", resident_mib().unwrap_or(f64::NAN));
    }
    Ok(())
}

/// Buffers pass between threads through `exchange`, with commands still pending on them.
fn churn(queues: &[Queue], exchange: &Mutex<Vec<Known>>, mut rng: Rng) -> Result<()> {
    let fresh = |q: &Queue, rng: &mut Rng| q.zeros(LENGTHS[rng.usize(..LENGTHS.len())]).map(|buffer| (buffer, 0u32));
    let mut own = [fresh(&queues[0], &mut rng)?, fresh(&queues[1], &mut rng)?];
    let mut q = &queues[0];
    for _ in 0..LAUNCHES / ROUNDS / THREADS {
        rng.shuffle(&mut own);
        let [(x, x_value), (y, y_value)] = &mut own;
        if rng.bool() {
            let amount = rng.u32(..);
            step.launch(q, y, amount)?;
            *y_value = y_value.wrapping_mul(3).wrapping_add(amount);
        } else {
            add_first.launch(q, x, y, x.len() - 1)?;
            *y_value = y_value.wrapping_add(*x_value);
        }
        match rng.u32(..1000) {
            0..100 => own[0] = fresh(q, &mut rng)?,
            100..130 => q = &queues[rng.usize(..queues.len())],
            130..150 => ensure!(q.read(y)?.iter().all(|value| value == y_value), "a result is wrong"),
            150..160 => {
                let mut exchange = exchange.lock().expect("no thread panics");
                exchange.resize_with(THREADS, || fresh(q, &mut rng).expect("there is room"));
                std::mem::swap(&mut exchange[rng.usize(..THREADS)], &mut own[1]);
            }
            160 => {
                let Err(Error::Fault(_)) = add_first.launch(q, x, y, x.len()).and_then(|()| q.read(y)) else {
                    bail!("a fault was lost")
                };
                q.fill(y, *y_value)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// `None` but on Linux.
fn resident_mib() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split("VmRSS:").nth(1)?.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

#[cl_kernel(grid = bytes.len())]
fn number(bytes: &mut [u8]) {
    bytes[global_id(0)] = (global_id(0) % 251) as u8;
}

#[cl_kernel]
fn increment(byte: &mut u8) {
    *byte += 1;
}

fn large_buffer(q: &Queue) -> Result<()> {
    const LEN: usize = (1 << 32) + 1_000_003;
    let mut bytes = q.zeros(LEN).context("a buffer of more than 2^32 elements")?;
    number.launch(q, &mut bytes)?;
    increment.launch(q, &mut bytes)?;
    increment.launch(q, &mut *bytes.view_mut(LEN - 5..)?)?;
    for start in [0, (1 << 31) - 500, (1 << 32) - 500, LEN - 1000] {
        let expected = (start..start + 1000).map(|index| (index % 251) as u8 + 1 + u8::from(index >= LEN - 5));
        ensure!(expected.eq(q.read(&*bytes.view(start..start + 1000)?)?), "the elements from {start} are wrong");
    }
    cl_runtime::kernels::clear.launch(q, &mut bytes)?;
    ensure!(q.read(&*bytes.view(LEN - 1000..)?)? == [0; 1000], "the end was not cleared");
    println!("A buffer of {LEN} elements is right.");
    Ok(())
}

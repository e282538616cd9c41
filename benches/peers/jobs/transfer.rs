//! Moving data between the host and the device, and taking a buffer from the pool.

use std::cell::RefCell;
use std::hint::black_box;

use anyhow::Result;
use fastrand::Rng;

use super::Bench;
use crate::data::random;
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::raw_transfer::{self, Direction, HostMemory, NAME};

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let data = random::<f32>(&mut Rng::with_seed(5), if bench.quick { 1 << 18 } else { 1 << 26 });
    let (queue, bytes) = (&bench.queue, size_of_val(&data[..]));
    let error = |result: &[f32]| f64::from(result != data);
    let race = |name: &str, ours, target: Option<f64>, memory, direction| {
        let targets = bench.gpu_targets(target.map(|bound| (NAME, Target::SpeedAtLeast(bound))).as_slice());
        let case =
            Case { name: format!("{name}, {} MiB", bytes >> 20), work: Work::Bytes(bytes), tolerance: 0.0, targets };
        case.race(ours, vec![(NAME, raw_transfer::transfer(bench.hardware(), &data, memory, direction))])
    };

    let (buffer, mut pinned, mut landed) =
        (RefCell::new(queue.zeros(data.len())?), queue.pinned(data.len())?, queue.pinned(data.len())?);
    pinned.as_mut_slice()?.copy_from_slice(&data);
    let write = || queue.write_async(&mut buffer.borrow_mut(), &pinned).map(drop);
    write()?;
    queue.read_async(&buffer.borrow(), &mut landed)?;
    let (pinned_error, mut read) = (error(landed.as_slice()?), queue.read(&queue.upload(&data)?)?);
    let plain_error = error(&read);

    let read_pinned = || queue.read_async(&buffer.borrow(), &mut landed).map(drop);
    let read_plain = || queue.read_into(&buffer.borrow(), &mut read);
    let upload = || queue.upload(&data).map(drop);
    Ok(vec![
        race(
            "Pinned write",
            bench.ours("write_async", pinned_error, write),
            Some(0.95),
            HostMemory::Pinned,
            Direction::In,
        )?,
        race(
            "Pinned read",
            bench.ours("read_async", pinned_error, read_pinned),
            Some(0.95),
            HostMemory::Pinned,
            Direction::Out,
        )?,
        race(
            "Upload from a slice",
            bench.ours("upload", plain_error, upload),
            Some(1.5),
            HostMemory::Plain,
            Direction::In,
        )?,
        race(
            "Read into a slice",
            bench.ours("read_into", plain_error, read_plain),
            None,
            HostMemory::Plain,
            Direction::Out,
        )?,
        from_the_pool(bench)?,
    ])
}

fn from_the_pool(bench: &Bench) -> Result<Outcome> {
    const LEN: usize = 1 << 18;
    let queue = &bench.queue;
    drop(queue.upload(&vec![1.0f32; LEN])?);
    let error = f64::from(queue.read(&queue.zeros::<f32>(LEN)?)? != vec![0.0; LEN]);
    let ours = bench.ours("zeros", error, || queue.zeros::<f32>(LEN).map(black_box).map(drop));
    let case = Case {
        name: "A buffer of 1 MiB, made and dropped".into(),
        work: Work::Launch,
        tolerance: 0.0,
        targets: Vec::new(),
    };
    case.race(ours, vec![(NAME, raw_transfer::allocate(bench.hardware(), LEN))])
}

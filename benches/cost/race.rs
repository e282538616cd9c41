//! Runs a kernel and its twin on the same buffers: once each to compare their results, then in turns to time them.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use cl_runtime::opencl::Argument;
use cl_runtime::prelude::*;
use cl_runtime::{Device, DeviceKind};

use crate::case::Case;
use crate::operand::{Operand, Output};

/// How many batches of launches each side runs. Its best batch counts.
const ROUNDS: usize = 7;
const BATCH: Duration = Duration::from_millis(30);

/// `race!(case.grid([n]), saxpy(n, &x, &mut out))` races a kernel with its twin, and gives their [`Times`].
///
/// The twin gets the same arguments, with an `int` for each `usize`. Every `&mut` buffer is compared. The arguments are
/// evaluated again for each launch.
macro_rules! race {
    ($race:expr, $kernel:ident($($argument:expr),* $(,)?)) => {
        $race.run(&mut |request| match request {
            $crate::race::Request::Launch(queue) => Ok($kernel(queue, $($argument),*)?),
            $crate::race::Request::Operands(take) => take(vec![$($crate::operand::Operand::from($argument)),*]),
        })
    };
}
pub(crate) use race;

/// What a [`Race`] asks of the closure that [`race!`] writes, which alone can borrow the case's buffers.
pub enum Request<'a> {
    /// Launch the kernel in Rust.
    Launch(&'a Queue),
    /// Hand the kernel's arguments to this function.
    Operands(&'a mut dyn FnMut(Vec<Operand>) -> Result<()>),
}

type Kernel<'a> = dyn FnMut(Request) -> Result<()> + 'a;

/// How to launch the twin, and how to judge its results.
pub struct Race<'a> {
    case: &'a Case<'a>,
    grid: [usize; 3],
    group: [usize; 3],
    lengths: Vec<usize>,
    tolerance: Option<f32>,
}

/// The seconds that one launch takes on each side.
pub struct Times {
    pub work_items: usize,
    pub rust: f64,
    pub c: f64,
}

#[derive(Clone, Copy)]
enum Side {
    Rust,
    C,
}

impl Case<'_> {
    /// Begins a race over the kernel's grid. The twin's is rounded up to whole groups, so it tests its own indices.
    pub fn grid<const D: usize>(&self, sides: [usize; D]) -> Race<'_> {
        let grid = in_three_dimensions(sides);
        let group = default_group(grid, self.queue.device());
        Race { case: self, grid, group, lengths: Vec::new(), tolerance: None }
    }
}

impl Race<'_> {
    /// For a kernel that names its group.
    pub fn group<const D: usize>(self, sides: [usize; D]) -> Self {
        Self { group: in_three_dimensions(sides), ..self }
    }

    /// Sizes that the kernel in Rust learns from its slices. The twin takes them first, as `int`s.
    pub fn lengths(self, lengths: &[usize]) -> Self {
        Self { lengths: lengths.to_vec(), ..self }
    }

    /// Lets the two sides' `f32` outputs differ by this share of the output's largest magnitude.
    pub fn tolerance(self, share: f32) -> Self {
        Self { tolerance: Some(share), ..self }
    }

    pub fn run(&self, kernel: &mut Kernel) -> Result<Times> {
        self.compare(kernel)?;
        let times = self.time(kernel)?;
        for_each_output(kernel, |index, output| {
            let is_finite = !output.holds_f32() || floats(&self.read(output)?).all(f32::is_finite);
            ensure!(is_finite, "output {index} is not finite after repeated launches");
            Ok(())
        })?;
        Ok(times)
    }

    /// Launches each side once, from the same contents of the outputs.
    fn compare(&self, kernel: &mut Kernel) -> Result<()> {
        let queue = self.case.queue;
        let mut initial = Vec::new();
        for_each_output(kernel, |_, output| self.read(output).map(|bytes| initial.push(bytes)))?;

        self.launch(Side::Rust, kernel)?;
        let mut of_rust = Vec::new();
        for_each_output(kernel, |index, output| {
            of_rust.push(self.read(output)?);
            ensure!(
                of_rust[index] != initial[index],
                "output {index} is unchanged, so comparing it would prove nothing"
            );
            Ok(queue.write(&mut *output.bytes_mut()?, &initial[index])?)
        })?;

        self.launch(Side::C, kernel)?;
        for_each_output(kernel, |index, output| {
            let (rust, c) = (&of_rust[index], &self.read(output)?);
            match self.tolerance {
                Some(share) if output.holds_f32() => {
                    let allowed = share * floats(c).map(f32::abs).fold(0.0, f32::max);
                    let is_close = floats(rust).zip(floats(c)).all(|(rust, c)| (rust - c).abs() <= allowed);
                    ensure!(is_close, "the results differ by more than {allowed} in output {index}");
                }
                _ if rust != c => bail!("the results differ in output {index}"),
                _ => {}
            }
            Ok(())
        })
    }

    fn time(&self, kernel: &mut Kernel) -> Result<Times> {
        let mut batch_len = |side| self.batch(side, 1, kernel).map(|once| (BATCH.as_secs_f64() / once).ceil() as u32);
        let rust_launches = batch_len(Side::Rust)?;
        let c_launches = batch_len(Side::C)?;

        let mut best = Times { work_items: self.grid.iter().product(), rust: f64::INFINITY, c: f64::INFINITY };
        for _ in 0..ROUNDS {
            best.rust = best.rust.min(self.batch(Side::Rust, rust_launches, kernel)?);
            best.c = best.c.min(self.batch(Side::C, c_launches, kernel)?);
        }
        Ok(best)
    }

    /// The mean seconds of a launch, over `launches` in a row.
    fn batch(&self, side: Side, launches: u32, kernel: &mut Kernel) -> Result<f64> {
        let start = Instant::now();
        for _ in 0..launches {
            self.launch(side, kernel)?;
        }
        self.case.queue.finish()?;
        Ok(start.elapsed().as_secs_f64() / f64::from(launches))
    }

    fn launch(&self, side: Side, kernel: &mut Kernel) -> Result<()> {
        match side {
            Side::Rust => kernel(Request::Launch(self.case.queue)),
            Side::C => kernel(Request::Operands(&mut |operands| self.launch_twin(operands))),
        }
    }

    fn launch_twin(&self, operands: Vec<Operand>) -> Result<()> {
        let Case { queue, twins, name } = self.case;
        let lengths = self.lengths.iter().map(|&len| Operand::from(len));
        let arguments = lengths.chain(operands).map(Argument::from);
        let call = arguments.fold(twins.kernel(name)?, |call, argument: Argument| call.arg(argument));
        let whole_groups: [usize; 3] = std::array::from_fn(|side| self.grid[side].next_multiple_of(self.group[side]));
        // SAFETY: a twin reads and writes the same elements as its kernel in Rust, with the same layouts. `compare` has
        // seen that kernel finish on these arguments without a fault.
        Ok(unsafe { call.group(self.group).launch(queue, whole_groups) }?)
    }

    fn read(&self, output: &dyn Output) -> Result<Vec<u8>> {
        Ok(self.case.queue.read(&*output.bytes()?)?)
    }
}

/// Visits the kernel's `&mut` buffers, which are numbered from 0.
fn for_each_output(kernel: &mut Kernel, mut visit: impl FnMut(usize, &mut dyn Output) -> Result<()>) -> Result<()> {
    kernel(Request::Operands(&mut |operands| {
        let outputs = operands.into_iter().filter_map(|operand| match operand {
            Operand::Input(_) => None,
            Operand::Output(output) => Some(output),
        });
        outputs.enumerate().try_for_each(|(index, output)| visit(index, output))
    }))
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes)
}

fn in_three_dimensions<const D: usize>(sides: [usize; D]) -> [usize; 3] {
    std::array::from_fn(|side| sides.get(side).copied().unwrap_or(1))
}

/// The group that the runtime gives a kernel that names none. It must follow `Shape::default_group`, which is private.
fn default_group(grid: [usize; 3], device: &Device) -> [usize; 3] {
    let usual = match grid {
        [_, 1, 1] => [256, 1, 1],
        [_, _, 1] => [32, 8, 1],
        _ => [32, 4, 2],
    };
    let groups: usize = grid.iter().zip(usual).map(|(side, group)| side.div_ceil(group)).product();
    let leaves_cores_idle = device.kind() == DeviceKind::Cpu && groups < 4 * device.compute_units();
    if leaves_cores_idle { [8, 1, 1] } else { usual }
}

//! A kernel's launch. `#[cl_kernel]` writes a launch function for each kernel, which calls into this module.

mod ahead;
mod argument;
mod grid;
mod inputs;
pub mod method;
mod races;

use std::ops::Range;
use std::time::Instant;

pub use argument::{Argument, FieldType};
use argument::{Content, bind};
use grid::Sizes;
pub use grid::{Grid, IntoGrid, Shape};
use inputs::LaunchInputs;

use super::dispatch::{Built, Starts, Stream, Variant, count_launch, launches_started};
use super::memory::{BufferUse, Claims, Poison, PoisonEffect, WatchedOutput};
use super::queue::Queue;
use crate::compiler::emit::{self, Program};
use crate::compiler::ir::{KernelParameter, Type};
use crate::compiler::local_slices::LocalSlices;
use crate::compiler::opt;
use crate::driver::DeviceKind;
use crate::error::{Error, Result, check_lengths};
use crate::host::HostLaunch;
use crate::sync::lock;

/// The size of the arguments that the runtime adds to a kernel's own: the grid, the report and the alarm.
const HIDDEN_ARGUMENT_BYTES: usize = 48;
/// The most private memory for one work-item, except on a CPU device. It leaves room for copies on a host thread's stack of 2 MiB.
const PRIVATE_BYTES: usize = 256 << 10;
/// The most private memory for a group on a CPU device, where it lies on a thread's stack of usually 8 MiB.
const CPU_GROUP_PRIVATE_BYTES: usize = 6 << 20;

/// The program of a `link_late` kernel.
pub fn linked_late<K: emit::Kernel>() -> Result<&'static Program> {
    Program::linked_late::<K>().map_err(|reason| Error::invalid_argument(K::NAME, reason))
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    queue: &'a Queue,
    program: &'static Program,
    local_slices: LocalSlices,
}

/// Holds the buffers of a launch on the host while it runs.
pub struct HostClaims<'a> {
    launch: Launch<'a>,
    effect: PoisonEffect,
    started: Option<Instant>,
    _claims: Claims,
    _span: tracing::span::EnteredSpan,
}

impl<'a> Launch<'a> {
    pub fn new(queue: &'a Queue, program: &'static Program) -> Self {
        Self { queue, program, local_slices: LocalSlices::default() }
    }

    /// Takes the element and the length of each of the kernel's slices of local memory.
    pub fn with_local_slices(self, wanted: &[(&Type, usize)]) -> Self {
        let local_slices = LocalSlices::new(wanted, self.program.local_bytes, self.queue.device().local_memory);
        Self { local_slices, ..self }
    }

    pub fn require(&self, holds: bool, condition: &'static str, lengths: &[(&'static str, usize)]) -> Result<()> {
        let refusal = || Error::Requirement { kernel: self.program.name, condition, lengths: lengths.to_vec() };
        if holds { Ok(()) } else { Err(refusal()) }
    }

    /// The grid of a kernel with element parameters, from their names and lengths.
    pub fn common_len(&self, buffers: &[(&str, usize)]) -> Result<Grid> {
        buffers.iter().try_for_each(|&other| check_lengths(self.program.name, other, buffers[0]))?;
        Ok(buffers[0].1.into())
    }

    /// Checks the launch, and enqueues it on a device. Returns what is left for the host to do.
    pub fn start(self, shape: Shape, arguments: &[Argument]) -> Result<Option<(HostLaunch, HostClaims<'a>)>> {
        let Self { queue, program, local_slices } = self;
        let device = queue.device();
        let span = tracing::trace_span!("launch", kernel = program.name).entered();
        let arguments = &*Argument::with_buffers_of_readers(arguments);
        let uses = Vec::from_iter(arguments.iter().filter_map(Argument::used));
        let claims = queue.claim_for_launch(program.name, &uses)?;
        let sizes = shape.on(device).map_err(|reason| match shape.exceeds(device) {
            true => Error::does_not_fit(program.name, reason),
            false => self.refusal(reason),
        })?;
        self.check_elements(arguments, sizes.grid[0])?;
        self.check_fits("local memory", program.local_bytes.saturating_add(local_slices.bytes), device.local_memory)?;
        let sizes = self.within_private_memory(sizes, program.private_bytes)?;
        let argument_bytes = arguments.iter().map(Argument::bytes).sum::<usize>() + HIDDEN_ARGUMENT_BYTES;
        self.check_fits("arguments", argument_bytes, device.max_argument_bytes)?;
        let inputs = LaunchInputs { arguments, sizes };
        // The checking host finds every race as it runs.
        if !sizes.grid.contains(&0) && !device.checks_races() {
            races::check(program, &inputs)?;
        }
        let starts = uses.iter().map(|used| Starts::of(used.bytes.start)).max().unwrap_or(Starts::AtZero);
        if queue.runs_nothing() {
            (!sizes.grid.contains(&0)).then(|| self.plan(sizes, arguments, starts));
            return Ok(None);
        }
        // Kept until the launch is issued, which is when they take the old poison off.
        let _overwritten = Vec::from_iter(self.overwritten(&inputs).map(|used| WatchedOutput::new(&used, true)));
        let launches_before = launches_started();
        let started = match queue.stream() {
            _ if sizes.grid.contains(&0) => Ok(None),
            Some(stream) => self.enqueue(stream, sizes, arguments, &uses, starts).map(|()| None),
            None => {
                let effect = PoisonEffect::of(&uses);
                let started = queue.recorder().map(|_| Instant::now());
                let claims = HostClaims { launch: self, effect, started, _claims: claims, _span: span };
                Ok(Some((HostLaunch::new(program, sizes.grid, sizes.group, device.checks_races()), claims)))
            }
        };
        match &started {
            Ok(_) => count_launch(),
            // A launch can take several commands, and an earlier one is already at work.
            Err(error) if launches_started() != launches_before => queue.poison_outputs(&uses, error.into()),
            Err(_) => {}
        }
        started
    }

    /// The buffers of which this launch writes every element and uses no old one. It removes their poison.
    ///
    /// For a slice, finding that out takes a run through the grid, so it is asked only where poison is known to be.
    fn overwritten<'b>(&self, inputs: &LaunchInputs<'b>) -> impl Iterator<Item = BufferUse<'b>> {
        let parameters = self.program.function.template().kernel_parameters().iter().enumerate();
        let parameters = parameters.filter(|(_, kind)| !matches!(kind, KernelParameter::Group));
        parameters.zip(inputs.arguments).enumerate().filter_map(|(position, ((declared, kind), argument))| {
            let KernelParameter::Buffer { mutable: true, one_each, assigned } = *kind else { return None };
            argument.used().filter(|used| match one_each {
                true => assigned,
                false => {
                    // The search counts a device's bytes, which are the host's only for such a type.
                    self.program.function.parameter(declared).buffer_element().shared_align.is_some()
                        && used.allocation.poison.has_any(&used.bytes)
                        && opt::overwrites(self.program, position, used.bytes.len(), inputs)
                }
            })
        })
    }

    /// Checks that element parameters are as long as the grid.
    ///
    /// The grid came from their lengths, but a `group` expression has run since, and could have swapped a buffer.
    fn check_elements(&self, arguments: &[Argument], items: usize) -> Result<()> {
        arguments.iter().try_for_each(|argument| match &argument.content {
            Content::Buffer { used, len, one_each: true } => {
                check_lengths(self.program.name, (used.name, *len), ("grid", items))
            }
            _ => Ok(()),
        })
    }

    /// A CPU's driver keeps all of a group's private memory on one thread's stack, and does not check that it fits.
    fn within_private_memory(&self, mut sizes: Sizes, bytes: usize) -> Result<Sizes> {
        if self.queue.device().kind != DeviceKind::Cpu {
            self.check_fits("private memory", bytes, PRIVATE_BYTES)?;
        } else if let Some(most_items) = CPU_GROUP_PRIVATE_BYTES.checked_div(bytes) {
            sizes = self.with_group_within(sizes, most_items)?;
            self.check_fits(
                "private memory for a group",
                bytes.saturating_mul(sizes.group_size()),
                CPU_GROUP_PRIVATE_BYTES,
            )?;
        }
        Ok(sizes)
    }

    fn with_group_within(&self, sizes: Sizes, limit: usize) -> Result<Sizes> {
        sizes.with_group_within(limit, self.queue.device()).map_err(|reason| self.refusal(reason))
    }

    fn check_fits(&self, what: &str, needed: usize, limit: usize) -> Result<()> {
        if needed <= limit {
            return Ok(());
        }
        let reason = format!("it needs {needed} bytes of {what}, but {} has {limit}", self.queue.device().name);
        Err(Error::does_not_fit(self.program.name, reason))
    }

    /// The build for a launch, and the sizes that it allows. A smaller group is another input, and may need another build.
    fn build(
        &self,
        stream: &Stream,
        mut sizes: Sizes,
        arguments: &[Argument],
        starts: Starts,
    ) -> Result<(Built, Sizes, Variant)> {
        let is_cpu = self.queue.device().kind == DeviceKind::Cpu;
        loop {
            let exact = is_cpu && sizes.is_large_and_can_be_exact();
            let first_axis = if is_cpu { sizes.first_long_axis() } else { 0 };
            let variant = Variant { starts, wide: sizes.is_wide(), exact, first_axis, local_slices: self.local_slices };
            let built = stream.context.build_for(self.program, variant, &LaunchInputs { arguments, sizes })?;
            let allowed = self.with_group_within(sizes, built.max_group_size)?;
            let allowed = self.within_private_memory(allowed, built.build.private_bytes())?;
            if allowed.group == sizes.group {
                return Ok((built, sizes, variant));
            }
            sizes = allowed;
        }
    }

    fn enqueue(
        &self,
        stream: &Stream,
        sizes: Sizes,
        arguments: &[Argument],
        uses: &[BufferUse],
        starts: Starts,
    ) -> Result<()> {
        let (Built { build, kernel, max_group_size: limit }, sizes, variant) =
            self.build(stream, sizes, arguments, starts)?;
        let too_large = || {
            let reason = format!(
                "the group is {:?}, but the driver runs at most {limit} work-items of this kernel together",
                sizes.group
            );
            Error::does_not_fit(self.program.name, reason)
        };
        // NVIDIA runs larger groups than it reports for a kernel, so there the launch is tried.
        if sizes.group_size() > limit && self.queue.device().compute_capability == 0 {
            return Err(too_large());
        }
        self.queue.recorder().into_iter().for_each(|recorder| recorder.record_build(&build));
        let ([width, height, depth], group, padded) = (sizes.grid, sizes.group, sizes.padded());
        let maps = stream.maps_for(self.program)?;
        let (mut grid, rest) = if variant.exact { sizes.cut() } else { (padded, 0..0) };
        let mut given_group = group;
        [&mut grid, &mut given_group].into_iter().for_each(|sides| sides.swap(0, variant.first_axis));
        let submit = |rest: Option<Range<usize>>| {
            stream.submit_launch(uses, &build, |commands, report, record| {
                let (mut kernel, launch) =
                    (lock(&kernel), [width, height, depth, record | usize::from(padded != sizes.grid) << 32]);
                // SAFETY: the macro writes the kernel's parameters and `arguments` from one signature, in one order, and
                // the linker has given each value's C type its layout on the host. The kernel checks its indices against
                // the lengths set here, or its guard has shown that they fit. An element parameter's buffer is as long
                // as the grid. An exact build, which does not test for the grid's end, gets no work-item past it.
                unsafe {
                    let next = bind(&mut kernel, arguments, starts)?;
                    kernel.set_value(next, bytemuck::bytes_of(&launch))?;
                    kernel.set_memory(next + 1, Some(&report.records))?;
                    kernel.set_memory(next + 2, report.alarm.as_ref().map(|alarm| alarm.memory()))?;
                    maps.map_or(Ok(()), |maps| kernel.set_memory(next + 3, Some(maps)))?;
                    match rest.clone() {
                        None => commands.launch(&kernel, self.program.name, grid, Some(given_group)),
                        Some(items) => commands.launch_rest(&kernel, items),
                    }
                }
            })
        };
        // Apart, since a submission is repeated if the device is full.
        let submitted = submit(None).and_then(|()| if rest.is_empty() { Ok(()) } else { submit(Some(rest)) });
        submitted.map_err(|failure| match failure.may_be_group_size() && sizes.group_size() > limit {
            true => too_large(),
            false => failure.into(),
        })
    }

    fn refusal(&self, reason: String) -> Error {
        Error::invalid_argument(self.program.name, reason)
    }
}

impl HostClaims<'_> {
    /// Passes on the launch's outcome, having noted what it did to its buffers.
    pub fn conclude(self, outcome: Result<()>) -> Result<()> {
        if let (Some(recorder), Some(started)) = (self.launch.queue.recorder(), self.started) {
            recorder.record_on_host(self.launch.program.name, started);
        }
        self.effect.apply(outcome.as_ref().err().map(|error| Poison::reported(error.into())));
        outcome
    }
}

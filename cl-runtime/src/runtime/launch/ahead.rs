//! Building kernels before they are needed, several at a time.

use std::mem::MaybeUninit;
use std::num::NonZero;
use std::sync::Mutex;

use super::Launch;
use super::argument::{Argument, Content};
use super::grid::Sizes;
use super::inputs::LaunchInputs;
use crate::compiler::emit::Program;
use crate::compiler::ir::Type;
use crate::compiler::local_slices::LocalSlices;
use crate::compiler::opt::Inputs;
use crate::error::Result;
use crate::runtime::dispatch::Starts;
use crate::runtime::queue::Queue;
use crate::sync::lock;

/// All that a launch's build depends on.
struct Planned {
    program: &'static Program,
    local_slices: LocalSlices,
    sizes: Sizes,
    starts: Starts,
    arguments: Vec<Kept>,
}

enum Kept {
    Value(Vec<MaybeUninit<u8>>, &'static Type, bool),
    Len(usize),
}

thread_local! {
    /// The launches that this thread's [`Queue::build_ahead`] has met so far.
    static PLANNED: std::cell::RefCell<Vec<Planned>> = const { std::cell::RefCell::new(Vec::new()) };
}

impl Launch<'_> {
    pub(super) fn plan(&self, sizes: Sizes, arguments: &[Argument], starts: Starts) {
        let arguments = arguments.iter().map(|argument| match argument.content {
            Content::Value { bytes, ty, is_constant } => Kept::Value(bytes.to_vec(), ty, is_constant),
            Content::Buffer { len, .. } | Content::Len(len) => Kept::Len(len),
        });
        let Self { program, local_slices, .. } = *self;
        PLANNED.with_borrow_mut(|all| {
            all.push(Planned { program, local_slices, sizes, starts, arguments: arguments.collect() })
        });
    }
}

impl Planned {
    fn arguments(&self) -> Vec<Argument<'_>> {
        let contents = self.arguments.iter().map(|kept| match *kept {
            Kept::Value(ref bytes, ty, is_constant) => Content::Value { bytes, ty, is_constant },
            Kept::Len(len) => Content::Len(len),
        });
        contents.map(|content| Argument { content }).collect()
    }

    /// Launches with the same one mostly share a build, so one thread takes them in turn.
    fn family(&self) -> impl Ord + use<> {
        (
            self.program.function.id,
            self.starts,
            LaunchInputs { arguments: &self.arguments(), sizes: self.sizes }.constants(),
        )
    }
}

impl Queue {
    /// Builds the kernels that `work` launches, on all cores, and runs none of them.
    ///
    /// `work` gets a queue on which launches, writes, fills and copies do nothing, and reads are errors. So give it the
    /// calls of one step of your program, with the same sizes. On the host there is nothing to build, and it is not called.
    ///
    /// ```
    /// use cl_runtime::{kernels::{scale_in_place, sort}, prelude::*};
    ///
    /// let q = Queue::auto()?;
    /// let mut x = q.upload(&[3, 1, 2])?;
    /// let step = |q: &Queue, x: &mut Buffer<i32>| scale_in_place.launch(q, 10, x).and_then(|()| sort.launch(q, x));
    /// q.build_ahead(|q| step(q, &mut x))?;
    /// step(&q, &mut x)?;
    /// assert_eq!(q.read(&x)?, [10, 20, 30]);
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// That of `work`, or of a build.
    pub fn build_ahead(&self, work: impl FnOnce(&Queue) -> Result<()>) -> Result<()> {
        let Some(stream) = self.stream() else { return Ok(()) };
        let outcome = work(&self.that_runs_nothing()?);
        let mut planned = PLANNED.take();
        outcome?;
        planned.sort_by_cached_key(Planned::family);
        let families = Mutex::new(planned.chunk_by(|a, b| a.family().cmp(&b.family()).is_eq()));
        let build_all = || {
            // Not in the loop's condition, where the lock would last through the build.
            let next = || lock(&families).next();
            std::iter::from_fn(next).flatten().try_for_each(|own| {
                let launch = Launch { queue: self, program: own.program, local_slices: own.local_slices };
                launch.build(stream, own.sizes, &own.arguments(), own.starts).map(drop)
            })
        };
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(planned.len());
        std::thread::scope(|scope| {
            let others = Vec::from_iter((1..threads).map(|_| scope.spawn(build_all)));
            let own = build_all();
            others.into_iter().map(|other| other.join().expect("a build does not panic")).fold(own, Result::and)
        })
    }
}

//! The user's request to tune, and the reports that answer it.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;
use std::{fmt, io};

use super::store::Key;
use crate::error::Result;

/// What one tuner measured for one size class.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// The tuner's name.
    pub name: String,
    /// Each size, rounded up to a power of two.
    pub class: Vec<usize>,
    /// Each variant's name with its best time, fastest first, and then those that were refused or faulted.
    pub trials: Vec<(String, Result<Duration>)>,
    /// The file that now holds the winner, or why only this process knows it.
    pub file: io::Result<PathBuf>,
}

impl Report {
    /// The fastest variant, if any ran.
    pub fn winner(&self) -> Option<&str> {
        self.trials.first().filter(|(_, time)| time.is_ok()).map(|(name, _)| name.as_str())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{} for sizes up to {:?}", self.name, self.class)?;
        for (variant, time) in &self.trials {
            match time {
                Ok(time) => writeln!(formatter, "  {variant}: {time:.1?}")?,
                Err(error) => writeln!(formatter, "  {variant}: {error}")?,
            }
        }
        match &self.file {
            Ok(path) => write!(formatter, "  stored in {}", path.display()),
            Err(error) => write!(formatter, "  not stored: {error}"),
        }
    }
}

type Answers = Vec<(Key, Report)>;

thread_local! {
    /// `Some` inside [`tune`].
    static ANSWERS: RefCell<Option<Answers>> = const { RefCell::new(None) };
}

/// Runs `work`, and has every tuner that it launches on this thread time its variants, even if it has a default or a
/// stored winner. Each size class is timed once, and each launch still has its usual effect.
///
/// ```
/// use cl_runtime::{prelude::*, tuning, variants};
///
/// #[cl_kernel(group = N)]
/// fn double<const N: usize>(x: &mut u32) {
///     *x *= 2;
/// }
///
/// let q = Queue::host();
/// let mut x = q.upload(&[1, 2, 3])?;
/// let tuner = tuning::Tuner::new("double", variants![double::<8>, double::<64>]).default_to("double::<64>");
/// let reports = tuning::tune(|| tuner.launch(&q, &[x.len()], &mut x, |kernel, q, x| kernel(q, x)))?;
/// assert_eq!((reports[0].trials.len(), q.read(&x)?), (2, vec![2, 4, 6]));
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub fn tune<E>(work: impl FnOnce() -> Result<(), E>) -> Result<Vec<Report>, E> {
    /// Puts back an outer request, also after a panic.
    struct Outer(Option<Answers>);
    impl Drop for Outer {
        fn drop(&mut self) {
            ANSWERS.set(self.0.take());
        }
    }

    let _outer = Outer(ANSWERS.replace(Some(Vec::new())));
    work()?;
    Ok(ANSWERS.take().into_iter().flatten().map(|(_, report)| report).collect())
}

/// Whether [`tune`] is running and has no report for the key yet.
pub(super) fn is_open(key: impl FnOnce() -> Key) -> bool {
    ANSWERS.with_borrow(|answers| {
        answers.as_ref().is_some_and(|answers| {
            let key = key();
            answers.iter().all(|(answered, _)| *answered != key)
        })
    })
}

pub(super) fn answer(key: Key, report: Report) {
    ANSWERS.with_borrow_mut(|answers| answers.as_mut().map(|answers| answers.push((key, report))));
}

/// Whether `CL_TUNE` asks to ignore defaults.
pub(super) fn overrides_defaults() -> bool {
    static ASKED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("CL_TUNE").is_some_and(|value| value == "1"));
    *ASKED
}

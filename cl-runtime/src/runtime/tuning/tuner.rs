//! Launching the best of several variants.

use std::any::type_name;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fmt, io};

use super::store::{self, Key};
use super::{Outputs, Report, request, trials};
use crate::error::{Error, Result};
use crate::runtime::dispatch::launches_started;
use crate::runtime::memory::Buffer;
use crate::runtime::queue::Queue;

/// Launches the fastest of several variants that all compute the same.
///
/// A variant is usually a kernel with its const generics filled in, but can be any value that tells a closure what to
/// launch. A tuner holds no state, so making one for each launch costs nothing.
pub struct Tuner<'a, V> {
    name: &'a str,
    variants: &'a [(&'a str, V)],
    default: Option<&'a str>,
}

impl<'a, V> Tuner<'a, V> {
    /// `name` tells it from other tuners, in all programs that share the cache. [`variants!`](crate::variants) names
    /// the variants for you.
    pub const fn new(name: &'a str, variants: &'a [(&'a str, V)]) -> Self {
        Self { name, variants, default: None }
    }

    /// Names the variant to launch where no winner is stored. The tuner then times nothing unless [`tune`](super::tune)
    /// or `CL_TUNE=1` asks it to.
    #[must_use]
    pub const fn default_to(self, variant: &'a str) -> Self {
        Self { default: Some(variant), ..self }
    }

    /// Calls `run` with the winner for this device and class of `sizes`, and first finds it if there is no default.
    ///
    /// `run` must launch on the queue that it is given. Trials get copies of `outputs`, which therefore change as by one
    /// launch. A variant that is refused or faults in its trials loses. If the winner is refused before it has started
    /// a kernel, as when its `requires` fails for these exact sizes, the next best runs.
    ///
    /// # Errors
    /// That of the first variant if none runs. [`Error::InvalidArgument`] if there is no variant, two have one name, or
    /// the default is none of them.
    pub fn launch<O: Outputs>(
        &self,
        queue: &Queue,
        sizes: &[usize],
        mut outputs: O,
        run: impl Fn(&V, &Queue, O::Lent<'_>) -> Result<()>,
    ) -> Result<()> {
        let default = self.check()?;
        let key = || Key::new(self.name, queue.device(), self.signature::<O>(), &class(sizes));
        let stored = || store::find(self.name, key, |names| names.iter().map(|name| self.position(name)).collect());
        let measure = || Ok(self.record(key(), sizes, trials::time(queue, self.variants, &outputs, &run)?));

        let ranking: Vec<usize> = if queue.runs_nothing() {
            stored().unwrap_or_default()
        } else if request::is_open(key) {
            measure()?
        } else if let Some(ranking) = stored() {
            ranking
        } else if default.is_some() && !request::overrides_defaults() {
            Vec::new()
        } else {
            store::refresh();
            match stored().map_or_else(measure, Ok) {
                // With no room for the copies, there may still be enough for the launch.
                Err(Error::Allocation { .. }) => Vec::new(),
                found => found?,
            }
        };

        let mut refusal = None;
        for index in ranking.into_iter().chain(default).chain(0..self.variants.len()) {
            let before = launches_started();
            match run(&self.variants[index].1, queue, outputs.lend()) {
                Err(error) if launches_started() == before && !matches!(error, Error::Fault(_)) => {
                    refusal.get_or_insert(error);
                }
                result => return result,
            }
        }
        Err(refusal.unwrap_or_else(|| self.mistake("no variants".into())))
    }

    /// Returns the default's index.
    fn check(&self) -> Result<Option<usize>> {
        let index = |wanted: &str| self.variants.iter().position(|&(name, _)| name == wanted);
        if let Some((_, (name, _))) = self.variants.iter().enumerate().find(|(at, (name, _))| index(name) != Some(*at))
        {
            return Err(self.mistake(format!("two variants named `{name}`")));
        }
        let unknown = |name| self.mistake(format!("no variant `{name}` to default to, only {:?}", self.names()));
        self.default.map(|name| index(name).ok_or_else(|| unknown(name))).transpose()
    }

    fn mistake(&self, what: String) -> Error {
        Error::invalid_argument("Tuner::launch", format!("tuner `{}` has {what}", self.name))
    }

    fn names(&self) -> Vec<&'a str> {
        self.variants.iter().map(|&(name, _)| name).collect()
    }

    fn position(&self, stored_name: &str) -> Option<usize> {
        self.variants.iter().position(|(name, _)| store::field(name) == stored_name)
    }

    /// Changes with what would make an old winner doubtful: other variants, other types, or overflow checks.
    fn signature<O>(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.names(), stored_type_name::<V>(), stored_type_name::<O>(), cfg!(debug_assertions)).hash(&mut hasher);
        hasher.finish()
    }

    /// Stores and reports the times. Returns the variants that ran, fastest first.
    fn record(&self, key: Key, sizes: &[usize], times: Vec<Result<std::time::Duration>>) -> Vec<usize> {
        let mut trials: Vec<_> = times.into_iter().enumerate().collect();
        trials.sort_by_key(|(_, time)| (time.is_err(), time.as_ref().ok().copied()));
        let ranking: Vec<_> = trials.iter().filter(|(_, time)| time.is_ok()).map(|&(index, _)| index).collect();
        let file = if ranking.is_empty() {
            Err(io::Error::other("no variant ran"))
        } else {
            store::save(&key, ranking.iter().map(|&index| store::field(self.variants[index].0).into()).collect())
        };
        let trials = trials.into_iter().map(|(index, time)| (self.variants[index].0.to_owned(), time)).collect();
        request::answer(key, Report { name: self.name.to_owned(), class: class(sizes), trials, file });
        ranking
    }
}

/// A type's name as it enters a signature. Stored winners depend on it, so this crate's types have fixed names there,
/// whichever module defines them.
fn stored_type_name<T>() -> String {
    let buffer = type_name::<Buffer<u8>>().trim_end_matches("<u8>");
    type_name::<T>()
        .replace(buffer, "cl_runtime::memory::buffer::Buffer")
        .replace(type_name::<Queue>(), "cl_runtime::dispatch::queue::Queue")
}

fn class(sizes: &[usize]) -> Vec<usize> {
    let round = |&size: &usize| if size == 0 { 0 } else { size.checked_next_power_of_two().unwrap_or(usize::MAX) };
    sizes.iter().map(round).collect()
}

impl<V> Clone for Tuner<'_, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Tuner<'_, V> {}

impl<V> fmt::Debug for Tuner<'_, V> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Tuner `{}` of {:?}", self.name, self.names())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_in_stored_signatures_stay_the_same() {
        assert_eq!(
            stored_type_name::<fn(Queue, Buffer<f32>) -> Result<()>>(),
            "fn(cl_runtime::dispatch::queue::Queue, cl_runtime::memory::buffer::Buffer<f32>) \
             -> core::result::Result<(), cl_runtime::error::Error>"
        );
    }
}

//! Choosing among kernels that need groups of different sizes.

use super::Queue;
use crate::error::{Error, Result};
use crate::runtime::dispatch::launches_started;

impl Queue {
    /// Runs `work` with the most work-items that it should put in a group: first the device's limit, and then half as
    /// many each time that its first kernel does not fit the device.
    ///
    /// A driver may allow one kernel smaller groups than the device's limit, and that is known only once it is built.
    /// The last try is with 1.
    ///
    /// ```
    /// use cl_runtime::prelude::*;
    ///
    /// #[cl_kernel(grid = out.len(), group = size)]
    /// fn sizes(g: Group, out: &mut [usize], size: usize) {
    ///     out[global_id(0)] = g.size(0);
    /// }
    ///
    /// let q = Queue::auto()?;
    /// let mut out = q.zeros(512)?;
    /// q.with_fitting_group(|most| sizes.launch(&q, &mut out, 1 << most.min(512).ilog2()))?;
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    pub fn with_fitting_group<R>(&self, mut work: impl FnMut(usize) -> Result<R>) -> Result<R> {
        let (mut most, launches_before) = (self.device().max_group_size(), launches_started());
        loop {
            match work(most) {
                Err(Error::InvalidArgument { does_not_fit: true, .. })
                    if most > 1 && launches_started() == launches_before =>
                {
                    most = most.next_power_of_two() / 2
                }
                outcome => return outcome,
            }
        }
    }
}

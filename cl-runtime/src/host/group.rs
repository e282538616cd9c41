//! Kernels with barriers. Each work-item of a group is a future, and all are polled in turn from one barrier to the next.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::marker::PhantomData;
use std::panic::Location;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::{HostLaunch, Loan, for_each_index, panic};
use crate::link::support::DIVERGED;
use crate::{Element, Group, Result};

thread_local! {
    /// The barrier that the work-item last polled has stopped at.
    static WAITING_AT: Cell<Option<&'static Location<'static>>> = const { Cell::new(None) };
    /// The local memory that the group is allocating in this round.
    static ALLOCATION: RefCell<Option<Rc<dyn Any>>> = const { RefCell::new(None) };
}

impl HostLaunch {
    pub fn in_groups<F: Future<Output = ()>>(self, mut start: impl FnMut(Group) -> F) -> Result<()> {
        let counts = std::array::from_fn(|dimension| self.grid[dimension].div_ceil(self.group[dimension]));
        let mut context = Context::from_waker(Waker::noop());
        self.run(|| {
            for_each_index(counts, |group| {
                let mut items = Vec::new();
                for_each_index(self.group, |local| {
                    let global =
                        std::array::from_fn(|dimension| group[dimension] * self.group[dimension] + local[dimension]);
                    items.push((global, Box::pin(start(Group(PhantomData)))));
                });
                loop {
                    ALLOCATION.take();
                    let mut stops = items.iter_mut().map(|(global, item)| {
                        self.enter(*global);
                        item.as_mut().poll(&mut context).is_pending().then(|| WAITING_AT.get()).flatten()
                    });
                    let first = stops.next().flatten();
                    if let Some(barrier) = stops.find(|stop| *stop != first).and_then(|other| first.or(other)) {
                        panic::fault(barrier, DIVERGED);
                    }
                    if first.is_none() {
                        break;
                    }
                }
            });
        })
    }
}

#[track_caller]
pub fn barrier() -> impl Future<Output = ()> {
    rendezvous(Location::caller())
}

/// Waits for the whole group. Unlike a barrier, it promises nothing about memory.
pub fn rendezvous(location: &'static Location<'static>) -> impl Future<Output = ()> {
    let mut location = Some(location);
    poll_fn(move |_| {
        WAITING_AT.set(location);
        if location.take().is_some() { Poll::Pending } else { Poll::Ready(()) }
    })
}

#[track_caller]
pub fn allocate_local<T: Element>() -> impl Future<Output = Loan<Box<T>>> {
    let (location, together) = (Location::caller(), barrier());
    let shared = ALLOCATION
        .with_borrow_mut(|first| first.get_or_insert_with(|| Rc::new(Loan::new(bytemuck::zeroed_box::<T>()))).clone());
    let loan = shared.downcast_ref::<Loan<Box<T>>>().unwrap_or_else(|| panic::fault(location, DIVERGED)).another();
    async move {
        together.await;
        loan
    }
}

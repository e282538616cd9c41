//! Kernels with barriers. Each work-item of a group is a future, and all are polled in turn from one barrier to the next.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::races::{self, Region};
use super::{HostLaunch, Loan, for_each_index, panic};
use crate::compiler::emit::support::DIVERGED;
use crate::compiler::ir::in_local_memory;
use crate::{Element, Group, Result};

thread_local! {
    /// The barrier that the work-item last polled has stopped at.
    static WAITING_AT: Cell<Option<&'static Location<'static>>> = const { Cell::new(None) };
    /// Whether the group is meeting at a real barrier in this round.
    static ORDERS_MEMORY: Cell<bool> = const { Cell::new(false) };
    /// The local memory that the group is allocating in this round.
    static ALLOCATION: RefCell<Option<Rc<dyn Any>>> = const { RefCell::new(None) };
}

impl HostLaunch {
    pub fn in_groups<F: Future<Output = ()>>(self, mut start: impl FnMut(Group) -> F) -> Result<()> {
        let counts = std::array::from_fn(|dimension| self.grid[dimension].div_ceil(self.group[dimension]));
        let mut context = Context::from_waker(Waker::noop());
        self.run(|launch| {
            for_each_index(counts, |group| {
                let mut items = Vec::new();
                races::enter_group();
                for_each_index(launch.group, |local| {
                    let global =
                        std::array::from_fn(|dimension| group[dimension] * launch.group[dimension] + local[dimension]);
                    items.push((global, Box::pin(start(Group(PhantomData)))));
                });
                loop {
                    ALLOCATION.take();
                    ORDERS_MEMORY.set(false);
                    let mut stops = items.iter_mut().enumerate().map(|(rank, (global, item))| {
                        races::enter_item(rank);
                        launch.enter(*global);
                        item.as_mut().poll(&mut context).is_pending().then(|| WAITING_AT.get()).flatten()
                    });
                    let first = stops.next().flatten();
                    if let Some(barrier) = stops.find(|stop| *stop != first).and_then(|other| first.or(other)) {
                        panic::fault(barrier, DIVERGED);
                    }
                    if first.is_none() {
                        break;
                    }
                    if ORDERS_MEMORY.get() {
                        races::pass_barrier();
                    }
                }
            });
        })
    }
}

#[track_caller]
pub fn barrier() -> impl Future<Output = ()> {
    ORDERS_MEMORY.set(true);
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
pub fn allocate_local<T: Element>(name: &'static str) -> impl Future<Output = Loan<LocalMemory<T>>> {
    allocate(move || {
        let memory: Box<[T; 1]> = zeroed_slice(1).try_into().ok().expect("it has one element");
        races::watch(|| Region::local(name, &memory[0]));
        // SAFETY: an array of one element has the layout of that element.
        unsafe { Box::from_raw(Box::into_raw(memory).cast()) }
    })
}

#[track_caller]
pub fn allocate_local_slice<T: Element>(
    name: &'static str,
    len: usize,
) -> impl Future<Output = Loan<LocalMemory<[T]>>> {
    allocate(move || {
        let memory = zeroed_slice(len);
        races::watch(|| Region::buffer(name, &memory));
        memory
    })
}

/// Not by way of the stack, which a large array would overflow.
fn zeroed_slice<T: Element>(len: usize) -> Box<[T]> {
    const { in_local_memory(T::TYPE) };
    // SAFETY: by that check, the type has the device's layout, in which zeros are a value.
    unsafe { Box::new_zeroed_slice(len).assume_init() }
}

/// The first work-item to come makes the memory.
#[track_caller]
fn allocate<T: ?Sized + 'static>(make: impl FnOnce() -> Box<T>) -> impl Future<Output = Loan<LocalMemory<T>>> {
    let (location, together) = (Location::caller(), barrier());
    let shared = ALLOCATION
        .with_borrow_mut(|first| first.get_or_insert_with(|| Rc::new(Loan::new(LocalMemory(make())))).clone());
    let loan =
        shared.downcast_ref::<Loan<LocalMemory<T>>>().unwrap_or_else(|| panic::fault(location, DIVERGED)).another();
    async move {
        together.await;
        loan
    }
}

pub struct LocalMemory<T: ?Sized>(Box<T>);

impl<T: ?Sized> Drop for LocalMemory<T> {
    fn drop(&mut self) {
        races::unwatch(std::ptr::from_ref(&*self.0).addr());
    }
}

impl<T: ?Sized> Deref for LocalMemory<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> DerefMut for LocalMemory<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

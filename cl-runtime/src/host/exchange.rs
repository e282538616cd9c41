//! Values that the work-items of a group show each other.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::panic::Location;
use std::rc::Rc;

use super::group::rendezvous;
use super::panic::fault;
use crate::Group;
use crate::compiler::emit::support::DIVERGED;

thread_local! {
    /// The latest exchange's `Slots`.
    static LATEST: RefCell<Option<Rc<dyn Any>>> = const { RefCell::new(None) };
}

type Slots<T> = Vec<OnceCell<T>>;

/// A value from each work-item.
pub struct Board<T> {
    slots: Rc<Slots<T>>,
    site: &'static Location<'static>,
}

impl<T: Copy> Board<T> {
    pub fn of(&self, rank: usize) -> T {
        *self.slots[rank].get().unwrap_or_else(|| fault(self.site, DIVERGED))
    }
}

pub async fn exchange<T: 'static>(group: Group, site: &'static Location<'static>, value: T) -> Board<T> {
    let (rank, items) = (group.rank(), group.items());
    // A work-item that is on the latest board already is the first to reach the next exchange.
    let latest = LATEST.take().and_then(|latest| latest.downcast::<Slots<T>>().ok());
    let slots = latest
        .filter(|slots| slots.len() == items && slots[rank].get().is_none())
        .unwrap_or_else(|| Rc::new((0..items).map(|_| OnceCell::new()).collect()));
    slots[rank].get_or_init(|| value);
    LATEST.set(Some(slots.clone()));
    rendezvous(site).await;
    Board { slots, site }
}

//! A point in a queue that can be waited for or awaited.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::Queue;
use crate::driver::Outcome;
use crate::error::Result;
use crate::runtime::dispatch::Fence;
use crate::sync::lock;

/// The end of the commands that a queue had when [`Queue::event`] was called.
///
/// It is a future, for any executor, with the result of [`Self::wait`]. Dropping it cancels nothing.
#[derive(Clone)]
pub struct Event {
    queue: Queue,
    /// `None` on the host, where commands run at once.
    fence: Option<Fence>,
    watch: Arc<Mutex<Watch>>,
}

/// A thread waits on a future's behalf, since PoCL calls no callback for an event that fails.
#[derive(Default)]
struct Watch {
    wakers: Vec<Waker>,
    outcome: Option<Outcome>,
}

impl Queue {
    /// The end of all commands so far. It also has the device start on them.
    pub fn event(&self) -> Result<Event> {
        let fence = self.stream().map(|stream| stream.mark()).transpose()?;
        Ok(Event { queue: self.clone(), fence, watch: Arc::default() })
    }

    /// Holds this queue's later commands back until the event. Commands that share a buffer are ordered without it.
    ///
    /// For an event of another device, the call itself waits, as [`Event::wait`] does.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        match (self.stream(), &event.fence) {
            (Some(stream), Some(fence)) if self.heap().shares_memory_with(event.queue.heap()) => {
                Ok(stream.submit(&[], |commands| commands.wait_for(&fence.marker))?)
            }
            _ => event.wait(),
        }
    }
}

impl Event {
    /// Whether [`Self::wait`] would return at once.
    pub fn is_complete(&self) -> bool {
        self.fence.as_ref().is_none_or(|fence| !fence.marker.is_pending())
    }

    /// Waits for those commands, but not for later ones.
    ///
    /// # Errors
    /// As [`Queue::finish`].
    pub fn wait(&self) -> Result<()> {
        self.queue.conclude(self.block())
    }

    fn block(&self) -> Outcome {
        self.queue.stream().zip(self.fence.as_ref()).map_or(Ok(()), |(stream, fence)| stream.context.wait(fence))
    }

    fn watch(self) {
        let outcome = self.block();
        let wakers =
            std::mem::replace(&mut *lock(&self.watch), Watch { wakers: Vec::new(), outcome: Some(outcome) }).wakers;
        // Dropping a queue's last clone waits for the device. That must not fall to this detached thread, so its clone
        // goes before the woken task can drop the others.
        drop(self);
        wakers.into_iter().for_each(Waker::wake);
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        let waker = context.waker().clone();
        let mut watch = lock(&self.watch);
        if let Some(outcome) = watch.outcome {
            return Poll::Ready(self.queue.conclude(outcome));
        }
        let watched = || {
            let event = self.clone();
            std::thread::Builder::new().name("cl-event".to_owned()).spawn(move || event.watch()).is_ok()
        };
        if watch.wakers.is_empty() && (self.is_complete() || !watched()) {
            return Poll::Ready(self.wait());
        }
        if !watch.wakers.iter().any(|known| known.will_wake(&waker)) {
            watch.wakers.push(waker);
        }
        Poll::Pending
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Event of a {:?}", self.queue)
    }
}

//! What a timed command is shown as: its own name, unless the calling thread has given it another, and a label.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Title {
    pub label: Option<Arc<str>>,
    pub name: Arc<str>,
}

#[derive(Clone, Default)]
struct Given {
    label: Option<Arc<str>>,
    name: Option<Arc<str>>,
}

thread_local! {
    static GIVEN: RefCell<Given> = RefCell::default();
}

impl Title {
    /// Of a command that this thread issues now.
    pub fn of(own_name: &str) -> Self {
        let Given { label, name } = GIVEN.with_borrow(Given::clone);
        Self { label, name: name.unwrap_or_else(|| own_name.into()) }
    }
}

/// Gives this thread's commands a name or a label in [profiles](crate::Queue::profile), until it is dropped.
#[must_use = "it lasts until it is dropped"]
pub struct ProfileScope {
    /// `None` if it has changed nothing.
    outer: Option<Given>,
    of_one_thread: PhantomData<*const ()>,
}

impl ProfileScope {
    /// A name is kept if there is one already. A label goes after the one that is there.
    pub(crate) fn new(name: Option<&str>, label: Option<&str>) -> Self {
        let outer = name.or(label).map(|_| GIVEN.with_borrow(Given::clone)).inspect(|outer| {
            let joined =
                label.map(|label| outer.label.as_ref().map_or(label.into(), |outer| format!("{outer}/{label}").into()));
            GIVEN
                .set(Given { name: outer.name.clone().or(name.map(Arc::from)), label: joined.or(outer.label.clone()) });
        });
        Self { outer, of_one_thread: PhantomData }
    }
}

impl Drop for ProfileScope {
    fn drop(&mut self) {
        self.outer.take().into_iter().for_each(|outer| GIVEN.set(outer));
    }
}

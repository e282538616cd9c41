//! Memory that a group shares. There is one real `&mut` to it, which the running work-item holds between barriers.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::DerefMut;
use std::rc::Rc;

/// A reference that may have to be given up at a barrier.
pub trait Access<T: ?Sized> {
    fn get(&mut self) -> &T;
    fn release(&mut self) {}
}

pub trait AccessMut<T: ?Sized>: Access<T> {
    fn get_mut(&mut self) -> &mut T;
}

/// One work-item's claim on the memory behind the pointer `P`.
pub struct Loan<P> {
    home: Rc<Cell<Option<P>>>,
    held: Option<P>,
}

impl<P> Loan<P> {
    pub fn new(memory: P) -> Self {
        Self { home: Rc::new(Cell::new(Some(memory))), held: None }
    }

    pub fn another(&self) -> Self {
        Self { home: self.home.clone(), held: None }
    }

    fn give_back(&mut self) {
        if self.held.is_some() {
            self.home.set(self.held.take());
        }
    }
}

impl<P> Drop for Loan<P> {
    fn drop(&mut self) {
        self.give_back();
    }
}

impl<P: DerefMut> Access<P::Target> for Loan<P> {
    fn get(&mut self) -> &P::Target {
        self.get_mut()
    }

    fn release(&mut self) {
        self.give_back();
    }
}

impl<P: DerefMut> AccessMut<P::Target> for Loan<P> {
    fn get_mut(&mut self) -> &mut P::Target {
        self.held.get_or_insert_with(|| self.home.take().expect("every loan is released at a barrier"))
    }
}

/// A loan of a `T`, passed on to a helper.
pub struct SubLoan<'a, A, T: ?Sized>(&'a mut A, PhantomData<T>);

impl<'a, A: Access<T>, T: ?Sized> SubLoan<'a, A, T> {
    pub fn new(loan: &'a mut A) -> Self {
        Self(loan, PhantomData)
    }
}

/// A reference to an array also serves as one to a slice.
macro_rules! accesses {
    ($([$($generics:tt)*] $held:ty => $target:ty;)*) => {$(
        impl<$($generics)*> Access<$target> for &$held {
            fn get(&mut self) -> &$target {
                *self
            }
        }

        impl<$($generics)*> Access<$target> for &mut $held {
            fn get(&mut self) -> &$target {
                *self
            }
        }

        impl<$($generics)*> AccessMut<$target> for &mut $held {
            fn get_mut(&mut self) -> &mut $target {
                *self
            }
        }

        impl<A: Access<$held>, $($generics)*> Access<$target> for SubLoan<'_, A, $held> {
            fn get(&mut self) -> &$target {
                self.0.get()
            }

            fn release(&mut self) {
                self.0.release();
            }
        }

        impl<A: AccessMut<$held>, $($generics)*> AccessMut<$target> for SubLoan<'_, A, $held> {
            fn get_mut(&mut self) -> &mut $target {
                self.0.get_mut()
            }
        }
    )*};
}

accesses! {
    [T: ?Sized] T => T;
    [T: 'static, const N: usize] [T; N] => [T];
}

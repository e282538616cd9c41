//! `kernel.launch(&queue, ..)`. A kernel is a function, so this is one trait for each number of arguments.

use crate::error::Result;
use crate::runtime::queue::Queue;

macro_rules! launch_methods {
    ([$($done:ident $argument:ident)*] $name:ident $($next:ident $next_argument:ident $($rest:tt)*)?) => {
        #[doc(hidden)]
        pub trait $name<$($done),*>: Sized + FnOnce(&Queue, $($done),*) -> Result<()> {
            /// Starts the kernel on `queue`, with its arguments in the order declared.
            #[allow(clippy::too_many_arguments)]
            fn launch(self, queue: &Queue, $($argument: $done),*) -> Result<()> {
                self(queue, $($argument),*)
            }
        }

        impl<Kernel: FnOnce(&Queue, $($done),*) -> Result<()>, $($done),*> $name<$($done),*> for Kernel {}

        launch_methods!(@next [$($done $argument)*] $($next $next_argument $($rest)*)?);
    };
    (@next [$($done:tt)*] $next:ident $argument:ident $($rest:tt)*) => {
        launch_methods!([$($done)* $next $argument] $($rest)*);
    };
    (@next [$($done:tt)*]) => {};
}

launch_methods!([] Launch0 A a Launch1 B b Launch2 C c Launch3 D d Launch4 E e Launch5 F f Launch6 G g Launch7 H h Launch8
    I i Launch9 J j Launch10 K k Launch11 L l Launch12 M m Launch13 N n Launch14 O o Launch15 P p Launch16
    Q q Launch17 R r Launch18 S s Launch19 T t Launch20 U u Launch21 V v Launch22 W w Launch23 X x Launch24);

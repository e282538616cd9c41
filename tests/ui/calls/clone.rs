use cl_runtime::prelude::*;

#[derive(ClType)]
struct Counter(u32);

mod elsewhere {
    impl Clone for super::Counter {
        fn clone(&self) -> Self { Self(0) }
    }
}

macro_rules! ticket {
    ($name:ident) => {
        #[derive(Copy, ClType)]
        struct $name(u32);

        impl Clone for $name {
            fn clone(&self) -> Self { Self(self.0 + 1) }
        }
    };
}
ticket!(Ticket);

#[derive(Clone, ClType)]
struct Holder(Counter);

#[cl_fn]
fn of_a_field(holder: &Holder) -> Holder {
    holder.clone()
}

#[cl_fn]
fn of_a_capture(ticket: Ticket) -> u32 {
    (0..2).map(move |n| n + ticket.0).clone().sum()
}

fn main() {}

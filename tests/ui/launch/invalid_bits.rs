use cl_runtime::prelude::*;

#[derive(Clone, Copy, ClType)]
#[repr(u8)]
enum Colour { Red, Green }

#[cl_kernel]
fn paint(colour: &mut Colour) {
    *colour = Colour::Green;
}

fn main() {
    let q = Queue::host();
    let _ = q.zeros::<bool>(1);
    let _ = q.upload(&[Colour::Red]);
    let _ = q.zeros::<u8>(1).unwrap().cast::<bool>();
}

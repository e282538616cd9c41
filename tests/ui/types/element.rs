use cl_runtime::prelude::*;

fn main() {
    let _ = Queue::host().upload(&["text"]);
}

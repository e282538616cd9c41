use cl_runtime::prelude::*;

#[cl_kernel]
fn count(out: &mut [usize]) {
    out[global_id(0)] += 1;
}

fn main() -> cl_runtime::Result<()> {
    let q = Queue::host();
    count.launch(&q, &mut q.zeros::<usize>(4)?)
}

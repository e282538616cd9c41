use cl_runtime::prelude::*;

#[cl_kernel]
fn copy(to: &mut u32, from: &u32) {
    *to = *from;
}

fn main() -> cl_runtime::Result<()> {
    let q = Queue::host();
    let mut x = q.zeros(4)?;
    let (mut to, from) = (x.view_mut(..2)?, x.view(1..3)?);
    copy.launch(&q, &mut to, &from)?;
    let mut shared = x.view(..2)?;
    copy.launch(&q, &mut shared, &*x.view(..2)?)
}

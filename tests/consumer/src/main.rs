//! A user's whole program. `tests/release` builds it outside the checkout, where the runtime is called `gpu`.

#![forbid(unsafe_code)]
#![deny(warnings)]

use consumer::{saxpy, Point};
use gpu::kernels::{gemm, map};
use gpu::prelude::*;

fn main() -> gpu::Result<()> {
    #[cl_kernel(grid = 4, group = 4)]
    fn reverse(g: Group, points: &mut [[f32; 2]]) {
        let held = g.local::<[[f32; 2]; 4]>();
        held[g.local_id(0)] = points[global_id(0)];
        g.barrier();
        let [x, y] = held[3 - g.local_id(0)];
        points[global_id(0)] = [Point { x, y }.length(), 0.0];
    }

    let device = Queue::auto()?;
    assert!(!device.is_host(), "this needs an OpenCL device");
    for q in [device, Queue::host()] {
        let (x, mut y, mut z) = (q.upload(&[1.0, 2.0])?, q.zeros(2)?, q.zeros(2)?);
        saxpy.launch(&q, 2.0, &x, &mut y)?;
        let shift = 1.0;
        map.launch(&q, &y, &mut z, cl_closure!(|y| y + shift))?;
        let mut product = q.zeros(1)?;
        gemm.launch(&q, &x, &z, &mut product, 1, 1, 2, 1.0, 0.0)?;
        assert_eq!(q.read(&product)?, [13.0]);

        let mut points = q.upload(&[[3.0, 4.0], [0.0; 2], [0.0; 2], [0.0; 2]])?;
        reverse.launch(&q, &mut points)?;
        assert_eq!(q.read(&points)?[3], [5.0, 0.0]);
        // This stops compiling if a dependency of the runtime lets numbers be compared with its own types.
        assert_eq!(q.read(&q.zeros::<u32>(0)?)?, []);
    }
    Ok(())
}

//! Structs of slices as arguments, and closures that read buffers.

use cl_runtime::Error;
use cl_runtime::prelude::*;
use other_crate::{Weighted, WeightedBuffers};

use crate::common::queues;

#[derive(ClType, ClBuffers)]
struct Ring<'a> {
    cells: &'a mut [u32],
    shifts: &'a [u8],
    fill: u32,
}

#[cl_fn]
impl Ring<'_> {
    fn source(&self, at: usize) -> u32 {
        self.cells.get(at + usize::from(self.shifts[at])).copied().unwrap_or(self.fill)
    }
}

#[cl_kernel(grid = ring.cells.len(), group = 4, requires = added.values.len() == 4)]
fn shift(g: Group, ring: Ring<'_>, added: Weighted<'_, u32>) {
    let at = global_id(0);
    let value = ring.source(at);
    g.barrier();
    ring.cells[at] = value + added.weight * added.values[at];
}

#[cl_kernel]
fn weigh<T: Num>(out: &mut T, Weighted { values, weight }: Weighted<'_, T>) {
    *out = weight * values[global_id(0)];
}

#[test]
fn a_struct_of_slices_is_one_argument() {
    for q in queues() {
        let (mut cells, shifts) = (q.upload(&[1, 2, 3, 4]).unwrap(), q.upload(&[1, 2, 0, 1]).unwrap());
        let values = q.upload(&[0, 0, 1, 2]).unwrap();
        let ring = RingBuffers { cells: &mut cells, shifts: &shifts, fill: 9 };
        shift.launch(&q, ring, WeightedBuffers { values: &values, weight: 100 }).unwrap();
        assert_eq!(q.read(&cells).unwrap(), [2, 4, 103, 209]);

        weigh.launch(&q, &mut cells, WeightedBuffers { values: &values, weight: 3 }).unwrap();
        assert_eq!(q.read(&cells).unwrap(), [0, 0, 3, 6]);
    }
}

#[cl_kernel]
fn tabulate(out: &mut f32, first: impl Fn(usize) -> f32, second: impl Fn(f32) -> f32) {
    *out = second(first(global_id(0)));
}

#[test]
fn a_closure_reads_buffers() {
    for q in queues() {
        let (order, values) = (q.upload(&[9u8, 2, 0, 1]).unwrap(), q.upload(&[1.0, 2.0, 4.0]).unwrap());
        let (weights, mut out) = (q.upload(&[10.0, 20.0]).unwrap(), q.zeros(3).unwrap());
        let order = order.view(1..).unwrap();
        let (order, both) = (order.reader(), [values.reader(), weights.reader()]);
        let gathered = cl_closure!(|at: usize| both[0][usize::from(order[at])]);
        let weighed = cl_closure!(|x| x * both[usize::from(x > 1.0)].as_slice().iter().sum::<f32>());
        tabulate.launch(&q, &mut out, gathered, weighed).unwrap();
        assert_eq!(q.read(&out).unwrap(), [120.0, 7.0, 60.0]);

        let launch = tabulate.launch(&q, &mut q.zeros(4).unwrap(), gathered, weighed);
        let Err(Error::Fault(fault)) = launch.and_then(|()| q.finish()) else { panic!("no fault on {q:?}") };
        assert!(fault.message.contains("the len is 3 but the index is 3"), "{fault}");
    }
}

#[test]
fn a_closure_cannot_read_another_devices_buffer() {
    let [host, device] = queues();
    let values = host.upload(&[1.0]).unwrap();
    let values = values.reader();
    let launch =
        tabulate.launch(&device, &mut device.zeros(1).unwrap(), cl_closure!(|at| values[at]), cl_closure!(|x| x));
    assert!(launch.unwrap_err().to_string().contains("`reader`"));
}

#[test]
fn an_optional_output_is_written_after_a_barrier() {
    #[cl_kernel(grid = 2, group = 2)]
    fn swap(g: Group, x: &[u32], swapped: Option<&mut [u32]>) {
        let shared = g.local::<[u32; 2]>();
        shared[g.rank()] = x[g.rank()];
        g.barrier();
        if let Some(swapped) = swapped {
            swapped[g.rank()] = shared[1 - g.rank()];
        }
    }
    for q in queues() {
        let (x, mut out) = (q.upload(&[1, 2]).unwrap(), q.zeros(2).unwrap());
        swap.launch(&q, &x, None).unwrap();
        swap.launch(&q, &x, Some(&mut out)).unwrap();
        assert_eq!(q.read(&out).unwrap(), [2, 1]);
    }
}

#[test]
fn a_changed_parameter_stays_so_after_a_barrier() {
    #[derive(ClType, ClBuffers)]
    struct Cells<'a> {
        values: &'a mut [u32],
        steps: &'a [u32],
        scale: u32,
    }

    #[cl_fn]
    impl Cells<'_> {
        fn add(&mut self, at: usize) {
            self.values[at] += self.scale * self.steps[0];
            self.steps = &self.steps[1..];
            self.scale *= 10;
        }
    }

    #[cl_kernel(grid = 2, group = 2)]
    fn rounds(g: Group, mut cells: Cells<'_>, mut log: Option<&mut [u32]>, mut last: Option<&mut [u32]>) {
        let at = g.local_id(0);
        if let Some(last) = last.take() {
            last[at] = 1;
        }
        for round in 0..3 {
            cells.add(at);
            g.barrier();
            if let Some(log) = &mut log {
                log[at] += cells.values[1 - at];
            }
            if round == 1 {
                log = None;
            }
            g.barrier();
        }
        if let Some(last) = last {
            last[at] = 2;
        }
        g.barrier();
    }

    for q in crate::common::queues() {
        let (mut values, steps) = (q.upload(&[0, 1000]).unwrap(), q.upload(&[1, 2, 3]).unwrap());
        let (mut log, mut last) = (q.zeros(2).unwrap(), q.zeros(2).unwrap());
        let cells = CellsBuffers { values: &mut values, steps: &steps, scale: 1 };
        rounds.launch(&q, cells, Some(&mut log), Some(&mut last)).unwrap();
        assert_eq!([&values, &log, &last].map(|buffer| q.read(buffer).unwrap()), [[321, 1321], [2022, 22], [1, 1]]);
    }
}

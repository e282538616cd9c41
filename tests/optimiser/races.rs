//! Launches that are certain to race are refused on every queue, and their valid relatives are not.

use cl_runtime::Error;
use cl_runtime::prelude::*;

type Launch = fn(&Queue, &mut Buffer<u32>) -> cl_runtime::Result<()>;

const LEN: usize = 4096;

/// The checking host is left out, since it reports a race as it runs.
fn queues() -> [Queue; 2] {
    let [_, device] = crate::common::queues();
    [Queue::host(), device]
}

fn numbers() -> Vec<u32> {
    Vec::from_iter((0..LEN as u32).map(|at| at * 37 % 101))
}

/// Returns the error's text.
fn refused(launch: Launch) -> String {
    let [on_host, on_device] = queues().map(|q| {
        let mut x = q.upload(&numbers()).unwrap();
        let error = launch(&q, &mut x).unwrap_err();
        assert!(matches!(error, Error::Race { .. }), "{error}");
        assert_eq!(q.read(&x).unwrap(), numbers(), "it has run");
        error.to_string()
    });
    assert_eq!(on_host, on_device);
    on_host
}

fn runs(launch: Launch) {
    let [on_host, on_device] = queues().map(|q| {
        let mut x = q.upload(&numbers()).unwrap();
        launch(&q, &mut x).and_then(|()| q.read(&x)).unwrap()
    });
    assert_eq!(on_host, on_device);
    assert_ne!(on_host, numbers());
}

#[test]
fn the_error_has_the_element_both_work_items_and_both_lines() {
    const READ: u32 = line!() + 4;
    #[cl_kernel(grid = x.len() - 1)]
    fn spread(x: &mut [u32]) {
        let i = global_id(0);
        let next = x[i + 1];
        x[i] = next;
    }
    let (file, write) = (file!(), READ + 1);
    assert_eq!(
        refused(spread),
        format!(
            "kernel `spread` would have a data race on `x[1]`: work-item 0 reads it at {file}:{READ}, and work-item 1 \
             writes it at {file}:{write}. Write to another buffer, or use atomic operations"
        )
    );
}

#[test]
fn stencils_in_place() {
    #[cl_kernel(grid = [64, 64])]
    fn interior(x: &mut [u32]) {
        let (col, row) = (global_id(0), global_id(1));
        if (3..61).contains(&col) && (3..61).contains(&row) {
            x[row * 64 + col] += [(0, 3), (3, 0)].iter().map(|(dx, dy)| x[(row + dy) * 64 + col + dx]).sum::<u32>();
        }
    }
    #[cl_fn]
    fn wrapped(x: &[u32], at: usize) -> u32 {
        x[at % x.len()]
    }
    #[cl_kernel(grid = x.len())]
    fn far(x: &mut [u32]) {
        x[global_id(0)] = wrapped(x, global_id(0) + 777);
    }
    #[cl_kernel(grid = x.len())]
    fn reverse(x: &mut [u32]) {
        x[global_id(0)] = x[x.len() - 1 - global_id(0)];
    }
    #[cl_kernel(grid = x.len())]
    fn after_a_long_loop(x: &mut [u32]) {
        let mut sum = 0;
        for other in x.iter() {
            sum += if *other > 50 { 1 } else { 2 };
        }
        x[global_id(0)] = sum;
    }
    assert!(refused(interior).contains("work-item ["));
    for kernel in [far, reverse, after_a_long_loop] as [Launch; 3] {
        refused(kernel);
    }
}

#[test]
fn forgotten_barriers() {
    #[cl_kernel(grid = x.len(), group = 64)]
    fn rotate(g: Group, x: &mut [u32], waits: bool) {
        let tile = g.local::<[[u32; 8]; 8]>();
        let (own, other) = (g.local_id(0), (g.local_id(0) + 21) % 64);
        tile[own / 8][own % 8] = x[global_id(0)];
        if waits {
            g.barrier();
        }
        x[global_id(0)] = tile[other / 8][other % 8];
    }
    #[cl_kernel(grid = x.len(), group = 64)]
    fn tree(g: Group, x: &mut [u32], waits: bool) {
        let sums = g.local::<[u32; 64]>();
        let own = g.local_id(0);
        sums[own] = x[global_id(0)];
        g.barrier();
        let mut half = 32;
        while half > 0 {
            if own < half {
                sums[own] += sums[own + half];
            }
            if waits {
                g.barrier();
            }
            half /= 2;
        }
        g.barrier();
        x[global_id(0)] = sums[0];
    }
    #[cl_kernel(grid = x.len(), group = 64)]
    fn across_groups(g: Group, x: &mut [u32]) {
        let next = x[(global_id(0) + 1) % x.len()];
        g.barrier();
        x[global_id(0)] = next;
    }
    #[cl_kernel(grid = x.len(), group = 64)]
    fn reset(g: Group, x: &mut [u32]) {
        let total = g.local::<u32>();
        if g.local_id(0) == 0 {
            *total = 7;
        }
        x[global_id(0)] = total.atomic_add(1);
    }
    runs(|q, x| rotate.launch(q, x, true));
    runs(|q, x| tree.launch(q, x, true));
    let error = refused(|q, x| rotate.launch(q, x, false));
    assert!(error.contains("on `tile[") && error.contains("]["), "{error}");
    assert!(refused(|q, x| tree.launch(q, x, false)).contains("with no barrier between. Add a barrier"));
    assert!(refused(across_groups).contains("in another group"));
    refused(reset);
}

#[test]
fn each_launch_is_judged_by_its_own_sizes() {
    #[cl_kernel(grid = len)]
    fn shift(x: &mut [u32], len: usize, by: usize) {
        x[global_id(0)] = x[global_id(0) + by];
    }
    for q in queues() {
        let mut x = q.upload(&numbers()).unwrap();
        for len in 2..1000 {
            shift.launch(&q, &mut x, len, len).unwrap();
        }
        assert!(matches!(shift.launch(&q, &mut x, 1000, 999), Err(Error::Race { .. })));
        shift.launch(&q, &mut x, 1000, 0).and_then(|()| q.finish()).unwrap();
    }
}

#[test]
fn a_sum_of_floats_in_one_place_is_refused() {
    #[cl_kernel(grid = 100)]
    fn sum(total: &mut [f32]) {
        total[0] += global_id(0) as f32;
    }
    for q in queues() {
        assert!(matches!(sum.launch(&q, &mut q.zeros(1).unwrap()), Err(Error::Race { .. })));
    }
}

#[test]
fn valid_kernels_that_read_what_they_write() {
    #[cl_kernel(grid = [62, 62])]
    fn red(x: &mut [u32]) {
        let (col, row) = (global_id(0) + 1, global_id(1) + 1);
        let at = row * 64 + col;
        if (row + col) % 2 == 0 {
            x[at] = x[at - 1] + x[at + 1] + x[at - 64] + x[at + 64];
        }
    }
    #[cl_kernel(grid = x.len())]
    fn exchange(x: &mut [u32]) {
        let (own, other) = (global_id(0), global_id(0) ^ 5);
        if own < other {
            x.swap(own, other);
        }
    }
    #[cl_kernel(grid = x.len() - 2)]
    fn flags(x: &mut [u32]) {
        x[0] = 1;
        if x[global_id(0) + 2] > 99 && x[1] != 1 {
            x[1] = 1;
        }
    }
    #[cl_kernel(grid = x.len() - 1)]
    fn look_before_an_atomic(x: &mut [u32]) {
        let (own, best) = (x[global_id(0) + 1], x[0]);
        x[0].atomic_max(own.max(best));
    }
    for kernel in [red, exchange, flags, look_before_an_atomic] as [Launch; 4] {
        runs(kernel);
    }
}

#[test]
fn a_launch_that_would_fault_reports_the_fault() {
    #[cl_kernel(grid = x.len())]
    fn past_the_end(x: &mut [u32]) {
        x[global_id(0)] = x[global_id(0) + 1];
    }
    for q in queues() {
        let outcome = past_the_end.launch(&q, &mut q.zeros(LEN).unwrap()).and_then(|()| q.finish());
        assert!(matches!(outcome, Err(Error::Fault(_))), "{outcome:?}");
    }
}

#[test]
fn an_index_that_can_be_raced_is_loaded_once() {
    #[cl_kernel(grid = x.len())]
    fn jump(x: &mut [u32], order: &[u32], data: &mut [u32]) {
        let next = x[order[global_id(0)] as usize] as usize;
        if data[next] > 1000 {
            (x[next], data[0]) = (0, 0);
        }
    }
    let [_, q] = queues();
    let [mut x, order, mut data] = [(); 3].map(|()| q.upload(&numbers()).unwrap());
    jump.launch(&q, &mut x, &order, &mut data).and_then(|()| q.finish()).unwrap();
    let body = crate::body(&q);
    assert!(body.matches("volatile").count() == 1 && body.contains("*(volatile __global uint*)&x["), "{body}");
}

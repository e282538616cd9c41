//! Each kernel here needs no check when its input is just long enough, and faults as on the host when that is one short.

use cl_runtime::prelude::*;

use crate::common::queues;
use crate::{body, checks};

const N: usize = 12;

type Kernel = fn(&Queue, usize, &Buffer<u32>, &mut Buffer<u32>) -> cl_runtime::Result<()>;

fn assert_proved(kernel: Kernel, needed: usize) {
    let outcomes = queues().map(|q| {
        let run = |len: u32| {
            let (x, mut out) =
                (q.upload(&Vec::from_iter((0..len).map(|at| at * 7 % 11))).unwrap(), q.zeros(N * N).unwrap());
            kernel(&q, N, &x, &mut out).and_then(|()| q.read(&out))
        };
        let enough = run(needed as u32).unwrap();
        if !q.is_host() {
            assert_eq!(checks(&q), [""; 0], "{}", body(&q));
            assert!(!body(&q).contains("ulong "), "an index is 64 bits wide:\n{}", body(&q));
        }
        let Err(cl_runtime::Error::Fault(fault)) = run(needed as u32 - 1) else {
            panic!("no fault on {}", q.device().name())
        };
        (enough, fault.message)
    });
    assert_eq!(outcomes[0], outcomes[1]);
}

#[derive(Clone, Copy, ClType)]
struct Shape {
    rows: usize,
    cols: usize,
}

#[cl_fn]
impl Shape {
    fn at(&self, row: usize, col: usize) -> usize {
        row.min(self.rows - 1) * self.cols + col % self.cols
    }
}

const STEPS: [isize; 3] = [-1, 0, 2];

macro_rules! proved {
    ($($name:ident($n:ident, $x:ident, $i:ident, $j:ident) needs $needed:expr => $value:expr;)*) => {$(
        #[test]
        fn $name() {
            #[cl_kernel(grid = [$n, $n])]
            fn kernel($n: usize, $x: &[u32], out: &mut [u32]) {
                let ($i, $j) = (global_id(0), global_id(1));
                out[$j * $n + $i] = $value;
            }
            assert_proved(kernel, $needed);
        }
    )*};
}

proved! {
    a_method_of_a_struct(n, x, i, j) needs N * N => x[Shape { rows: n, cols: n }.at(j + 3, i + 5)];
    clamped_neighbours(n, x, i, j) needs N * (N - 2) => x[(j as isize - 2).clamp(0, n as isize - 1) as usize * n + i] ^ x[i.saturating_sub(1)];
    a_condition(n, x, i, j) needs N * N => if i > 0 && j + 1 < n { x[(j + 1) * n + i - 1] } else { x[j * n + i] };
    a_difference_that_wraps(n, x, i, j) needs N * N - 1 => if i.wrapping_sub(1) < n { x[j * n + i.wrapping_sub(1)] } else { 0 };
    shifts_and_masks(n, x, i, j) needs 48 => x[((j >> 1) << 3) + (i & 7)];
    a_transpose_by_division(n, x, i, j) needs N * N => x[(j * n + i) % n * n + (j * n + i) / n];
    a_table_of_steps(n, x, i, j) needs N + 3 => x[(i as isize + 1 + STEPS[j % 3]) as usize];
    a_triangular_loop(n, x, i, j) needs N * N => (0..=i).fold(0, |all, k| all ^ x[j * n + k]);
    a_strided_loop(n, x, i, j) needs N * N => (i..n).step_by(5).map(|k| x[k * n + j]).fold(0, u32::max);
    a_reversed_loop(n, x, i, j) needs N * N => (i..n).rev().fold(0, |all, k| all ^ x[j * n + k]);
    a_filtered_loop(n, x, i, j) needs N * N => (0..n).filter(|k| k % 2 != i % 2).map(|k| x[j * n + k]).fold(0, u32::max);
    a_window(n, x, i, j) needs N + 2 => { let mut all = j as u32; for k in i..=i + 2 { all ^= x[k] >> (k - i) } all };
    a_test_of_a_remainder(n, x, i, j) needs N => if i % 4 == 0 { x[i + 3] } else { j as u32 };
    conditions_in_a_variable(n, x, i, j) needs N * N => { let is_edge = i == 0 || j == 0; if is_edge { 0 } else { x[j * n + i] ^ x[j * n + i - n - 1] } };
    a_clamp_of_floats(n, x, i, j) needs N => (x[i] as f32 - j as f32).clamp(-2.0, 0.5 * 9.0) as u32;
    subslices(n, x, i, j) needs N * N => x[j * n..(j + 1) * n].iter().zip(&x[i..][..n]).fold(0, |all, (a, b)| all ^ a & b);
    a_cursor(n, x, i, j) needs N * N => {
        let (mut at, mut all) = (i, j as u32);
        for _ in 0..n {
            all ^= x[at];
            at += n;
        }
        all
    };
    a_loop_in_steps_of_four(n, x, i, j) needs N => {
        let (mut k, mut all) = (i, j as u32);
        while k + 4 <= n {
            all ^= x[k + 3];
            k += 4;
        }
        all
    };
    a_bisection(n, x, i, j) needs N => {
        let (mut low, mut high) = (0, n);
        while high > low + 1 {
            let middle = (low + high) / 2;
            if middle <= i.max(j) { low = middle } else { high = middle }
        }
        x[low]
    };
    a_binary_search(n, x, i, j) needs N => {
        let (mut low, mut high) = (0, n);
        while low < high {
            let middle = (low + high) / 2;
            if x[middle] < (i + j) as u32 { low = middle + 1 } else { high = middle }
        }
        x[low.min(n - 1)]
    };
}

#[test]
fn a_check_on_loaded_data_stays_and_the_profile_names_its_line() {
    #[cl_kernel(grid = out.len())]
    fn gather(at: &[u32], x: &[u32], out: &mut [u32]) {
        let from = at[global_id(0)] as usize;
        out[global_id(0)] = x[from];
    }
    let line = line!() - 2;
    let q = crate::common::device().profiled().unwrap();
    let (x, mut out) = (q.upload(&[5, 6, 7]).unwrap(), q.zeros(2).unwrap());
    gather.launch(&q, &q.upload(&[2, 0]).unwrap(), &x, &mut out).unwrap();
    assert_eq!(q.read(&out).unwrap(), [7, 5]);
    let rows = q.profile().unwrap().rows();
    let checks = &rows.iter().find(|row| row.name == "gather").unwrap().checks;
    let expected = format!("{}:{line}: index out of bounds: the len is _ but the index is _", file!());
    assert_eq!(Vec::from_iter(checks.iter().map(ToString::to_string)), [expected]);
}

#[test]
fn numbers_near_the_ends_of_32_bits_are_not_narrowed() {
    #[cl_kernel(grid = out.len())]
    fn hop(start: u64, step: u64, x: &[u32], out: &mut [u32]) {
        let at = start.wrapping_add(step.wrapping_mul(global_id(0) as u64));
        out[global_id(0)] = x[(at / 3 % 5) as usize] + u32::from(at < 1 << 31);
    }
    let queues = queues();
    for (start, step) in
        [(0, 1), ((1 << 31) - 4, 1), ((1 << 31) - 3, 1), ((1 << 32) - 2, 1), (7, 1 << 30), (2, u64::MAX), (1, 2)]
    {
        let results = queues.each_ref().map(|q| {
            let mut out = q.zeros(4).unwrap();
            hop.launch(q, start, step, &q.upload(&[0, 10, 20, 30, 40]).unwrap(), &mut out).unwrap();
            q.read(&out).unwrap()
        });
        assert_eq!(results[0], results[1], "{start} {step}");
    }
}

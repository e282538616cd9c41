//! The C of a few kernels is checked in, in `tests/snapshots`, so that a change to it is seen and read.
//!
//! `CL_SNAPSHOTS=overwrite cargo test -p cl-runtime snapshots` writes the files anew.

use super::{Input, Inputs, Target, optimise};
use crate::compiler::emit::{Kernel, Program};
use crate::prelude::*;

/// A launch of 64 x 64 work-items, or of 64 where `is_flat`, with long buffers and 64 for each number.
struct Sample {
    is_flat: bool,
}

impl Inputs for Sample {
    fn bits(&self, input: Input, _: usize) -> u64 {
        match input {
            Input::Grid(along) | Input::GroupSize(along) | Input::GroupCount(along)
                if along > u8::from(!self.is_flat) =>
            {
                1
            }
            Input::Grid(_) | Input::Argument { .. } => 64,
            Input::GroupSize(_) | Input::GroupCount(_) => 8,
            Input::Len(_) => 1 << 20,
        }
    }
}

const GPU: Target = Target {
    is_cpu: false,
    barriers_skip_the_ended: true,
    driver: super::Driver::Nvidia,
    max_group: 1024,
    starts: None,
    local_slices: crate::compiler::local_slices::LocalSlices::ROOMY,
    is_wide: false,
    is_exact: false,
    traces: false,
};
const CPU: Target =
    Target { is_cpu: true, barriers_skip_the_ended: false, driver: super::Driver::Other, is_exact: true, ..GPU };

#[cl_kernel(grid = y.len())]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += a * x[i];
}

#[cl_kernel(grid = [n, n])]
fn smooth(n: usize, x: &[f32], out: &mut [f32]) {
    let (col, row) = (global_id(0), global_id(1));
    let line = &x[row * n..][..n];
    let around = [col.saturating_sub(1), col, (col + 1).min(n - 1)];
    out[row * n + col] = around.iter().map(|at| line[*at]).sum::<f32>() / 3.0;
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Body {
    position: [f32; 3],
    mass: f32,
}

#[cl_kernel(grid = out.len())]
fn moments(bodies: &[Body], out: &mut [f32]) {
    let own = bodies[global_id(0)];
    for other in bodies {
        let distance: f32 = own.position.iter().zip(other.position).map(|(a, b)| (a - b).abs()).sum();
        out[global_id(0)] += other.mass * distance;
    }
}

#[cl_kernel(grid = bins.len(), group = 8)]
fn histogram(g: Group, bins: &[u32], counts: &mut [u32]) {
    let own = g.local::<[u32; 8]>();
    own[bins[global_id(0)] as usize].atomic_add(1);
    g.barrier();
    counts[g.local_id(0)].atomic_add(own[g.local_id(0)]);
}

fn compare(name: &str, source: &str) {
    let path = format!("{}/../tests/snapshots/{name}.cl", env!("CARGO_MANIFEST_DIR"));
    // The same text, whether or not the tests check for overflow.
    let source = source.replace(", CL_DEBUG_AT(", ", CL_AT(");
    if std::env::var_os("CL_SNAPSHOTS").is_some_and(|mode| mode == "overwrite") {
        std::fs::write(&path, &source).unwrap();
    }
    assert!(std::fs::read_to_string(&path).unwrap() == source, "{path} has changed to:\n{source}");
}

fn optimised<K: Kernel>(name: &str, target: Target, is_flat: bool) {
    compare(name, &optimise(Program::of::<K>(), &target, &Sample { is_flat }, true).unwrap().1.unwrap().source);
}

#[cl_kernel(grid = 64, group = 8)]
fn in_rounds<const IS_OWNED: bool>(g: Group, rounds: u32, x: &mut [u32]) {
    for _ in 0..rounds {
        x[if IS_OWNED { global_id(0) } else { 0 }] += 1;
        g.barrier();
    }
}

#[test]
fn pocl_5_gets_source_only_where_that_loses_no_update() {
    let (target, sample) = (Target { driver: super::Driver::Pocl5, ..CPU }, Sample { is_flat: true });
    let is_source = |program| optimise(program, &target, &sample, true).unwrap().1.is_none();
    assert!(is_source(Program::of::<in_rounds<true>>()));
    assert!(!is_source(Program::of::<in_rounds<false>>()));
}

#[test]
fn the_c_is_that_of_the_snapshots() {
    compare("saxpy_source", saxpy::SOURCE);
    optimised::<saxpy>("saxpy", GPU, true);
    optimised::<saxpy>("saxpy_on_views", Target { starts: Some(16), ..GPU }, true);
    optimised::<smooth>("smooth", CPU, false);
    optimised::<moments>("moments", GPU, true);
    optimised::<histogram>("histogram_on_nvidia", GPU, true);
    optimised::<histogram>("histogram_on_a_cpu", CPU, true);
}

/// Each helper calls the next twice, which is too much to inline.
macro_rules! chasing {
    ($last:ident) => {
        #[cl_fn]
        fn $last(links: &[u32], at: u32) -> u32 { links[at as usize] }
    };
    ($outer:ident $inner:ident $($rest:ident)*) => {
        #[cl_fn]
        fn $outer(links: &[u32], at: u32) -> u32 { $inner(links, $inner(links, at)) }
        chasing!($inner $($rest)*);
    };
}
chasing!(h0 h1 h2 h3 h4 h5 h6 h7 h8 h9 h10 h11 h12 h13 h14 h15 h16 h17 h18 h19 h20 h21 h22 h23 h24);

#[cl_kernel(grid = 64, link_late)]
fn chase<const IS_SHARED: bool>(fixed: &[u32], links: &mut [u32]) {
    links[global_id(0)] = h0(if IS_SHARED { links } else { fixed }, 0);
}

#[test]
fn a_helper_that_stays_a_function_loads_shared_memory_once() {
    let programs = [Program::linked_late::<chase<true>>(), Program::linked_late::<chase<false>>()];
    let is_volatile = programs.map(|program| {
        let (_, optimised) = optimise(program.unwrap(), &GPU, &Sample { is_flat: true }, true).unwrap();
        optimised.unwrap().source.contains("#define CL_RACED volatile")
    });
    assert_eq!(is_volatile, [true, false]);
}

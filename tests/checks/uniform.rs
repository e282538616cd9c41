//! Barriers that the whole group reaches, though the code around them uses ids. Each must compile, and run without a
//! split vote. `tests/ui/barriers` has those that must not compile.

use cl_runtime::prelude::*;

use crate::common::{device, queues};

const GROUP: usize = 4;

#[derive(Clone, Copy, ClType)]
struct Work {
    item: usize,
    rounds: usize,
}

#[cl_fn]
impl Work {
    fn passes(self) -> usize {
        self.rounds + 1
    }

    fn advance(&mut self) {
        self.item += GROUP;
    }
}

#[cl_fn]
fn wait(g: Group, rounds: usize) {
    for _ in 0..rounds {
        g.barrier();
    }
}

#[cl_fn]
fn wait_for(g: Group, work: Work) {
    wait(g, work.rounds);
}

#[cl_fn]
fn wait_if(g: Group, test: impl Fn() -> bool) {
    if test() {
        g.barrier();
    }
}

#[cl_fn]
fn place(n: usize) -> (usize, usize) {
    (global_id(0), n.div_ceil(GROUP))
}

#[cl_fn]
fn group_of(id: usize) -> usize {
    id / GROUP
}

#[cl_fn]
fn total(g: Group, value: usize) -> usize {
    let sum = g.local::<usize>();
    sum.atomic_add(value);
    g.barrier();
    *sum
}

#[cl_fn]
fn from_first(g: Group, value: &mut usize, cell: &mut [usize; 1]) {
    g.barrier();
    if g.local_id(0) == 0 {
        cell[0] = *value;
    }
    g.barrier();
    wait(g, cell[0] % 2);
    *value = cell[0];
}

#[cl_fn]
fn checked(g: Group, x: &[usize]) -> Option<usize> {
    let value = *x.get(g.id(0))?;
    g.barrier();
    x.get(global_id(0)).map(|own| own + value)
}

/// Each case is a generic kernel, which is checked without its instance. One plain kernel holds them all, and runs.
macro_rules! cases {
    ($all:ident($g:ident, $n:ident, $x:ident) $($name:ident $body:block)*) => {
        $(
            #[allow(unused, clippy::all)]
            #[cl_kernel(grid = 8, group = GROUP)]
            fn $name<T: Num>($g: Group, $n: usize, $x: &[usize], _: T) { $body }
        )*

        #[allow(unused, clippy::all)]
        #[cl_kernel(grid = 8, group = GROUP)]
        fn $all($g: Group, $n: usize, $x: &[usize], done: &mut [u32]) {
            $($body;)*
            done[global_id(0)] = 1;
        }
    };
}

cases! { conditions(g, n, x)
    argument { if n > 1 { g.barrier(); } }
    group_id { if g.id(0) == 0 { g.barrier(); } }
    after_a_split { let mut own = 0; if g.local_id(0) == 0 { own = 1; } g.barrier(); }
    buffer_at_a_uniform_index { for _ in x[g.id(0)]..x[g.id(0) + 1] { g.barrier(); } }
    pure_method { if n.min(x.len()).is_power_of_two() { g.barrier(); } }
    overwritten { let mut rounds = g.local_id(0); rounds = n; wait(g, rounds); }
    tuple { let (item, rounds) = (g.local_id(0), n); wait(g, rounds); }
    array { let both = [g.local_id(0), n]; wait(g, both[1]); }
    tuple_pattern { match (n, g.local_id(0)) { (2, _) => g.barrier(), _ => {} } }
    match_guard { match n { 2 if g.id(0) == 0 => g.barrier(), _ if g.local_id(0) == 0 => {} _ => {} } }
    flat_dimension { if global_id(1) == 0 && g.local_id(2) == 0 { g.barrier(); } }
    global_id_to_group { wait(g, global_id(0) / GROUP + (global_id(0) >> 2) + global_id(0) / g.size(0)); }
    first_of_the_group { let i = global_id(0); wait(g, (i - g.local_id(0)).min(i - i % GROUP).min(i & !(GROUP - 1))); }
    assertion { assert!(global_id(0) < 8); g.barrier(); }
    closure { let twice = |value: usize| 2 * value; let own = twice(g.local_id(0)); wait(g, twice(n)); }
    one_subgroup { if g.subgroup_id() == 0 { g.barrier(); } }
    promised { if g.uniform(g.local_id(0) < GROUP) { g.barrier(); } }
}

cases! { loops(g, n, x)
    tree { let mut step = GROUP / 2; while step > 0 { if g.local_id(0) < step {} g.barrier(); step /= 2; } }
    inner_break { for _ in 0..n { for j in 0..4 { if j == g.local_id(0) { break; } } g.barrier(); } }
    continue_after { for _ in 0..n { g.barrier(); if g.local_id(0) == 0 { continue; } } }
    left_block { 'work: { if g.local_id(0) == 0 { break 'work; } } g.barrier(); }
    outer_label { 'rounds: loop { g.barrier(); for j in 0..4 { if j == n { break 'rounds; } } } }
    equally_long_ranges { let i = global_id(0); for _ in i * n..(i + 1) * n { g.barrier(); } }
    equally_long_slices { let i = global_id(0); for _ in &x[i..i + 2] { g.barrier(); } }
    own_values { let own = [global_id(0); 2]; for (at, value) in own.iter().enumerate() { wait(g, at); } }
    own_items { for at in (0..n).map(|k| k * GROUP + g.local_id(0)) { g.barrier(); } }
    flag_in_local_memory {
        let flag = g.local::<[u32; 2]>();
        flag[1].atomic_add(g.local_id(0) as u32);
        g.barrier();
        if flag[1] > 0 { g.barrier(); }
    }
}

cases! { helpers(g, n, x)
    uniform_argument { wait(g, n + g.id(0)); }
    uniform_field { wait_for(g, Work { item: g.local_id(0), rounds: n }); }
    other_field_changed { let mut work = Work { item: 0, rounds: n }; if g.local_id(0) > 0 { work.item = 1; } wait_for(g, work); }
    uniform_part_of_a_result { wait(g, place(n).1); }
    method_of_a_mixed_value { let mut work = Work { item: g.local_id(0), rounds: n }; work.advance(); wait(g, work.passes()); }
    division_in_a_helper { wait(g, group_of(global_id(0))); }
    reduction { if total(g, g.local_id(0)) > 2 { g.barrier(); } }
    broadcast { let cell = g.local::<[usize; 1]>(); let mut own = g.local_id(0); from_first(g, &mut own, cell); wait(g, own); }
    closure_argument { wait_if(g, || n > g.id(0)); }
    question_marks { checked(g, x); g.barrier(); }
}

#[cl_kernel(grid = 8, group = width)]
fn exits(g: Group, width: usize, rows: usize, done: &mut [u32]) {
    done[global_id(0)] = 1;
    if global_id(0) / width >= rows {
        if g.local_id(0) == 0 {
            return;
        }
        done[global_id(0)] *= 1;
        return;
    }
    for _ in 0..2 {
        g.barrier();
        if g.local_id(0) == 0 {
            continue;
        }
        done[global_id(0)] *= 1;
    }
}

/// On the host only: PoCL's build time doubles with each branch around a barrier.
#[test]
fn the_whole_group_gets_through() {
    let q = Queue::host();
    let x = q.upload(&Vec::from_iter(0..10)).unwrap();
    for kernel in [conditions, loops, helpers] {
        let mut done = q.zeros(8).unwrap();
        kernel(&q, 2, &x, &mut done).unwrap();
        assert_eq!(q.read(&done).unwrap(), [1; 8]);
    }
}

#[test]
fn a_jump_that_skips_no_barrier_splits_no_vote() {
    for q in queues() {
        let mut done = q.zeros(8).unwrap();
        exits.launch(&q, 4, 1, &mut done).unwrap();
        assert_eq!(q.read(&done).unwrap(), [1; 8]);
    }
}

#[test]
fn the_group_votes_on_the_length_of_a_parameter_that_was_assigned() {
    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn shorten(g: Group, mut x: &[u32], step: usize) {
        x = &x[g.uniform(step * g.local_id(0))..];
        for _ in 0..x.len() {
            g.barrier();
        }
    }
    for q in queues() {
        let run = |step| shorten.launch(&q, &q.zeros(GROUP).unwrap(), step).and_then(|()| q.finish());
        run(0).unwrap();
        assert!(run(1).unwrap_err().to_string().contains("do not all reach the same barrier"));
    }
}

fn votes(source: &str) -> bool {
    ["if (cl_agree", "while (cl_agree", " = cl_agree"].iter().any(|vote| source.contains(vote))
}

/// Its operators give each work-item its own result, unless it holds 0.
#[derive(Clone, Copy, ClType)]
struct Skew(usize);

#[cl_fn]
fn skewed(skew: Skew) -> usize {
    Some(skew.0).map_or(0, |step| step * global_id(0))
}

#[cl_fn]
impl std::ops::Neg for Skew {
    type Output = usize;

    fn neg(self) -> usize {
        skewed(self)
    }
}

#[cl_fn]
impl std::ops::AddAssign<Skew> for usize {
    fn add_assign(&mut self, skew: Skew) {
        *self += skewed(skew);
    }
}

#[cl_fn]
impl PartialEq for Skew {
    fn eq(&self, other: &Self) -> bool {
        skewed(*self) == other.0
    }
}

#[cl_fn]
impl std::ops::Add for Skew {
    type Output = usize;

    fn add(self, other: Self) -> usize {
        skewed(self) + other.0
    }
}

#[test]
fn the_group_votes_on_an_operator_that_tells_work_items_apart() {
    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn branch(g: Group, a: Skew, b: Skew) {
        if a != b {
            g.barrier();
        }
    }
    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn count(g: Group, a: Skew, _: Skew) {
        let passes = -a + 1;
        for _ in 0..passes {
            g.barrier();
        }
    }
    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn update(g: Group, a: Skew, _: Skew) {
        let mut left = 1usize;
        left += a;
        while left > 0 {
            g.barrier();
            left /= 2;
        }
    }
    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn constant(g: Group) {
        const SKEW: Skew = Skew(1);
        for _ in 0..SKEW + SKEW {
            g.barrier();
        }
    }
    for source in [branch::SOURCE, count::SOURCE, update::SOURCE, constant::SOURCE] {
        assert!(votes(source), "without a vote, this may hang:\n{source}");
    }
    let is_split = |outcome: cl_runtime::Result<()>| outcome.unwrap_err().to_string().contains("the same barrier");
    for q in queues() {
        for kernel in [branch, count, update] {
            let run = |step| kernel(&q, Skew(step), Skew(0)).and_then(|()| q.finish());
            run(0).unwrap();
            assert!(is_split(run(1)));
        }
        assert!(is_split(constant.launch(&q).and_then(|()| q.finish())));
    }
}

#[test]
fn operators_that_depend_on_their_operands_alone_cost_no_vote() {
    #[derive(Clone, Copy, PartialEq, PartialOrd, ClType)]
    enum Mode {
        Fast,
        Exact,
    }
    #[cl_kernel(grid = GROUP, group = GROUP)]
    fn tiles(g: Group, x: &[f32], n: usize, m: i32, scale: f32, mode: Mode, least: Mode) {
        const EXACT: Mode = Mode::Exact;
        let passes = ((n + x.len() - g.id(0)) * g.size(0) / 4 % 7) << 1 >> 1 & !n | n ^ g.count(0);
        for _ in 0..passes {
            if mode != EXACT && mode >= least || (-m / 2 % 3) as f32 * -scale % 2.0 < 1.0 {
                g.barrier();
            }
        }
    }
    let q = device();
    tiles.launch(&q, &q.zeros(1).unwrap(), 1, 2, 3.0, Mode::Exact, Mode::Fast).unwrap();
    assert!(!votes(q.last_build().unwrap().source()));
}

use cl_runtime::prelude::*;

#[cl_kernel(group = 64)]
fn early_return(g: Group, rows: usize) {
    if global_id(0) >= rows { return; }
    g.barrier();
}

#[cl_kernel(group = N)]
fn generic<T: Num, const N: usize>(g: Group, x: &[T]) {
    if x[global_id(0)] > T::ZERO { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn in_else(g: Group) {
    if g.local_id(0) == 0 {} else { g.barrier(); }
}

#[cl_kernel(group = [8, 8])]
fn second_dimension(g: Group, rows: usize) {
    if global_id(1) < rows { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn row_of_an_element(g: Group, rows: usize, cols: usize) {
    if global_id(0) / cols < rows { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn part_of_a_group(g: Group) {
    if global_id(0) / 32 == 0 { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn counted_loop(g: Group) {
    for _ in 0..g.local_id(0) { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn strided_while(g: Group, n: usize) {
    let mut i = g.local_id(0);
    while i < n { g.barrier(); i += 64; }
}

#[cl_kernel(group = 64)]
fn strided_iterator(g: Group, n: usize) {
    for _ in (g.local_id(0)..n).step_by(64) { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn own_row(g: Group, starts: &[usize], x: &[f32]) {
    let i = global_id(0);
    for _ in &x[starts[i]..starts[i + 1]] { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn break_after(g: Group, x: &[u32]) {
    loop {
        g.barrier();
        if x[global_id(0)] == 0 { break; }
    }
}

#[cl_kernel(group = 64)]
fn continue_before(g: Group) {
    for step in 0..4 {
        if g.local_id(0) < step { continue; }
        g.barrier();
    }
}

#[cl_kernel(group = 64)]
fn continue_past_a_break(g: Group) {
    loop {
        g.barrier();
        if g.local_id(0) == 0 { continue; }
        break;
    }
}

#[cl_kernel(group = 64)]
fn outer_label(g: Group) {
    'rounds: for _ in 0..4 {
        g.barrier();
        for j in 0..4 { if j == g.local_id(0) { break 'rounds; } }
    }
}

#[cl_kernel(group = 64)]
fn labelled_block(g: Group) {
    'work: {
        if g.local_id(0) > 3 { break 'work; }
        g.barrier();
    }
}

#[cl_kernel(group = 64)]
fn return_in_a_loop(g: Group, stop: bool) {
    for _ in 0..g.local_id(0) { if stop { return; } }
    g.barrier();
}

#[cl_kernel(group = 64)]
fn match_arm(g: Group) {
    match g.local_id(0) % 2 { 0 => {} _ => g.barrier() }
}

#[cl_kernel(group = 64)]
fn match_guard(g: Group, kind: u32) {
    match kind { 0 if g.local_id(0) < 3 => g.barrier(), _ => {} }
}

#[cl_kernel(group = 64)]
fn let_else(g: Group, x: &[f32]) {
    let Some(_) = x.get(global_id(0)) else { return };
    g.barrier();
}

#[cl_kernel(group = 64)]
fn short_circuit(g: Group) {
    let _ = g.local_id(0) == 0 && { g.barrier(); true };
}

#[cl_kernel(group = 64)]
fn assigned_in_a_branch(g: Group) {
    let mut rounds = 1;
    if g.local_id(0) == 0 { rounds = 2; }
    for _ in 0..rounds { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn varies_from_the_second_round(g: Group) {
    let mut limit = 1;
    for _ in 0..2 {
        if limit > 0 { g.barrier(); }
        limit = g.local_id(0);
    }
}

#[cl_kernel(group = 64)]
fn through_a_reference(g: Group) {
    let mut counts = [0; 2];
    let first = &mut counts[0];
    *first = g.local_id(0);
    if counts[0] > 0 { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn atomic(g: Group, tickets: &mut [u32]) {
    if tickets[0].atomic_add(1) == 0 { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn own_element_of_local_memory(g: Group) {
    let flags = g.local::<[u32; 64]>();
    if flags[g.local_id(0)] == 0 { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn local_memory(g: Group) {
    if g.local_id(0) == 0 { let _tile = g.local::<u32>(); }
}

#[cl_kernel(group = 64)]
fn closure_result(g: Group) {
    let item = g.local_id(0);
    let is_below = |limit| item < limit;
    if is_below(4) { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn closure_effect(g: Group) {
    let (item, mut rounds) = (g.local_id(0), 0);
    let mut add = |more: usize| rounds += more;
    add(item);
    for _ in 0..rounds { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn closure_in_an_iterator(g: Group, x: &[usize]) {
    if x.iter().any(|&at| at == global_id(0)) { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn subgroup_operation(g: Group) {
    if g.lane() < 16 { g.subgroup_sum(1u32); }
}

#[cl_kernel(group = 64)]
fn subgroup_result(g: Group, x: &[u32]) {
    if g.subgroup_any(x[global_id(0)] > 0) { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn assigned_parameter(g: Group, mut x: &[f32]) {
    x = &x[g.local_id(0)..];
    for _ in 0..x.len() { g.barrier(); }
}

fn main() {}

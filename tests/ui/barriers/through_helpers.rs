use cl_runtime::prelude::*;

#[derive(Clone, Copy, ClType)]
struct Work { item: usize, rounds: usize }

#[cl_fn]
impl Work {
    fn is_first(self) -> bool { self.item == 0 }
    fn here() -> Self { Self { item: global_id(0), rounds: 1 } }
    fn take_over(&mut self) { self.rounds = self.item; }
}

#[cl_fn]
fn wait(g: Group, rounds: usize) {
    for _ in 0..rounds { g.barrier(); }
}

#[cl_fn]
fn wait_twice(g: Group, rounds: usize) { wait(g, 2 * rounds) }

#[cl_fn]
fn place() -> (usize, usize) { (global_id(0), global_size(0)) }

#[cl_fn]
fn set(target: &mut usize, value: usize) { *target = value; }

#[cl_fn]
fn wait_if(g: Group, test: impl Fn() -> bool) {
    if test() { g.barrier(); }
}

#[cl_fn]
fn diverges_by_itself<T: Num>(g: Group, x: &[T]) -> Option<T> {
    let value = *x.get(global_id(0))?;
    g.barrier();
    Some(value)
}

#[cl_kernel(group = 64)]
fn is_not_blamed_again(g: Group, x: &[f32]) {
    diverges_by_itself(g, x);
}

#[cl_kernel(group = 64)]
fn guarded_call(g: Group) {
    if g.local_id(0) < 32 { wait(g, 1); }
}

#[cl_kernel(group = N)]
fn varying_argument<const N: usize>(g: Group) {
    wait_twice(g, g.local_id(0));
}

#[cl_kernel(group = 64)]
fn varying_result(g: Group) {
    let (item, _) = place();
    if item > 3 { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn written_argument(g: Group) {
    let mut rounds = 1;
    set(&mut rounds, g.local_id(0));
    wait(g, rounds);
}

#[cl_kernel(group = 64)]
fn closure_argument(g: Group) {
    wait_if(g, || global_id(0) == 0);
}

#[cl_kernel(group = 64)]
fn method(g: Group) {
    if (Work { item: g.local_id(0), rounds: 2 }).is_first() { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn associated_function(g: Group) {
    if Work::here().item == 0 { g.barrier(); }
}

#[cl_kernel(group = 64)]
fn mutating_method(g: Group) {
    let mut work = Work::here();
    work.take_over();
    wait(g, work.rounds);
}

fn main() {}

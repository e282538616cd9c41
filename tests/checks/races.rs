//! The checking mode finds a race however the kernel spells its accesses, and reports none where there is none.

use std::mem;

use cl_runtime::prelude::*;
use cl_runtime::{Accumulator, Error, Result, Window};

fn race(launch: Result<()>) -> String {
    match launch {
        Err(Error::Fault(fault)) if fault.message.starts_with("data race") => fault.message,
        other => panic!("expected a race, and got {other:?}"),
    }
}

#[derive(Clone, Copy, PartialEq, ClType, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Pair {
    a: u32,
    b: u32,
}

#[cl_fn]
impl Pair {
    fn total(self) -> u32 {
        self.a + self.b
    }

    fn first(&self) -> u32 {
        self.a
    }

    fn second(&self) -> u32 {
        self.b
    }

    /// The name of a slice's method.
    fn fill(&mut self, value: u32) {
        self.b = value;
    }
}

#[cl_fn]
fn set<T: Copy>(place: &mut T, value: T) {
    *place = value;
}

#[cl_fn]
fn doubled<T: Num>(values: &[T], at: usize) -> T {
    values[at] + values[at]
}

/// Work-item 0 writes `x[1]` and `pairs[1].a`. Work-item 1 then runs one of the cases.
macro_rules! cases {
    ($kernel:ident($x:ident, $pairs:ident, $one:ident), $count:ident: $($case:block)*) => {
        const $count: usize = [$(stringify!($case)),*].len();

        #[allow(unused, clippy::all)]
        #[cl_kernel(grid = 2)]
        fn $kernel(mut case: usize, $one: usize, $x: &mut [u32], $pairs: &mut [Pair]) {
            if global_id(0) == 0 {
                ($x[1], $pairs[1].a) = (7, 7);
                return;
            }
            $(if case == 0 { $case; } case = case.wrapping_sub(1);)*
        }
    };
}

cases! { touch(x, pairs, one), TOUCHING:
    { x[one] = 1 }
    { x[x[0] as usize + one] += 1 }
    { x[0] += x[one] }
    { let value = x[one]; }
    { x[one] > 0 }
    { x[one].count_ones() }
    { x[one].atomic_add(1) }
    { match x[one] { 0 => {} _ => {} } }
    { assert!(x[one] == 7) }
    { assert_eq!(x[one], 7) }
    { set(&mut x[one], 1) }
    { doubled(x, one) }
    { let place = &mut x[one]; *place = 1 }
    { let place = &x[one]; place + 1 }
    { let place = &x[one]; place.pow(2) }
    { x[one..][0] + 1 }
    { x.split_at_mut(one).1[0] = 1 }
    { *x.get(one).unwrap() }
    {
        // SAFETY: `one` is 1, and `x` has 4 elements.
        unsafe { *x.get_unchecked_mut(one) = 1 }
    }
    { if let Some(&value) = x.get(one) {} }
    { let Some(&value) = x.get(one) else { return }; }
    { x.get(one).copied() }
    { for &value in x.iter() {} }
    { for value in x.iter_mut() { *value = 1 } }
    { for (at, value) in x.iter().enumerate() { let _ = value * 2; } }
    { x.iter().sum::<u32>() }
    { x.iter().max() }
    { x.iter().copied().fold(0, |a, b| a + b) }
    { x.iter().copied().zip(0..2).count(); x.iter().copied().zip(0..2).map(|(a, b)| a + b).sum::<u32>() }
    { x.iter().any(|&value| value == 9) }
    { x.chunks_mut(2).for_each(|chunk| chunk.fill(0)) }
    { x[one..2].fill(0) }
    { x.swap(0, one) }
    { x.reverse() }
    { x[..2].copy_from_slice(&[1, 2]) }
    { let mut own = [0; 2]; own.copy_from_slice(&x[..2]) }
    { x.contains(&9) }
    { x[..2] == [0, 7] }
    { mem::replace(&mut x[one], 1) }
    { Vector::<u32, 2>::load(x, 0) }
    { Vector::<u32, 2>::splat(1).store(x, one) }
    { as_bytes(x)[5] + 1 }
    { as_bytes_mut(x).fill(0); }
    { pairs[one].a = 1 }
    { let Pair { a, b } = pairs[one]; }
    { pairs[one].total() }
    { pairs[one].first() }
    { let pair = &pairs[one]; pair.total() }
    { let pair = &mut pairs[one]; pair.a = 1 }
    { pairs[one] == pairs[0] }
    { let pair = &pairs[one]; pair.clone() }
    { pairs.get(one).unwrap().total() }
    { pairs.get(one).unwrap().a + 1 }
    { x.get_mut(one).unwrap().pow(2) }
}

cases! { pass_by(x, pairs, one), PASSING:
    { x[0] += x[2] }
    { let unused = &mut x[one]; }
    { x.len() + x[one..].len() + x.iter().count() }
    { x.get(one).is_some() }
    { for value in x.iter().skip(2) { let _ = value + 1; } }
    { x.iter().copied().step_by(2).sum::<u32>() }
    { x.iter().copied().skip(2).sum::<u32>() }
    { x.iter().copied().zip(0..1).map(|(a, b)| a + b).sum::<u32>() }
    { x.contains(&0) }
    { x.swap(0, 2); x[2..].fill(1) }
    { Vector::<u32, 2>::load(x, 2) }
    { as_bytes_mut(x)[3] = 1 }
    { pairs[one].b += 1 }
    { pairs[one].fill(1) }
    { let Pair { b, .. } = pairs[one]; }
    { let _ = x[one]; }
    { pairs.get(one).unwrap().b + 1 }
    { pairs.get_mut(one).unwrap().second() }
}

#[test]
fn every_spelling_of_an_access_is_seen() {
    let q = Queue::host_checked();
    for case in 0..TOUCHING {
        let launch = touch.launch(&q, case, 1, &mut q.zeros(4).unwrap(), &mut q.zeros(2).unwrap());
        assert!(launch.is_err(), "case {case} went unseen");
        let message = race(launch);
        assert!(
            message.contains("[1]`: work-item 1 ") && message.contains("work-item 0 wrote it"),
            "{case}: {message}"
        );
    }
}

#[test]
fn an_array_is_read_through_its_reference() {
    #[cl_kernel(grid = 4, group = 4)]
    fn doubled(g: Group, out: &mut [u32]) {
        let tile = g.local::<[u32; 4]>();
        tile[g.local_id(0)] = 1;
        out[global_id(0)] = tile.map(|value| 2 * value)[3];
    }
    let q = Queue::host_checked();
    assert!(race(doubled.launch(&q, &mut q.zeros(4).unwrap())).contains("`tile[1]`"));
}

#[test]
fn a_neighbour_or_an_unused_reference_is_no_race() {
    let q = Queue::host_checked();
    for case in 0..PASSING {
        let launch = pass_by.launch(&q, case, 1, &mut q.zeros(4).unwrap(), &mut q.zeros(2).unwrap());
        assert!(launch.is_ok(), "case {case}: {launch:?}");
    }
}

#[test]
fn the_report_has_the_element_both_work_items_and_both_lines() {
    const LINE: u32 = line!() + 4;
    #[cl_kernel(grid = [2, 2])]
    fn shift(x: &mut [u32]) {
        let at = global_id(1) * 2 + global_id(0);
        let next = x[at + 2];
        x[at] = next;
    }
    let (q, file) = (Queue::host_checked(), file!());
    let (first, second) = (format!("{file}:{LINE}"), format!("{file}:{}", LINE + 1));
    assert_eq!(
        race(shift.launch(&q, &mut q.zeros(6).unwrap())),
        format!("data race on `x[2]`: work-item [0, 1] writes it at {second}, and work-item [0, 0] read it at {first}")
    );
    let [plain, checked] = ["host", "Host-Checked"].map(|name| Queue::select(name).unwrap());
    assert!(matches!(shift.launch(&plain, &mut plain.zeros(6).unwrap()), Err(cl_runtime::Error::Race { .. })));
    race(shift.launch(&checked, &mut checked.zeros(6).unwrap()));
}

#[cl_fn]
fn publish(g: Group, tile: &mut [[u32; 4]; 2], wait: bool) {
    tile[1][g.local_id(0)] = 1;
    if wait {
        g.barrier();
    }
}

#[cl_kernel(grid = 8, group = 4)]
fn in_groups(g: Group, flaw: u32, out: &mut [u32]) {
    let (item, next) = (g.local_id(0), (g.local_id(0) + 1) % 4);
    let tile = g.local::<[[u32; 4]; 2]>();
    publish(g, tile, flaw != 1);
    let seen = tile[1][next] + if flaw == 5 { tile[0][0] } else { 0 };
    // No barrier, as far as memory goes.
    let seen = g.shuffle_xor(seen, 1);
    if flaw == 2 || flaw == 5 && item == 0 {
        tile[usize::from(flaw == 2)][item] = 0;
    }
    out[0].atomic_add(seen);
    out[2 + global_id(0)] = seen;
    g.barrier();
    out[2 + g.id(0) * 4 + next] += 1;
    if flaw == 3 && item == 3 {
        out[1] = 1;
    }
    if flaw == 4 {
        out[2 + g.id(0) * 4 + next] = out[0];
    }
}

#[test]
fn a_barrier_orders_its_own_group_and_no_other() {
    let q = Queue::host_checked();
    let mut out = q.zeros(10).unwrap();
    in_groups.launch(&q, 0, &mut out).unwrap();
    assert_eq!(q.read(&out).unwrap(), [8, 0, 2, 2, 2, 2, 2, 2, 2, 2]);
    for (flaw, start, middle, end) in [
        (1, "`tile[1][1]`: work-item 1 writes", "work-item 0 read", "with no barrier between"),
        (2, "`tile[1][0]`: work-item 0 writes", "work-item 3 read", "with no barrier between"),
        (3, "`out[1]`: work-item 7 writes", "work-item 3 wrote", "in another group"),
        (4, "`out[0]`: work-item 4 atomically updates", "work-item 0 read", "in another group"),
        (5, "`tile[0][0]`: work-item 0 writes", "work-item 3 read", "with no barrier between"),
    ] {
        let message = race(in_groups.launch(&q, flaw, &mut q.zeros(10).unwrap()));
        assert!(message.contains(start) && message.contains(middle) && message.ends_with(end), "{flaw}: {message}");
    }
}

#[test]
fn work_items_may_share_an_element_by_its_bytes() {
    #[cl_kernel(grid = 8)]
    fn bytes(x: &mut [u32], overlap: usize) {
        as_bytes_mut(x)[global_id(0)..=global_id(0) + overlap].fill(1);
    }
    let q = Queue::host_checked();
    bytes.launch(&q, &mut q.zeros(3).unwrap(), 0).unwrap();
    assert!(race(bytes.launch(&q, &mut q.zeros(3).unwrap(), 1)).contains("`x[0]`: work-item 1"));
}

#[test]
fn sums_are_loaded_by_reads() {
    #[cl_kernel(grid = 32, group = 32)]
    fn fill_and_load(g: Group, x: &mut [f32], wait: bool) {
        x[g.rank()] = 1.0;
        if wait {
            g.barrier();
        }
        let mut sums = Accumulator::<16, 16>::zeros();
        g.load_sums(&mut sums, x, Window::new(2, 16), |_, element| element);
    }
    let q = Queue::host_checked();
    fill_and_load.launch(&q, &mut q.zeros(32).unwrap(), true).unwrap();
    assert!(race(fill_and_load.launch(&q, &mut q.zeros(32).unwrap(), false)).contains("`x[1]`: work-item 1 writes"));
}

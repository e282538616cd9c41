//! A name means what rustc says it means. `tests/ui/names` has the programs that are refused.

use cl_runtime::prelude::*;

/// Its methods disagree with `next`, so that a result shows which one ran.
#[derive(ClType)]
struct Ticks(u32);

#[cl_fn]
impl Iterator for Ticks {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }

    fn nth(&mut self, skipped: usize) -> Option<u32> {
        Some(100 + skipped as u32)
    }

    fn count(self) -> usize {
        200
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, mut combine: F) -> B {
        combine(start, 300)
    }

    fn find<P: FnMut(&u32) -> bool>(&mut self, _: P) -> Option<u32> {
        Some(400)
    }

    fn max(self) -> Option<u32> {
        Some(500)
    }
}

cases! {
    an_iterator_runs_its_own_methods(x: u32, in [3]) -> [u32; 7] {
        [
            Ticks(x).nth(2).unwrap(),
            Ticks(x).by_ref().nth(3).unwrap(),
            Ticks(x).skip(4).take(1).next().unwrap(),
            Ticks(x).count() as u32,
            Ticks(x).fold(1, |total, tick| total ^ tick),
            Ticks(x).find(|&tick| tick == 1).unwrap(),
            Ticks(x).max().unwrap(),
        ]
    } == [102, 103, 104, 200, 301, 400, 500];
}

#[derive(Clone, Copy, ClType, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Element {
    protons: u32,
}

#[cl_fn]
impl Element {
    fn atomic_mass(self, neutrons: u32) -> u32 {
        self.protons + neutrons
    }

    fn len(self) -> u32 {
        self.protons
    }
}

#[test]
fn a_method_is_not_atomic_by_its_name() {
    #[cl_kernel(grid = 4, group = 4)]
    fn rounds(g: Group, element: Element, counts: &mut [u32]) {
        for _ in 0..element.atomic_mass(1) {
            counts[g.local_id(0)] += 1;
            g.barrier();
        }
    }
    for q in crate::common::queues() {
        let mut counts = q.zeros(4).unwrap();
        rounds.launch(&q, Element { protons: 2 }, &mut counts).unwrap();
        assert_eq!(q.read(&counts).unwrap(), [3; 4]);
    }
}

#[cl_fn]
fn rank(cells: &mut [u32]) -> &mut u32 {
    &mut cells[0]
}

#[test]
fn a_race_is_found_through_a_helper_with_a_name_of_the_library() {
    #[cl_kernel(grid = 2)]
    fn racing(cells: &mut [u32]) {
        let cell = rank(cells);
        *cell = global_id(0) as u32;
    }
    let q = Queue::host_checked();
    let error = racing.launch(&q, &mut q.zeros(1).unwrap()).unwrap_err();
    assert!(error.to_string().contains("`cells[0]`"), "{error}");
}

#[test]
fn a_race_is_found_through_a_method_with_a_name_of_the_library() {
    #[cl_kernel(grid = 2)]
    fn racing(elements: &mut [Element]) {
        elements[global_id(0)].protons = elements[0].len();
    }
    let q = Queue::host_checked();
    let error = racing.launch(&q, &mut q.zeros(2).unwrap()).unwrap_err();
    assert!(error.to_string().contains("`elements[0]"), "{error}");
}

mod marked {
    use cl_runtime::prelude::*;

    #[cl_fn]
    pub fn double<T: Num>(x: T) -> T {
        x + x
    }

    #[cl_fn]
    pub fn triple(x: u32) -> u32 {
        3 * x
    }

    pub mod cmp {
        #[cl_runtime::cl_fn]
        pub fn max(a: u32, b: u32) -> u32 {
            a | b
        }
    }
}
use marked::{triple as renamed, *};

/// Hides the one in `marked`.
#[cl_fn]
fn triple(x: u32) -> u32 {
    333 * x
}

/// # Safety
///
/// `values` must not be empty.
#[cl_fn]
unsafe fn head<const SCALE: u32>(values: &[u32], change: impl Fn(u32) -> u32) -> u32 {
    // SAFETY: the caller's promise.
    SCALE * change(unsafe { *values.get_unchecked(0) })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ClType)]
struct Corner(u32, u32);

#[cl_fn]
impl Corner {
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }
}

#[cl_fn]
trait Backwards {
    fn reverse(&mut self);
}

#[cl_fn]
impl Backwards for [u32; 2] {
    fn reverse(&mut self) {
        *self = [!self[0], !self[1]];
    }
}

cases! {
    marked_functions_hide_others(x: u32, in [1]) -> [u32; 7] {
        let passed = x.checked_add(0).map(self::triple).map(double).unwrap();
        // SAFETY: the array has an element.
        let first = unsafe { head::<5>(&[x], renamed) };
        [double(x), self::triple(x), renamed(x), cmp::max(x, 4), std::cmp::max(x, 4), passed, first]
    } == [2, 333, 3, 5, 4, 666, 15];

    marked_methods_hide_others(x: u32, in [1]) -> [u32; 4] {
        let (corner, mut pair, mut longer) = (Corner(x, 9), [x, 2], [x, 2, 3]);
        pair.reverse();
        longer.reverse();
        [corner.max(Corner(5, 0)).1, corner.min(Corner(0, 7)).1, pair[0], longer[0]]
    } == [9, 7, !1, 3];

    a_standard_macro_may_have_any_path(x: u32, in [1, 2]) -> u32 {
        use std as standard;
        standard::assert_eq!(x, 1);
        core::assert_ne!(x, 0);
        x
    } == 1;
}

#[test]
fn a_variable_may_have_the_name_of_a_macro() {
    #[cl_kernel]
    fn apply(x: &mut u32, change: impl Fn(u32) -> u32) {
        *x = change(*x);
    }
    let matches = 10;
    for q in crate::common::queues() {
        let mut x = q.upload(&[1, 2]).unwrap();
        apply.launch(&q, &mut x, cl_closure!(|x| if matches!(x, 1) { matches } else { x })).unwrap();
        assert_eq!(q.read(&x).unwrap(), [10, 2]);
    }
}

mod named_like_a_dependency {
    use cl_runtime::prelude::*;

    #[cl_fn]
    fn image<T: Num>(x: T) -> T {
        x + x
    }

    #[cl_kernel]
    fn kernel(x: &mut u32) {
        *x = image(*x);
    }

    #[test]
    fn a_helper_is_found() {
        for q in crate::common::queues() {
            let mut x = q.upload(&[21]).unwrap();
            kernel.launch(&q, &mut x).unwrap();
            assert_eq!(q.read(&x).unwrap(), [42]);
        }
    }
}

mod noise {
    #[cl_runtime::cl_fn]
    pub fn hash(x: u32) -> u32 {
        x ^ 5
    }
}

#[cl_fn]
fn noise(x: u32) -> u32 {
    noise::hash(x) + 1
}

#[cl_fn]
fn mapped_total<'a, I>(items: I, change: impl Fn(&u32) -> u32) -> u32
where
    I: IntoIterator<Item = &'a u32>,
{
    items.into_iter().map(|item| change(item) + 1).sum()
}

#[cl_fn]
fn picked<'a, T: 'a, F: for<'b> Fn(&'b [T]) -> &'b T>(items: &'a [T], pick: F) -> &'a T {
    pick(items)
}

#[cl_fn]
fn drained(items: &mut impl Iterator) -> u32 {
    items.count() as u32
}

#[derive(Clone, Copy, ClType)]
enum Packed {
    Flag(bool),
    Low,
    High,
}

cases! {
    a_helper_stands_beside_a_module_of_its_name(x: u32, in [1]) -> [u32; 2] { [noise(x), [x].map(self::noise)[0]] } == [5, 5];

    functions_with_iterators_and_references_are_told_apart(x: u32, in [3]) -> [u32; 3] {
        [mapped_total(&[x, 1], |item| 2 * item), *picked(&[1, x], |items| &items[1]), drained(&mut (0..x))]
    } == [10, 3, 3];

    imported_variants_are_themselves(x: u32, in [0, 1, 2, 3]) -> u32 {
        use Packed::*;
        let packed = [Flag(true), Flag(false), Low, High][x as usize];
        match (&Ok::<_, u8>(&packed), x) {
            (Ok(Flag(true) | High), n) | (Err(_), n) => n + 10,
            (Ok(Low), _) => 1,
            (Ok(Flag(_)), _) => 2,
        }
    } == 10;

    constants_have_the_types_of_their_body(x: u32, in [0, 1]) -> u32 {
        #[derive(Clone, Copy)]
        enum Axis { X, Y(u32) }
        const AXES: [Axis; 2] = [Axis::X, Axis::Y(4)];
        fn size(axis: Axis) -> u32 { if let Axis::Y(size) = axis { size } else { 1 } }
        size(AXES[x as usize]) + size(Axis::X)
    } == 2;
}

#[test]
fn a_closure_from_the_host_names_imported_variants() {
    use Packed::*;

    #[cl_kernel]
    fn apply(x: &mut u32, change: impl Fn(u32) -> u32) {
        *x = change(*x);
    }
    let change = cl_closure!(|x: u32| match if x > 1 { Ok(High) } else { Err(x) } {
        Ok(Low | Flag(_)) => 0,
        Ok(High) => 7,
        Err(small) => small,
    });
    for q in crate::common::queues() {
        let mut x = q.upload(&[1, 2]).unwrap();
        apply.launch(&q, &mut x, change).unwrap();
        assert_eq!(q.read(&x).unwrap(), [1, 7]);
    }
}

/// Each name is one that only the integers of the other sign have.
#[cl_fn]
trait OtherSign: Sized {
    fn is_power_of_two(self) -> bool {
        false
    }

    fn signum(self) -> u32 {
        7
    }
}

#[cl_fn]
impl OtherSign for i32 {}

#[cl_fn]
impl OtherSign for u32 {}

cases! {
    a_number_has_only_the_methods_of_its_sign(x: u32, in [4]) -> (bool, bool, u32, i32) {
        (x.is_power_of_two(), (x as i32).is_power_of_two(), x.signum(), (x as i32).signum())
    } == (true, false, 7, 1);
}

#[cl_fn]
trait Sided {
    type Other: Copy;
}

#[cl_fn]
trait Word: Sided {
    fn wrapping_add(self, other: Self) -> Self;
    fn other(self) -> Self::Other;
}

#[cl_fn]
impl Sided for u16 {
    type Other = i16;
}

#[cl_fn]
impl Word for u16 {
    fn wrapping_add(self, other: Self) -> Self {
        <Self>::wrapping_add(self, other) ^ 1
    }

    fn other(self) -> Self::Other {
        Self::Other::MAX - self as Self::Other
    }
}

cases! {
    a_trait_forwards_to_an_integers_own_method(x: u16, in [7]) -> (u16, u16, i16) {
        (u16::wrapping_add(x, u16::MAX), Word::wrapping_add(x, u16::MAX), x.other())
    } == (6, 7, 32760);
}

//! A closure holds what Rust's would: the places that it uses, each moved, borrowed or reached through a reference.

use cl_runtime::prelude::*;

const STEPS: [i32; 3] = [1, 2, 3];
const FRESH: Counter = Counter { count: 10, limit: 0 };

#[derive(ClType)]
struct Counter {
    count: i32,
    limit: i32,
}

#[cl_fn]
impl Counter {
    fn step(&mut self) -> i32 {
        self.count += 1;
        self.count
    }

    fn finish(self) -> i32 {
        self.count + self.limit
    }
}

#[derive(Clone, Copy, ClType)]
struct Reader<'a> {
    rest: &'a [i32],
    taken: i32,
}

#[cl_fn]
impl Reader<'_> {
    fn first_two(&mut self) -> [i32; 2] {
        let first = || self.rest[0];
        self.rest = &self.rest[1..];
        [first(), self.rest[0]]
    }
}

#[cl_fn]
trait Advance {
    fn advance(&mut self);
}

#[cl_fn]
impl Advance for &[i32] {
    fn advance(&mut self) {
        *self = &self[1..];
    }
}

cases! {
    a_borrowed_variable_that_a_pattern_moves_from_is_moved(x: i32, in [3]) -> [i32; 2] {
        let mut pair = (Counter { count: x, limit: 0 }, 10);
        let moved = || {
            let whole = &pair;
            let second = whole.1;
            let (first, _) = pair;
            first.finish() + second
        };
        pair = (FRESH, 20);
        [moved(), pair.1]
    } == [13, 20];

    a_borrowed_variable_that_an_inner_closure_takes_is_moved(x: i32, in [3]) -> [i32; 2] {
        let mut counter = Counter { count: x, limit: 0 };
        let moved = || {
            counter.step();
            let inner = move || counter.finish();
            inner()
        };
        counter = FRESH;
        [moved(), counter.count]
    } == [4, 10];

    a_pattern_that_copies_leaves_the_variable_borrowed(x: i32, in [3]) -> [i32; 2] {
        let mut counter = Counter { count: x, limit: 7 };
        let mut step = || {
            let Counter { limit, .. } = counter;
            counter.step() + limit
        };
        [step(), counter.count]
    } == [11, 4];

    a_reference_in_a_field_is_kept(x: [i32; 3], in [[1, 2, 3]]) -> [i32; 4] {
        let mut reader = Reader { rest: &x, taken: 0 };
        let [first, second] = reader.first_two();
        let len = || reader.rest.len() as i32;
        reader = Reader { rest: &[], taken: 5 };
        [first, second, len(), reader.taken]
    } == [1, 2, 2, 5];

    a_reference_behind_another_is_kept(x: [i32; 2], in [[1, 2]]) -> [i32; 3] {
        let mut view = &x[..];
        let outer = &view;
        let (indexed, starred) = (|| outer[0], || (**outer)[0]);
        view = &view[1..];
        [indexed(), starred(), view[0]]
    } == [1, 1, 2];

    #[allow(clippy::needless_borrow)]
    the_innermost_reference_is_kept(x: [i32; 2], in [[1, 2]]) -> [i32; 5] {
        fn first(values: &[i32]) -> i32 { values[0] }
        let mut view = &x[..];
        let outer = &view;
        let outermost = &outer;
        let (passed, passed_twice) = (|| first(outer), || first(outermost));
        let (indexed, measured) = (|| outermost[0], || outermost.len() as i32);
        view = &view[1..];
        [passed(), passed_twice(), indexed(), measured(), view[0]]
    } == [1, 1, 1, 2, 2];

    a_reference_that_a_pattern_crosses_is_kept(x: [i32; 2], in [[1, 2]]) -> [i32; 2] {
        let mut pair = (&x[0], 0);
        let first = || { let (&value, _) = pair; value };
        pair.0 = &x[1];
        [first(), *pair.0]
    } == [1, 2];

    a_closure_outlives_the_holder_of_a_reference(x: [i32; 4], in [[1, 2, 3, 4]]) -> i32 {
        let readers = x.chunks(2).map(|rest| Reader { rest, taken: 0 });
        readers.flat_map(|reader| (0..2).map(|at| reader.rest[at])).fold(0, |digits, digit| 10 * digits + digit)
    } == 1234;

    what_a_closure_consumes_moves_into_it(x: i32, in [3]) -> [i32; 5] {
        let (mut range, mut counter) = (0..x, Counter { count: x, limit: 1 });
        let mut held = (Counter { count: x, limit: 2 }, 0);
        let count = || range.count() as i32;
        let finish = || { counter.step(); counter.finish() };
        let part = || { held.1 += 1; held.0.finish() };
        (range, counter) = (0..1, Counter { count: 0, limit: 0 });
        held.0 = Counter { count: 0, limit: 0 };
        [count(), finish(), part(), held.1, range.end + counter.count + held.0.count]
    } == [3, 5, 5, 1, 1];

    a_closure_that_another_consumes_moves_into_it(x: usize, in [2]) -> [usize; 2] {
        let make = |end: usize| { let range = 0..end; let count = || range.count(); || count() + 10 };
        let (first, second) = (make(x), make(5));
        [first(), second()]
    } == [12, 15];

    a_copy_stays_where_it_is(x: i32, in [3]) -> [i32; 4] {
        let (mut sum, mut counter) = (x, Counter { count: x, limit: 9 });
        let mut double = || { sum += sum; sum.abs() };
        let mut update = || { counter.step(); let Counter { limit, .. } = counter; Counter { limit, ..counter }.finish() };
        [double(), update(), sum, counter.count]
    } == [6, 13, 6, 4];

    #[allow(clippy::toplevel_ref_arg)]
    a_closure_changes_a_reference(x: [i32; 4], in [[1, 2, 3, 4]]) -> [i32; 3] {
        let (mut view, mut other, mut reader) = (&x[..], &x[..], Reader { rest: &x, taken: 0 });
        (0..2).for_each(|_| view.advance());
        (0..1).for_each(|_| { let ref mut cursor = other; *cursor = &x[1..] });
        (0..3).for_each(|_| { reader.rest.advance(); reader.taken += 1 });
        [view[0], other[0], reader.rest[0] + reader.taken]
    } == [3, 2, 7];

    a_whole_and_its_parts_are_one_capture(x: [i32; 3], in [[1, 2, 3]]) -> [i32; 3] {
        let mut reader = Reader { rest: &x, taken: 0 };
        let mut read = || {
            reader.taken += reader.rest[0];
            let [_, second] = reader.first_two();
            let inner = || reader.rest[1] + reader.taken;
            let copied = move || reader.taken;
            second + inner() + copied()
        };
        [read(), reader.taken, reader.rest[0]]
    } == [7, 1, 2];

    #[allow(const_item_mutation)]
    a_closure_changes_only_a_copy_of_a_constant(x: i32, in [5]) -> [i32; 4] {
        let step = || FRESH.step();
        let sum = || [1, 2].iter_mut().map(|value| { *value += x; *value }).sum();
        let fill = || { let view = &mut STEPS[1..]; view[0] = x; view[0] + STEPS[1] };
        [step(), step(), sum(), fill()]
    } == [11, 11, 13, 7];

    #[allow(const_item_mutation)]
    a_part_of_a_constant_is_borrowed_as_a_copy(at: usize, in [1, 0]) -> [i32; 3] {
        let view = if at > 0 { &mut [1, 2, 3][at..] } else { &mut [7; 9][..] };
        let other = if at > 0 { &mut [4, 5, 6][at] } else { &mut [8; 9][at] };
        view[0] += *other;
        *other += 1;
        let bound = match STEPS[at] {
            ref mut step if *step > 1 => { *step += 10; *step }
            _ => 0,
        };
        [view[0], *other, bound]
    } == [7, 6, 12];
}

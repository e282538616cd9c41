//! `cl_closure!`, passed to kernels of a user's own.

use cl_runtime::Error;
use cl_runtime::prelude::*;

use crate::common::queues;

#[cl_kernel]
fn apply<T: Element, F: Fn(T) -> T>(x: &mut T, f: F) {
    *x = f(*x);
}

/// Passes its closures on, across a barrier, and with references.
#[cl_kernel(grid = 4, group = 4)]
fn windows<F>(g: Group, x: &[i32], out: &mut [i32], mut measure: F, adjust: impl Fn(&mut i32) + Copy)
where
    F: FnMut(&[i32], usize) -> i32,
{
    let i = global_id(0);
    let shared = g.local::<[i32; 4]>();
    shared[i] = measure(&x[i..i + 2], i);
    g.barrier();
    out[i] = shared[3 - i];
    twice(&mut out[i], (adjust, 1u8).0);
}

#[cl_fn]
fn twice(place: &mut i32, change: impl Fn(&mut i32)) {
    change(place);
    change(place);
}

#[cl_fn]
fn square<T: Num>(x: T) -> T {
    x * x
}

fn applied<T: Element>(q: &Queue, x: &[T], f: impl Closure<Target: Fn(T) -> T>) -> Vec<T> {
    let mut x = q.upload(x).unwrap();
    apply.launch(q, &mut x, f).unwrap();
    q.read(&x).unwrap()
}

#[derive(Clone, Copy, ClType)]
struct Line {
    flip: bool,
    slope: f64,
    offset: i16,
}

#[cl_fn]
impl Line {
    fn at(self, x: f64) -> f64 {
        (if self.flip { -x } else { x }) * self.slope + f64::from(self.offset)
    }
}

struct Model {
    name: String,
    line: Line,
    steps: u8,
}

const TAPS: [f64; 1000] = [0.5; 1000];
const BIAS: f64 = 1000.0;
const DIGITS: &[u8] = b"12";

impl Model {
    const GAIN: f64 = 2.0;

    fn run(&mut self, q: &Queue, shift: &f64) -> Vec<f64> {
        self.name.push('!');
        let f = cl_closure!(|x| {
            const HALF: f64 = 0.5;
            let mut total = self.line.at(x) + *shift + BIAS;
            #[unroll]
            for _ in 0..self.steps {
                total += TAPS[x as usize] * Self::GAIN;
            }
            if x > 1.5 {
                return total + HALF + self::DIGITS.iter().map(|&digit| f64::from(digit - b'0') * BIAS).sum::<f64>();
            }
            Some(total).filter(|_| self.line.flip).map(self::square).unwrap_or(f64::MAX)
        });
        applied(q, &[1.0, 2.0], f)
    }
}

#[test]
fn captures_fields_and_uses_helpers_and_constants() {
    let mut model = Model { name: String::new(), line: Line { flip: true, slope: 3.0, offset: -990 }, steps: 2 };
    for q in queues() {
        assert_eq!(model.run(&q, &1.0), [100.0, 3007.5]);
    }
}

fn polynomial<T: Num, const SHIFT: usize>(scale: T) -> impl Closure<Target: Fn(T) -> T> {
    cl_closure!(move |x| square(x) * scale + T::ONE + SHIFT.cast::<T>())
}

#[test]
fn works_in_generic_functions_and_calls_other_closures() {
    for q in queues() {
        for scale in [2, 3] {
            let inner = polynomial::<u8, 10>(scale);
            assert_eq!(inner(1), 11 + scale);
            let outer = cl_closure!(|x| (inner)(x) - (inner)(0));
            assert_eq!(applied(&q, &[1, 2], outer), [scale, 4 * scale]);
        }
    }
}

#[test]
fn parameters_take_their_types_from_the_kernel() {
    for q in queues() {
        let (x, mut out, step) = (q.upload(&[1, -2, 3, -4, 5]).unwrap(), q.zeros(4).unwrap(), 100);
        let launched = windows.launch(
            &q,
            &x,
            &mut out,
            cl_closure!(|pair, i| pair[0].abs() * pair[1].abs() + i as i32),
            cl_closure!(|value| *value += step),
        );
        launched.unwrap();
        assert_eq!(q.read(&out).unwrap(), [223, 214, 207, 202]);
    }
}

#[test]
fn a_macro_keeps_its_variables_apart_from_the_callers() {
    macro_rules! times {
        ($factor:expr) => {
            cl_closure!(|x| x * $factor)
        };
    }
    let x = 5;
    for q in queues() {
        assert_eq!(applied(&q, &[1i32, 2], times!(x + 1)), [6, 12]);
    }
}

#[test]
fn a_fault_names_the_closures_line() {
    for q in queues() {
        let (mut x, table) = (q.upload(&[1usize, 7]).unwrap(), [4, 5, 6]);
        let (launched, line) = (apply.launch(&q, &mut x, cl_closure!(|i| table[i])), line!());
        let Err(Error::Fault(fault)) = launched.and_then(|()| q.finish()) else { panic!("no fault") };
        assert_eq!((fault.file.as_str(), fault.line), (file!(), line));
        assert_eq!(fault.message, "index out of bounds: the len is 3 but the index is 7");
    }
}

//! Floats: bit for bit where Rust defines the bits, and close where it leaves them to a maths library.

use cl_runtime::prelude::*;

use crate::harness::pairs;

macro_rules! any_float {
    ($($module:ident $ty:ident)*) => {$(
        mod $module {
            use super::*;

            fn edges() -> Vec<[$ty; 2]> {
                let mut rng = fastrand::Rng::with_seed(1);
                let special = [0.0, -0.0, 0.5, -2.5, 3.0, 1e-3, 3e9, -1e19, 2e38, $ty::MAX, $ty::MIN_POSITIVE / 4.0, $ty::INFINITY, $ty::NAN];
                pairs(&Vec::from_iter(special.into_iter().chain((0..20).map(|_| (rng.$ty() - 0.5) * 1000.0))))
            }

            cases! {
                exact(x: [$ty; 2], in edges()) -> [$ty; 23] {
                    let [a, b] = x;
                    [
                        a + b, a - b, a * b, a / b, a % b, -a, a.sqrt(), a.mul_add(b, a), a.abs(), a.floor(), a.ceil(), a.round(),
                        a.round_ties_even(), a.trunc(), a.fract(), a.signum(), a.copysign(b), a.min(b) + 0.0, a.clamp(-1.0, 2.0),
                        a.rem_euclid(b), a.div_euclid(b), a.to_degrees() + b.to_radians(), a.midpoint(b),
                    ]
                }

                #[allow(clippy::unnecessary_cast)]
                casts_and_tests(x: [$ty; 2], in edges()) -> [i128; 11] {
                    let [a, b] = x;
                    let tests = [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_subnormal(), a.is_sign_positive(), a < b, a != b];
                    let tests = tests.iter().fold(0, |bits, &test| 2 * bits + i128::from(test));
                    let narrowed = if a.is_nan() { 0 } else { (a as f32).to_bits() };
                    [a as i8 as _, a as u16 as _, a as i32 as _, a as u32 as _, a as i64 as _, a as u64 as _, a as _, a as u128 as _, narrowed.into(), tests, a.total_cmp(&b) as _]
                }
            }

            #[test]
            fn library_functions_are_close() {
                #[cl_fn]
                fn all(x: $ty) -> [$ty; 22] {
                    [
                        x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log2(), x.log10(), x.ln_1p(), x.log(3.0), x.powf(1.7), x.powi(-3), x.cbrt(),
                        x.sin_cos().0, x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(2.0), x.sinh(), x.tanh(), x.asinh(), x.hypot(2.0),
                    ]
                }

                #[cl_kernel]
                fn apply(x: &$ty, out: &mut [$ty; 22]) {
                    *out = all(*x);
                }

                let (q, inputs) = (crate::common::device(), [0.01, 0.3, 0.9]);
                let mut out = q.zeros(3).unwrap();
                apply.launch(&q, &q.upload(&inputs).unwrap(), &mut out).unwrap();
                for (x, results) in inputs.into_iter().zip(q.read(&out).unwrap()) {
                    for (at, (result, plain)) in results.into_iter().zip(all(x)).enumerate() {
                        assert!((result / plain - 1.0).abs() <= 16.0 * $ty::EPSILON, "function {at} of {x}: {result}, not {plain}");
                    }
                }
            }
        }
    )*};
}
any_float!(of_f32 f32 of_f64 f64);

#[test]
fn fast_math_stays_close() {
    #[cl_kernel(fast_math)]
    fn norm(out: &mut f32, x: &[f32; 2]) {
        *out = (x[0] * x[0] + x[1] * x[1]).sqrt() / 5.0;
    }
    let q = crate::common::device();
    let mut out = q.zeros(1).unwrap();
    norm.launch(&q, &mut out, &q.upload(&[[3.0, 4.0]]).unwrap()).unwrap();
    assert!((q.read(&out).unwrap()[0] - 1.0).abs() < 1e-5);
    assert!(norm::SOURCE.contains("FP_CONTRACT ON"));
}

//! `num_complex::Complex`.

use cl_runtime::prelude::*;
use num_complex::{Complex, Complex32, Complex64};

use crate::harness::pairs;

fn samples() -> Vec<Complex32> {
    pairs(&[0.0, -0.0, 0.1, -3.7, 1e30, f32::INFINITY, f32::NEG_INFINITY, f32::NAN])
        .into_iter()
        .map(|[re, im]| Complex::new(re, im))
        .collect()
}

cases! {
    #[allow(clippy::op_ref)]
    arithmetic([a, b]: [Complex32; 2], in pairs(&samples())) -> [Complex32; 14] {
        let (x, mut c, mut d) = (b.re, a, a);
        c *= b;
        c -= &x;
        d /= &b;
        d += Complex::I;
        let chosen = if a == b || a.is_nan() { Complex::from(x) } else { Complex::new(a.norm_sqr(), a.l1_norm()) };
        [a + b, &a - b, a * &b, &a / &b, a * x + x, a / x, x - a, x / a, 2.0 * a, c, d, -a.conj().inv(), chosen, [a, b].iter().sum()]
    }

    of_integers([a, b]: [Complex<i8>; 2], in pairs(&[(3, -4), (0, 0), (100, 1)].map(|(re, im)| Complex::new(re, im)))) -> Complex<i8> {
        a * b / b
    }
}

#[test]
fn the_polar_functions_are_as_close_as_the_drivers() {
    #[cl_kernel]
    fn polar(z: &Complex64, out: &mut [Complex64; 3]) {
        let (radius, angle) = z.to_polar();
        *out = [z.exp(), z.ln(), Complex::cis(angle).scale(radius)];
    }
    let inputs =
        Vec::from_iter(samples().into_iter().filter(|z| z.im != 1e30).map(|z| Complex::new(z.re.into(), z.im.into())));
    let outputs = [Queue::host(), crate::common::device()].map(|q| {
        let mut out = q.zeros(inputs.len()).unwrap();
        polar.launch(&q, &q.upload(&inputs).unwrap(), &mut out).and_then(|()| q.read(&out)).unwrap()
    });
    let [host, device] = [0, 1].map(|side| bytemuck::cast_slice::<_, f64>(&outputs[side]));
    for (at, (want, got)) in host.iter().zip(device).enumerate() {
        let is_close = want == got || want.is_nan() && got.is_nan() || (want - got).abs() <= 1e-14 * want.abs();
        assert!(is_close, "{got} for {want}, from {}", inputs[at / 6]);
    }
}

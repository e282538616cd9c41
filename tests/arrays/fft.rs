//! The FFT, against the sum that defines it.

use std::f64::consts::TAU;

use cl_runtime::Result;
use cl_runtime::kernels::*;
use cl_runtime::prelude::*;
use num_complex::{Complex, Complex64};

use crate::common::{device, queues};
use crate::refusal;

fn signal(len: usize) -> Vec<Complex64> {
    let mut rng = fastrand::Rng::with_seed(1);
    Vec::from_iter((0..len).map(|_| Complex::new(f64::from(rng.f32() - 0.5), f64::from(rng.f32() - 0.5))))
}

/// One point of the transform along the axes of this shape, which may repeat.
fn point(x: &[Complex64], shape: &[usize], at: usize) -> Complex64 {
    let size: usize = shape.iter().product();
    let term = |from: usize| {
        let (mut stride, mut turns) = (1, 0.0);
        for len in shape.iter().rev() {
            turns += (from / stride % len * (at / stride % len) % len) as f64 / *len as f64;
            stride *= len;
        }
        x[at / size * size + from] * Complex::cis(-TAU * turns)
    };
    (0..size).map(term).sum()
}

/// Compares some points of the transform, and all of its inverse.
fn check<T: FftFloat>(q: &Queue, shape: &[usize], axes: usize, tolerance: f64) -> Result<()> {
    let (host, transformed) = (signal(shape.iter().product()), &shape[shape.len() - axes..]);
    let x = q.upload(&Vec::from_iter(host.iter().map(|z| [z.re.cast::<T>(), z.im.cast()])))?;
    let (mut spectrum, mut back) = (q.zeros(x.len())?, q.zeros(x.len())?);
    fftn.launch(q, &x, &mut spectrum, shape, axes)?;
    ifftn.launch(q, &spectrum, &mut back, shape, axes)?;
    let distance = |[re, im]: [T; 2], expected: Complex64| (Complex64::new(re.cast(), im.cast()) - expected).norm();
    let scale = (transformed.iter().product::<usize>() as f64).sqrt();
    for (at, found) in q.read(&spectrum)?.into_iter().enumerate().step_by(x.len() / 13 + 1) {
        assert!(distance(found, point(&host, transformed, at)) < tolerance * scale, "{at} of {shape:?} on {q:?}");
    }
    assert!(q.read(&back)?.into_iter().zip(host).all(|(found, z)| distance(found, z) < tolerance), "{shape:?}");
    Ok(())
}

#[test]
fn rows_of_any_length() -> Result<()> {
    for q in queues() {
        let long: &[usize] = if q.is_host() { &[] } else { &[256, 512, 1000, 4096, 10_007, 1 << 16] };
        for &len in [0, 1, 2, 3, 17, 64, 105].iter().chain(long) {
            check::<f32>(&q, &[3, len], 1, 1e-5)?;
        }
    }
    Ok(())
}

#[test]
fn several_axes_in_f64() -> Result<()> {
    check::<f64>(&device(), &[2, 64, 19], 2, 1e-14)?;
    check::<f64>(&device(), &[19, 2, 8], 3, 1e-14)
}

#[test]
fn real_arrays_keep_half_of_their_spectrum() -> Result<()> {
    for (q, len) in queues().iter().flat_map(|q| [2, 3, 64].map(|len| (q, len))) {
        let (host, kept) = (Vec::from_iter(signal(3 * len).iter().map(|z| Complex::from(z.re))), len / 2 + 1);
        let x = q.upload(&Vec::from_iter(host.iter().map(|z| z.re as f32)))?;
        let (mut spectrum, mut back) = (q.zeros::<Complex<f32>>(3 * kept)?, q.zeros(3 * len)?);
        for axes in [1, 2] {
            rfftn.launch(q, &x, &mut spectrum, &[3, len], axes)?;
            for (at, found) in q.read(&spectrum)?.into_iter().enumerate() {
                let expected = point(&host, &[3, len][2 - axes..], at / kept * len + at % kept);
                assert!((Complex64::new(found.re.into(), found.im.into()) - expected).norm() < 1e-4);
            }
            irfftn.launch(q, &spectrum, &mut back, &[3, len], axes)?;
            assert!(q.read(&back)?.into_iter().zip(&host).all(|(found, z)| (f64::from(found) - z.re).abs() < 1e-5));
        }
    }
    Ok(())
}

#[test]
fn wrong_sizes_are_refused() -> Result<()> {
    let q = Queue::host();
    let (x, mut out) = (q.zeros::<[f32; 2]>(6)?, q.zeros(6)?);
    assert!(refusal(fft.launch(&q, &x, &mut out, 2, 4)).contains("`x`"));
    assert!(refusal(fftn.launch(&q, &x, &mut out, &[2, 3], 3)).contains("`axes` is 3"));
    assert!(refusal(fft.launch(&q, &x, &mut out, 0, 1 << 32)).contains("2^31"));
    Ok(())
}

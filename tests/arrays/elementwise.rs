//! Maps and arithmetic, against the same in plain Rust.

use cl_runtime::kernels::*;
use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};

use crate::common::queues;
use crate::refusal;

#[test]
fn map_and_its_gradient() -> Result<()> {
    for q in queues() {
        let (lhs, mut out) = (q.upload(&[1, 2, 3, 4, 5, 6])?, q.zeros(6)?);
        map.launch(&q, &lhs, &mut out, cl_closure!(|x| x * 2))?;
        assert_eq!(q.read(&out)?, [2, 4, 6, 8, 10, 12]);

        let (mut lhs_grad, out_grad) = (q.upload(&[1, 2, 3, 4, 5, 6])?, q.upload(&[1; 6])?);
        map_gradient.launch(&q, &lhs, &mut lhs_grad, &out_grad, cl_closure!(|x| x * 2 + 1))?;
        assert_eq!(q.read(&lhs_grad)?, [4, 7, 10, 13, 16, 19]);
    }
    Ok(())
}

#[test]
fn maps_change_types_and_work_in_place() -> Result<()> {
    for q in queues() {
        for len in [0, 1, 2051] {
            let (floats, bytes) =
                (Vec::from_iter((0..len).map(|i| i as f32)), Vec::from_iter((0..len).map(|i| i as u8)));
            let (mut x, y, mut pairs, shift) = (q.upload(&floats)?, q.upload(&bytes)?, q.zeros(len)?, len as f32);
            map_in_place.launch(&q, &mut x, cl_closure!(|x| x.sqrt() + shift))?;
            zip_map_in_place.launch(&q, &mut x, &y, cl_closure!(|x, y| x - f32::from(y)))?;
            zip_map.launch(&q, &x, &y, &mut pairs, cl_closure!(|x, y| [x.to_bits(), y.count_ones()]))?;
            let expected =
                floats.iter().zip(&bytes).map(|(x, &y)| [(x.sqrt() + shift - f32::from(y)).to_bits(), y.count_ones()]);
            assert_eq!(q.read(&pairs)?, Vec::from_iter(expected));
        }
    }
    Ok(())
}

#[test]
fn arithmetic_is_rusts() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let [left, right] = [(); 2].map(|()| Vec::from_iter((0..1027).map(|_| rng.f32() + 0.5)));
    let each = |f: fn(f32, f32) -> f32| Vec::from_iter(left.iter().zip(&right).map(|(&x, &y)| f(x, y)));
    for q in queues() {
        let (x, y, mut out) = (q.upload(&left)?, q.upload(&right)?, q.zeros(left.len())?);
        sub.launch(&q, &x, &y, &mut out)?;
        assert_eq!(q.read(&out)?, each(|x, y| x - y));
        div_in_place.launch(&q, &mut out, &y)?;
        axpy.launch(&q, 0.3, &x, &mut out)?;
        scale_in_place.launch(&q, 1.7, &mut out)?;
        assert_eq!(q.read(&out)?, each(|x, y| ((x - y) / y + 0.3 * x) * 1.7));
        scale.launch(&q, 0.1, &y, &mut out)?;
        assert_eq!(q.read(&out)?, each(|_, y| 0.1 * y));
    }
    Ok(())
}

#[test]
fn bad_input_is_an_error() -> Result<()> {
    for q in queues() {
        let (x, mut out) = (q.upload(&[1i8, 0])?, q.zeros(2)?);
        let divided = div.launch(&q, &x, &x, &mut out).and_then(|()| q.finish());
        assert!(matches!(divided, Err(Error::Fault(fault)) if fault.message == "attempt to divide by zero"));
        let text = refusal(div.launch(&q, &x, &q.zeros(3)?, &mut out));
        assert!(text.contains("div") && text.contains("`y` has 3 elements, but `x` has 2"), "{text}");
    }
    Ok(())
}

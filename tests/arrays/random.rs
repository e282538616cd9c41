//! The generator and the kernels that fill buffers from it.

use cl_runtime::Result;
use cl_runtime::kernels::*;
use cl_runtime::prelude::*;

use crate::common::{device, queues};
use crate::refusal;

#[cl_kernel]
fn encrypt(counter: &mut [u32; 4], key: &[u32; 2]) {
    *counter = Philox::block(*key, *counter);
}

/// The known answers that the generator's authors publish with Random123.
#[test]
fn blocks_are_the_published_ones() -> Result<()> {
    for q in queues() {
        let mut blocks = q.upload(&[[0; 4], [u32::MAX; 4], [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]])?;
        encrypt.launch(&q, &mut blocks, &q.upload(&[[0; 2], [u32::MAX; 2], [0xa4093822, 0x299f31d0]])?)?;
        let expected = [
            [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
            [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
        ];
        assert_eq!(q.read(&blocks)?, expected);
    }
    Ok(())
}

#[test]
fn fills_have_the_bits_of_the_generator_on_the_host() -> Result<()> {
    fn uniform<T: RandomFloat>(q: &Queue, len: usize) -> Result<()> {
        let (mut out, mut generator) = (q.zeros(len)?, Philox::new(7, 0));
        let (low, high) = (0.1.cast::<T>(), 0.8.cast::<T>());
        fill_uniform.launch(q, &mut out, 7, low, high)?;
        assert_eq!(q.read(&out)?, Vec::from_iter((0..len).map(|_| low + (high - low) * generator.uniform())));
        Ok(())
    }
    for (q, len) in queues().iter().flat_map(|q| [0, 3, 1001].map(|len| (q, len))) {
        uniform::<f32>(q, len)?;
        uniform::<f64>(q, len)?;
        let mut out = q.zeros(len)?;
        fill_integers.launch(q, &mut out, 7, -100i8..100)?;
        let expected = (0..len as u64).map(|at| (Philox::new(7, at).below(200) as i64 - 100) as i8);
        assert!(q.read(&out)?.into_iter().eq(expected));
        assert!(refusal(fill_integers.launch(q, &mut out, 7, 5..5)).contains("5..5"));
    }
    Ok(())
}

#[test]
fn normal_draws_have_the_moments_of_their_distribution() -> Result<()> {
    let q = device();
    let mut out = q.zeros(400_001)?;
    fill_normal.launch(&q, &mut out, 1, 3.0f32, 2.0)?;
    let draws = q.read(&out)?;
    for (power, expected, tolerance) in [(1, 0.0, 0.01), (2, 1.0, 0.01), (3, 0.0, 0.03), (4, 3.0, 0.06)] {
        let moment = draws.iter().map(|x| (f64::from(x - 3.0) / 2.0).powi(power)).sum::<f64>() / draws.len() as f64;
        assert!((moment - expected).abs() < tolerance, "moment {power} is {moment}");
    }
    Ok(())
}

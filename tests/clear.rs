//! `clear` over element types and lengths whose bytes fill no whole store.

mod common;

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use cl_runtime::kernels::clear;
use cl_runtime::prelude::*;
use common::queues;

fn check<T: Element + Pod + Debug>(value: T, lengths: impl IntoIterator<Item = usize> + Clone) {
    for q in queues() {
        for len in lengths.clone() {
            let mut buffer = q.upload(&vec![value; len]).unwrap();
            clear.launch(&q, &mut buffer).unwrap();
            let result = q.read(&buffer).unwrap();
            let first_set_byte = bytemuck::cast_slice::<T, u8>(&result).iter().position(|&byte| byte != 0);
            assert_eq!((result.len(), first_set_byte), (len, None), "{value:?} on {}", q.device().name());
        }
    }
}

#[test]
fn narrow_and_odd() {
    for q in queues() {
        let mut buffer = q.upload(&[15i16, 30, 21, 5, 8]).unwrap();
        clear.launch(&q, &mut buffer).unwrap();
        assert_eq!(q.read(&buffer).unwrap(), [0; 5]);
    }
}

#[test]
fn bytes_of_every_remainder() {
    check(0xffu8, (0..=33).chain([4095, 4096, 4097, 1_000_003]));
}

#[test]
fn floats_that_no_arithmetic_zeroes() {
    check(f32::NAN, [0, 1, 7, 70_001]);
    check(-0.0f64, [3]);
}

#[test]
fn arrays_vectors_and_structs() {
    #[derive(Clone, Copy, Debug, ClType, Pod, Zeroable)]
    #[repr(C)]
    struct Particle {
        position: [f32; 3],
        kind: u16,
        flags: [u8; 6],
    }
    check([0xffu8; 3], [1, 11, 1367]);
    check(Vector::<f32, 8>::splat(1.0), [129]);
    check(Particle { position: [1.0; 3], kind: 2, flags: [3; 6] }, [1, 207]);
}

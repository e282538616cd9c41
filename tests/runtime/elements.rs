//! Elements that are not plain bytes: with `bool`s, padding and enums.

use cl_runtime::prelude::*;

use crate::common::queues;

#[derive(Clone, Copy, Debug, PartialEq, ClType)]
enum Material {
    Mirror,
    Matte(f32),
    Glass { index: f64, is_tinted: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, ClType)]
struct Hit {
    is_near: bool,
    materials: [Material; 2],
    bounce: Option<(u8, char)>,
}

#[derive(Clone, Copy, Debug, PartialEq, ClType)]
struct Padded(bool, u64, u16);

#[derive(Clone, Copy, Debug, PartialEq, ClType)]
enum Suit {
    Clubs = 1,
    Hearts = -3,
}

#[cl_fn]
fn bounced(mut hit: Hit) -> Hit {
    hit.materials.swap(0, 1);
    if let Material::Matte(shade) = hit.materials[0] {
        hit.materials[0] = Material::Glass { index: shade.into(), is_tinted: hit.is_near };
    }
    Hit { is_near: !hit.is_near, bounce: hit.bounce.xor(Some((7, 'é'))), ..hit }
}

#[test]
fn enums_with_data_go_to_a_kernel_and_back() {
    #[cl_kernel(grid = hits.len())]
    fn bounce(hits: &mut [Hit], padded: &mut [Padded]) {
        let i = global_id(0);
        hits[i] = bounced(hits[i]);
        padded[i].1 += u64::from(padded[i].2) * u64::from(padded[i].0);
    }
    let glass = Material::Glass { index: 1.5, is_tinted: true };
    let hits = [
        Hit { is_near: true, materials: [glass, Material::Matte(0.25)], bounce: None },
        Hit { is_near: false, materials: [Material::Mirror, glass], bounce: Some((1, 'a')) },
        Hit { is_near: true, materials: [Material::Matte(2.0); 2], bounce: None },
    ];
    for q in queues() {
        let (mut on_device, mut padded) =
            (q.upload(&hits).unwrap(), q.upload(&[Padded(true, 1, 2), Padded(false, 3, 4)]).unwrap());
        bounce.launch(&q, &mut on_device.view_mut(1..).unwrap(), &mut padded).unwrap();
        assert_eq!(q.read(&on_device).unwrap(), [hits[0], bounced(hits[1]), bounced(hits[2])]);
        assert_eq!(q.read(&padded).unwrap(), [Padded(true, 3, 2), Padded(false, 3, 4)]);

        let mut other = q.zeros::<Hit>(4).unwrap();
        q.fill(&mut other.view_mut(2..).unwrap(), hits[1]).unwrap();
        q.copy_ranges(&on_device, &mut other, [(0..1, 1)]).unwrap();
        let zero = Hit { is_near: false, materials: [Material::Mirror; 2], bounce: None };
        assert_eq!(q.read(&other).unwrap(), [zero, hits[0], hits[1], hits[1]]);
    }
}

#[test]
fn an_enum_without_a_zero_can_be_uploaded_but_not_zeroed() {
    #[cl_kernel]
    fn number(suit: &Suit, out: &mut i32) {
        *out = *suit as i32;
    }
    for q in queues() {
        assert!(q.zeros::<Suit>(1).unwrap_err().to_string().contains("no discriminant 0"));
        let (suits, mut out) = (q.upload(&[Suit::Hearts, Suit::Clubs]).unwrap(), q.zeros(2).unwrap());
        number.launch(&q, &suits, &mut out).unwrap();
        assert_eq!((q.read(&suits).unwrap(), q.read(&out).unwrap()), (vec![Suit::Hearts, Suit::Clubs], vec![-3, 1]));
    }
}

#[test]
fn a_buffer_can_be_optional() {
    #[cl_kernel(grid = 2)]
    fn biased(bias: Option<&[i32]>, copy: Option<&mut [i32]>, out: &mut [i32]) {
        let i = global_id(0);
        out[i] += bias.map_or(1, |bias| bias[i]);
        if let Some(copy) = copy {
            copy[i] = out[i];
        }
    }
    for q in queues() {
        let (mut out, mut copy) = (q.zeros(2).unwrap(), q.zeros(2).unwrap());
        biased.launch(&q, None, Some(&mut copy), &mut out).unwrap();
        biased.launch(&q, Some(&q.upload(&[10, 20]).unwrap()), None, &mut out).unwrap();
        assert_eq!((q.read(&out).unwrap(), q.read(&copy).unwrap()), (vec![11, 21], vec![1, 1]));
    }
}

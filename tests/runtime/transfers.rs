//! Writing, filling, copying, mapping and pinned memory.

use std::fmt::Debug;

use cl_runtime::prelude::*;

use crate::common::queues;
use crate::{add, refusal};

#[test]
fn fill_takes_elements_of_any_size() {
    fn check<T: Element + bytemuck::Zeroable + PartialEq + Debug>(q: &Queue, value: T) {
        for (start, end) in [(0, 0), (0, 1), (1, 2), (3, 70), (16, 48), (0, 77)] {
            let (mut buffer, mut expected) = (q.zeros(77).unwrap(), vec![T::zeroed(); 77]);
            q.fill(&mut buffer.view_mut(start..end).unwrap(), value).unwrap();
            expected[start..end].fill(value);
            assert_eq!(q.read(&buffer).unwrap(), expected, "{start}..{end} on {q:?}");
        }
    }
    for q in queues() {
        check(&q, 7u8);
        check(&q, -1i16);
        check(&q, 0.1f64);
        check(&q, [1u8, 2, 3]);
        check(&q, [5u32; 3]);
        check(&q, [1.0f32, 2.0, 3.0]);
        check(&q, std::array::from_fn::<u64, 32, _>(|index| index as u64));
    }
}

#[test]
fn many_ranges_are_copied_in_order_or_not_at_all() {
    for q in queues() {
        let (from, mut to) = (q.upload(&[1, 2, 3, 4, 5]).unwrap(), q.zeros(6).unwrap());
        q.copy_ranges(&from, &mut to, [(0..3, 1), (4..5, 2), (2..2, 6), (3..4, 5)]).unwrap();
        for bad in [(4..6, 0), (0..2, 5), (0..2, usize::MAX)] {
            assert!(refusal(q.copy_ranges(&from, &mut to, [(0..5, 0), bad])).contains("is not within a buffer"));
        }
        let mut read = [9; 6];
        q.read_into(&to, &mut read).unwrap();
        assert_eq!(read, [0, 1, 5, 3, 0, 4]);
    }
}

#[test]
fn unequal_lengths_are_refused() {
    for q in queues() {
        let (mut two, three) = (q.zeros::<u8>(2).unwrap(), q.zeros(3).unwrap());
        assert_eq!(refusal(q.write(&mut two, &[0; 3])), "`write`: `elements` has 3 elements, but `buffer` has 2");
        assert_eq!(refusal(q.read_into(&two, &mut [])), "`read_into`: `buffer` has 2 elements, but `elements` has 0");
        assert_eq!(refusal(q.copy(&three, &mut two)), "`copy`: `from` has 3 elements, but `to` has 2");
        assert!(refusal(q.read_async(&three, &mut q.pinned(2).unwrap())).contains("`buffer` has 3 elements"));
    }
}

#[test]
fn large_transfers_at_an_odd_offset() {
    let elements = Vec::from_iter((0..5_000_003u32).map(|index| index.wrapping_mul(0x9e37_79b9)));
    let q = crate::common::device();
    let mut buffer = q.zeros(elements.len() + 2).unwrap();
    q.write(&mut buffer.view_mut(1..=elements.len()).unwrap(), &elements).unwrap();
    assert!(q.read(&buffer).unwrap() == [&[0], &elements[..], &[0]].concat());
}

#[test]
fn a_mapping_on_unified_memory_is_the_buffer_itself() {
    for q in queues() {
        let mut buffer = q.upload(&[1, 2, 3]).unwrap();
        q.map_mut(&mut buffer).unwrap()[1] = 10;
        add.launch(&q, &mut buffer, 1).unwrap();
        let tail = buffer.view(1..).unwrap();
        let (whole, tail) = (q.map(&buffer).unwrap(), q.map(&tail).unwrap());
        assert_eq!((&*whole, &*tail), (&[2, 11, 4][..], &[11, 4][..]));
        // Rusticl maps a copy.
        let is_in_place = q.device().has_unified_memory() && q.device().platform() != "rusticl";
        assert!(!is_in_place || whole[1..].as_ptr() == tail.as_ptr());
        assert!(q.map(&q.zeros::<u64>(0).unwrap()).unwrap().is_empty());
    }
}

#[test]
fn a_forgotten_mapping_keeps_commands_away() {
    for q in queues() {
        let mut buffer = q.zeros(1).unwrap();
        std::mem::forget(q.map_mut(&mut buffer).unwrap());
        assert_eq!(refusal(add.launch(&q, &mut buffer, 1)), "`add`: `x` shares memory with a buffer that is mapped");
    }
}

#[test]
fn pinned_memory_waits_for_its_transfers() {
    const LEN: usize = 1 << 18;
    for q in queues() {
        let (uploads, downloads) = (q.sibling().unwrap(), q.sibling().unwrap());
        let (mut source, mut buffer) = (q.pinned::<u64>(LEN).unwrap(), q.zeros(LEN).unwrap());
        let mut results = Vec::from_iter((0..4).map(|_| q.pinned(LEN).unwrap()));
        assert!(source.as_slice().unwrap() == vec![0; LEN]);
        for (round, result) in (0..).zip(&mut results) {
            source.as_mut_slice().unwrap().fill(round);
            uploads.write_async(&mut buffer, &source).unwrap();
            add.launch(&q, &mut buffer, 100).unwrap();
            downloads.read_async(&buffer, result).unwrap();
        }
        // Dropped in flight.
        uploads.write_async(&mut buffer, &source).unwrap();
        drop(source);
        downloads.read_async(&buffer, &mut q.pinned(LEN).unwrap()).unwrap();
        assert!((100..).zip(&results).all(|(value, result)| result.as_slice().unwrap() == vec![value; LEN]));
        assert!(q.read(&buffer).unwrap() == vec![3; LEN]);
        q.read_async(&q.zeros::<u8>(0).unwrap(), &mut q.pinned(0).unwrap()).unwrap().wait().unwrap();
    }
}

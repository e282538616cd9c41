//! Views and casts.

use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::common::queues;
use crate::{add, copy, refusal};

#[cl_kernel(grid = out.len().div_ceil(4))]
fn copy_wide(out: &mut [u64], x: &[u64]) {
    let at = 4 * global_id(0);
    if at + 4 <= x.len() {
        Vector::<u64, 4>::load(x, at).store(out, at);
    } else {
        out[at..].copy_from_slice(&x[at..]);
    }
}

#[test]
fn random_commands_on_views_agree_with_slices() {
    for q in queues() {
        let (mut rng, lanes) = (Rng::with_seed(1), [q.clone(), q.sibling().unwrap()]);
        let mut model = Vec::from_iter(0..300u64);
        let mut buffer = q.upload(&model).unwrap();
        for step in 0..600 {
            let (q, middle, value) = (&lanes[rng.usize(..2)], rng.usize(..=model.len()), rng.u64(..1000));
            let ((mut front, mut back), (left, right)) =
                (buffer.split_at_mut(middle).unwrap(), model.split_at_mut(middle));
            let len = rng.usize(..=left.len().min(right.len()));
            let (from, to) = (rng.usize(..=left.len() - len), rng.usize(..=right.len() - len));
            let (mut a, mut b) = (front.view_mut(from..from + len).unwrap(), back.view_mut(to..to + len).unwrap());
            let (mut x, mut y) = (&mut left[from..][..len], &mut right[to..][..len]);
            let (mut a, mut b) = (&mut *a, &mut *b);
            if rng.bool() {
                (a, b, x, y) = (b, a, y, x);
            }
            match rng.u8(..9) {
                0 => add.launch(q, a, value).map(|()| x.iter_mut().for_each(|x| *x += value)),
                1 => copy.launch(q, a, b).map(|()| x.copy_from_slice(y)),
                2 => copy_wide.launch(q, a, b).map(|()| x.copy_from_slice(y)),
                3 => q.copy(b, a).map(|()| x.copy_from_slice(y)),
                4 => q.fill(a, value).map(|()| x.fill(value)),
                5 => {
                    x.fill_with(|| rng.u64(..1000));
                    q.write(a, x)
                }
                6 => q.map_mut(a).map(|mut mapped| [&mut *mapped, x].into_iter().for_each(<[_]>::reverse)),
                7 => q.fill(&mut a.view_as_mut().unwrap(), [7u16, 0, 1, 0]).map(|()| x.fill(7 + (1 << 32))),
                _ => q.read(a).map(|read| assert_eq!(read, x, "step {step} on {q:?}")),
            }
            .unwrap();
        }
        assert_eq!(q.read(&buffer).unwrap(), model, "{q:?}");
    }
}

#[test]
fn a_kernel_cannot_reach_past_its_view() {
    for q in queues() {
        let (mut buffer, short) = (q.zeros(9).unwrap(), q.upload(&[1; 8]).unwrap());
        let launch = copy_wide.launch(&q, &mut buffer.view_mut(1..8).unwrap(), &short);
        assert!(launch.and_then(|()| q.finish()).is_err());
        assert_eq!([..1, ..0].map(|range| q.read(&buffer.view(range).unwrap()).unwrap()), [vec![0], vec![]]);
        assert_eq!(q.read(&buffer.view(8..).unwrap()).unwrap(), [0]);
    }
}

#[test]
fn a_range_outside_the_buffer_is_refused() {
    let mut buffer = Queue::host().zeros::<u8>(4).unwrap();
    assert_eq!(refusal(buffer.view(2..5)), "`view`: the range 2..5 is not within a buffer of 4 elements");
    assert!(refusal(buffer.view_mut(..=usize::MAX)).contains("0..18446744073709551616"));
    assert!(refusal(buffer.view(1..).unwrap().view(4..)).contains("4..3"));
    assert!(refusal(buffer.split_at_mut(5)).contains("0..5"));
}

#[test]
fn casts_keep_the_bytes_and_a_refused_one_keeps_the_buffer() {
    for q in queues() {
        let bytes = q.upload(&[1.0f32, -2.0, 0.0]).unwrap().cast::<u8>().unwrap();
        assert_eq!(q.read(&bytes.view(4..).unwrap().view_as::<u32>().unwrap()).unwrap(), [0xc000_0000, 0]);
        assert!(refusal(bytes.view(1..5).unwrap().view_as::<u32>()).contains("starts at byte 1"));
        let refused = bytes.cast::<u64>().unwrap_err();
        assert_eq!(refused.to_string(), "`cast`: 12 bytes are no whole number of elements of 8 bytes");
        assert_eq!(q.read(&refused.into_buffer().cast::<[f32; 3]>().unwrap()).unwrap(), [[1.0, -2.0, 0.0]]);
        let pool = q.pool_statistics();
        assert_eq!((pool.allocations, pool.live_bytes, pool.idle_bytes), (1, 0, 256));
    }
}

#[test]
fn a_buffer_swapped_out_of_a_view_cannot_alias() {
    for q in queues() {
        let (mut buffer, mut escaped) = (q.zeros(4).unwrap(), q.zeros(4).unwrap());
        std::mem::swap(&mut *buffer.view_mut(..).unwrap(), &mut escaped);
        let shared = "`copy`: `x` shares memory with a buffer that is in use";
        assert_eq!(refusal(copy.launch(&q, &mut buffer, &escaped)), shared);
        let mapped = q.map(&buffer).unwrap();
        assert!(refusal(q.fill(&mut escaped, 1)).contains("that is mapped"));
        drop(mapped);
        q.fill(&mut escaped, 1).unwrap();
        drop(escaped);
        assert_eq!(q.read(&buffer).unwrap(), [1; 4]);
    }
}

#[test]
fn the_handles_go_between_threads() {
    fn shared<T: Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    fn sent<T: Send + Sync>() {}
    shared::<(Queue, Buffer<f32>, cl_runtime::Event, cl_runtime::Pinned<f32>, cl_runtime::opencl::Program)>();
    sent::<(cl_runtime::ViewMut<f32>, cl_runtime::MappingMut<f32>)>();
}

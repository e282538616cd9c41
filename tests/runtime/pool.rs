//! The pool behind `zeros` and `upload`.

use cl_runtime::prelude::*;

use crate::add;
use crate::common::queues;

#[test]
fn a_steady_loop_allocates_nothing() {
    for q in queues() {
        let step = |len| add.launch(&q, &mut q.upload(&vec![1; len]).unwrap(), 1).unwrap();
        q.set_pool_cap(20_000).unwrap();
        // Sizes that never come again must make room.
        (1500..2500).step_by(300).for_each(step);
        [10, 1000].into_iter().for_each(step);
        let before = q.pool_statistics();
        [10, 1000, 11, 1001].into_iter().cycle().take(100).for_each(step);
        let after = q.pool_statistics();
        assert_eq!((after.allocations, after.reuses, after.live_bytes), (before.allocations, before.reuses + 100, 0));
        assert!((8000..=20_000).contains(&after.idle_bytes));
        q.trim().unwrap();
        assert_eq!((q.pool_statistics().idle_bytes, Queue::host().pool_statistics().cap), (0, 1 << 30));
    }
}

#[test]
fn no_first_use_of_reused_memory_shows_old_data() {
    type FirstUse = fn(&Queue, &mut Buffer<u64>);
    let uses: [(FirstUse, [u64; 3]); 7] = [
        (|_, _| {}, [0, 0, 0]),
        (|q, buffer| add.launch(q, &mut buffer.view_mut(1..).unwrap(), 1).unwrap(), [0, 1, 1]),
        (|q, buffer| q.write(&mut buffer.view_mut(..2).unwrap(), &[1, 2]).unwrap(), [1, 2, 0]),
        (|q, buffer| q.fill(&mut buffer.view_mut(2..).unwrap(), 3).unwrap(), [0, 0, 3]),
        (|q, buffer| q.fill(buffer, 4).unwrap(), [4, 4, 4]),
        (|q, buffer| q.map_mut(buffer).unwrap()[0] += 5, [5, 0, 0]),
        (|q, buffer| q.copy(&buffer.split_at_mut(1).unwrap().0, &mut q.zeros(1).unwrap()).unwrap(), [0, 0, 0]),
    ];
    for (q, (first_use, expected)) in queues().into_iter().flat_map(|q| uses.map(|case| (q.clone(), case))) {
        // The old data is still on its way, and on another queue.
        let other = q.sibling().unwrap();
        add.launch(&other, &mut q.upload(&[7; 32]).unwrap(), 7).unwrap();
        let (reuses, mut buffer) = (q.pool_statistics().reuses, q.zeros(3).unwrap());
        assert_eq!(q.pool_statistics().reuses, reuses + 1);
        first_use(&q, &mut buffer);
        assert_eq!(other.read(&buffer).unwrap(), expected);
    }
}

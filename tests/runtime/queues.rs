//! Several queues on one device, and events.

use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use cl_runtime::opencl;
use cl_runtime::prelude::*;
use opencl3::event::{CL_COMPLETE, create_user_event, set_user_event_status};

use crate::common::{device, queues};
use crate::{add, copy};

/// Holds back a queue's later commands until it is dropped.
struct Gate(opencl3::event::Event);

impl Gate {
    fn on(q: &Queue) -> Self {
        let gate = create_user_event(opencl::context_of(q).unwrap().get()).unwrap();
        let commands = opencl::queue_of(q).unwrap();
        // SAFETY: the event is of the queue's context.
        let barrier = unsafe { opencl3::command_queue::enqueue_barrier_with_wait_list(commands.get(), 1, &gate) };
        drop(opencl3::event::Event::new(barrier.unwrap()));
        Self(opencl3::event::Event::new(gate))
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        set_user_event_status(self.0.get(), CL_COMPLETE).unwrap();
    }
}

#[test]
fn a_write_on_one_queue_is_read_at_once_on_another() {
    for (first, second) in [(Queue::host(), Queue::host()), (device(), device())] {
        let mut buffer = first.zeros(1 << 16).unwrap();
        for round in 1..=300 {
            add.launch(if round % 3 == 0 { &second } else { &first }, &mut buffer, 1).unwrap();
        }
        add.launch(&first, &mut buffer, 1).unwrap();
        assert!(second.read(&buffer).unwrap() == [301; 1 << 16]);
    }
}

#[test]
fn a_queue_waits_for_shared_buffers_and_for_nothing_else() {
    let (held, free, follower, writer) = (device(), device(), device(), device());
    let [mut input, mut output, mut result, mut apart] = [1, 0, 0, 0].map(|value| held.upload(&[value]).unwrap());
    let gate = Gate::on(&held);
    copy.launch(&held, &mut output, &input).unwrap();

    copy.launch(&free, &mut apart, &input).unwrap();
    assert_eq!(free.read(&apart).unwrap(), [1]);
    copy.launch(&follower, &mut result, &output).unwrap();
    writer.fill(&mut input, 9).unwrap();
    free.wait_for(&held.event().unwrap()).unwrap();
    let events = [&held, &follower, &writer, &free].map(|q| q.event().unwrap());
    assert!(events.iter().all(|event| !event.is_complete()));

    drop(gate);
    events.iter().for_each(|event| event.wait().unwrap());
    assert!(events.iter().all(cl_runtime::Event::is_complete));
    assert_eq!([&result, &input].map(|buffer| free.read(buffer).unwrap()), [[1], [9]]);
}

#[test]
fn an_event_does_not_wait_for_later_commands() {
    let q = device();
    let mut buffer = q.zeros(1).unwrap();
    add.launch(&q, &mut buffer, 1).unwrap();
    let (event, _gate) = (q.event().unwrap(), Gate::on(&q));
    add.launch(&q, &mut buffer, 1).unwrap();
    event.wait().unwrap();
    assert!(!q.event().unwrap().is_complete());
}

#[test]
fn an_awaited_event_wakes_its_task() {
    struct Bell(mpsc::Sender<()>);
    impl Wake for Bell {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }
    let ((bell, rung), q) = (mpsc::channel(), device());
    let waker = Waker::from(Arc::new(Bell(bell)));
    let (gate, mut context) = (Gate::on(&q), Context::from_waker(&waker));
    let mut task = Box::pin(async { Queue::host().event()?.await.and(q.event()?.await) });
    assert!(task.as_mut().poll(&mut context).is_pending() && task.as_mut().poll(&mut context).is_pending());
    drop(gate);
    rung.recv().unwrap();
    assert!(matches!(task.as_mut().poll(&mut context), Poll::Ready(Ok(()))));
}

#[test]
fn halves_of_a_buffer_on_two_threads_and_queues() {
    for q in queues() {
        let mut buffer = q.zeros(64).unwrap();
        let halves: [_; 2] = buffer.split_at_mut(32).unwrap().into();
        thread::scope(|scope| {
            for (amount, mut half) in (1..).zip(halves) {
                let own = q.sibling().unwrap();
                scope.spawn(move || (0..500).for_each(|_| add.launch(&own, &mut half, amount).unwrap()));
            }
        });
        assert_eq!(q.read(&buffer).unwrap(), [[500; 32], [1000; 32]].concat());
    }
}

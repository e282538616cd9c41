//! The error's text, which is put together without a heap.

use super::{ControlDependence, Flow, Site};

pub struct Refusal {
    /// Where to point in the function that is checked. Both are the call, if the barrier is decided inside a helper.
    pub condition: Site,
    pub barrier: Site,
    pub(super) flow: &'static Flow,
    pub(super) dependence: &'static ControlDependence,
}

struct Message {
    bytes: [u8; 2048],
    len: usize,
}

#[track_caller]
pub const fn refuse(&Refusal { flow, dependence, .. }: &Refusal) {
    let mut message = Message { bytes: [0; 2048], len: 0 };
    message.put("not all of the group reaches the barrier at ");
    message.site(flow, dependence.barrier);
    message.put(": the condition at ");
    message.site(flow, dependence.condition);
    message.put(" differs between work-items. Guard the work and not the barrier; ");
    message.put("or, if the value is the same in the whole group, pass it through `Group::uniform`");
    match str::from_utf8(message.bytes.split_at(message.len).0) {
        Ok(text) => panic!("{}", text),
        Err(_) => panic!("not all of the group reaches this barrier"),
    }
}

impl Message {
    const fn put(&mut self, text: &str) {
        let mut rest = text.as_bytes();
        while let [byte, tail @ ..] = rest {
            self.byte(*byte);
            rest = tail;
        }
    }

    const fn byte(&mut self, byte: u8) {
        if self.len < self.bytes.len() {
            self.bytes[self.len] = byte;
            self.len += 1;
        }
    }

    const fn site(&mut self, flow: &Flow, site: Site) {
        self.put(flow.file);
        self.put(":");
        self.number(flow.lines[site as usize]);
    }

    const fn number(&mut self, number: u32) {
        if number >= 10 {
            self.number(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8);
    }
}

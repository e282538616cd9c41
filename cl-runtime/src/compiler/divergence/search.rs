//! The walk from a condition back to what it is made from. Its tables are fixed; past them it gives up, and the votes
//! decide.

use super::{Flow, Node, Part, Refusal, Site, Unknown, Value};
use crate::compiler::ir::{Function, Slot};

const SUBGROUP: usize = 32;
/// Constant evaluation has no heap, so the tables have fixed sizes.
const MOST_FRAMES: usize = 256;
const MOST_QUERIES: usize = 2048;

/// A function, as reached by one chain of calls.
#[derive(Clone, Copy)]
struct Frame {
    flow: &'static Flow,
    instance: Option<&'static Function>,
    caller: usize,
    call: usize,
    /// Of the outermost call in the chain.
    site: Site,
    /// Whether each call in the chain passes on the `Group`.
    collective: bool,
}

/// An item of the worklist: does this part of this value differ between work-items?
#[derive(Clone, Copy)]
struct Query {
    frame: usize,
    value: Value,
    /// Up to four parts, the outermost in the low bits. With none it is about the value, but for its named fields:
    /// an unknown function may look at any one of them.
    path: u64,
    /// What the value is divided by, or 0 if that is unknown.
    divisor: u32,
    /// False if the helper's own check has made the same query, and so has reported what it finds.
    is_new: bool,
}

struct Search {
    sides: [usize; 3],
    frames: [Frame; MOST_FRAMES],
    frame_count: usize,
    worklist: [Query; MOST_QUERIES],
    /// How many queries the worklist holds, and how many of those are done.
    asked: usize,
    answered: usize,
    /// A set of the queries' hashes.
    seen: [u64; 2 * MOST_QUERIES],
}

/// `sides` is the group's size, with 0 where that is unknown.
pub const fn search(flow: &'static Flow, instance: Option<&'static Function>, sides: [usize; 3]) -> Option<Refusal> {
    let start = Query { frame: 0, value: 0, path: 0, divisor: 1, is_new: false };
    let mut search = Search {
        sides,
        frames: [Frame { flow, instance, caller: 0, call: usize::MAX, site: 0, collective: true }; MOST_FRAMES],
        frame_count: 1,
        worklist: [start; MOST_QUERIES],
        asked: 0,
        answered: 0,
        seen: [0; 2 * MOST_QUERIES],
    };
    let mut frame = 0;
    while frame < search.frame_count {
        let Frame { flow, site, collective, .. } = search.frames[frame];
        let (mut rest, mut call) = (flow.dependences, 0);
        while collective && let [dependence, tail @ ..] = rest {
            if search.varies(Query { frame, value: dependence.value, ..start }) {
                let (condition, barrier) =
                    if frame == 0 { (dependence.condition, dependence.barrier) } else { (site, site) };
                return Some(Refusal { condition, barrier, flow, dependence });
            }
            rest = tail;
        }
        while collective && call < flow.calls.len() {
            if flow.calls[call].site != Site::MAX {
                search.enter(frame, call);
            }
            call += 1;
        }
        frame += 1;
    }
    None
}

impl Search {
    const fn varies(&mut self, query: Query) -> bool {
        self.ask(query);
        while self.answered < self.asked {
            self.answered += 1;
            if self.answer(self.worklist[self.answered - 1]) {
                return true;
            }
        }
        false
    }

    const fn ask(&mut self, mut query: Query) {
        if query.value == 0 || self.asked == MOST_QUERIES {
            return;
        }
        query.is_new |= query.frame == 0;
        let Query { frame, value, path, divisor, is_new } = query;
        let place = (divisor as u64) << 32 | (frame as u64) << 17 | (value as u64) << 1 | is_new as u64;
        let hash = (path.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ place).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let mut at = (hash >> 40) as usize % (2 * MOST_QUERIES);
        while self.seen[at] != 0 {
            if self.seen[at] == hash {
                return;
            }
            at = (at + 1) % (2 * MOST_QUERIES);
        }
        (self.seen[at], self.worklist[self.asked]) = (hash, query);
        self.asked += 1;
    }

    /// True if it is a work-item's identity. Otherwise asks about what it is made from.
    const fn answer(&mut self, query: Query) -> bool {
        let Query { frame, path, divisor, is_new, .. } = query;
        let Frame { flow, caller, call, .. } = self.frames[frame];
        match flow.nodes[query.value as usize] {
            Node::Same => {}
            Node::Own => return is_new && path as u16 != Part::LEN.0,
            Node::PerSubgroup => {
                let [x, y, z] = self.sides;
                return x.saturating_mul(y).saturating_mul(z) > SUBGROUP && path as u16 != Part::LEN.0;
            }
            Node::LocalId(dimension) => return self.id_varies(query, dimension, false),
            Node::GlobalId(dimension) => return self.id_varies(query, dimension, divisor != 1),
            Node::Parameter(at) => {
                if frame > 0 && at < self.frames[caller].flow.calls[call].arguments.len() {
                    let value = self.frames[caller].flow.calls[call].arguments[at];
                    self.ask(Query { frame: caller, value, ..query });
                }
            }
            Node::Either(first, second) => {
                self.ask(Query { value: first, ..query });
                self.ask(Query { value: second, ..query });
            }
            Node::Chosen(value, by) => {
                self.ask(Query { value, ..query });
                self.ask_about_input(query, by);
            }
            Node::Part(value, part) if path >> 48 == 0 => {
                self.ask(Query { value, path: path << 16 | part.0 as u64, ..query });
            }
            Node::Part(..) => {}
            Node::With(whole, value, part) => self.ask_about_part(query, whole, value, part),
            Node::Quotient(value, divisor) => self.ask(Query { value, divisor, ..query }),
            Node::Returned(call) => self.ask_about_call(query, call as usize, None),
            Node::Written(call, at) => self.ask_about_call(query, call as usize, Some(at)),
        }
        false
    }

    const fn id_varies(&self, query: Query, dimension: u8, may_name_group: bool) -> bool {
        let side = if dimension < 3 { self.sides[dimension as usize] } else { 0 };
        let is_same = match query.divisor as usize {
            _ if side == 1 || query.path as u16 == Part::LEN.0 => true,
            divisor if side == 0 || divisor == 0 => may_name_group,
            divisor => divisor.is_multiple_of(side),
        };
        // A helper's own check knows no group, and so refuses only an id in the first dimension, as it is.
        !is_same && (query.is_new || dimension == 1 || dimension == 2 || may_name_group)
    }

    /// The value may be an array, whose length no input changes.
    const fn ask_about_input(&mut self, query: Query, value: Value) {
        if query.path as u16 != Part::LEN.0 {
            self.ask(Query { value, path: 0, divisor: 1, ..query });
        }
    }

    const fn ask_about_part(&mut self, query: Query, whole: Value, value: Value, Part(stored): Part) {
        const fn is_position(part: u16) -> bool {
            Part::ELEMENT.0 < part && part < Part::FIRST_NAMED
        }
        let wanted = query.path as u16;
        let replaces = wanted == stored || stored == Part::ELEMENT.0 && is_position(wanted);
        if replaces || wanted == Part::ELEMENT.0 && is_position(stored) || wanted == 0 && stored < Part::FIRST_NAMED {
            self.ask(Query { value, path: query.path >> 16, ..query });
        }
        if !replaces {
            self.ask(Query { value: whole, ..query });
        }
    }

    /// About the result, or about what is `written` into an argument.
    const fn ask_about_call(&mut self, query: Query, call: usize, written: Option<usize>) {
        let site = &self.frames[query.frame].flow.calls[call];
        let Some(frame) = self.enter(query.frame, call) else { return };
        let (flow, mut arguments) = (self.frames[frame].flow, site.arguments);
        let is_new = query.is_new || site.by_name.nodes.is_empty();
        match written {
            None if flow.nodes.is_empty() => {
                while let [argument, rest @ ..] = arguments {
                    self.ask_about_input(query, *argument);
                    arguments = rest;
                }
            }
            None => self.ask(Query { frame, value: flow.result, is_new, ..query }),
            Some(at) if at < flow.written.len() => {
                self.ask(Query { frame, value: flow.written[at], is_new, ..query });
            }
            // An unknown method may have replaced any field.
            Some(at) if (query.path as u16) < Part::FIRST_NAMED => self.ask(Query { value: arguments[at], ..query }),
            Some(_) => {}
        }
    }

    const fn enter(&mut self, caller: usize, call: usize) -> Option<usize> {
        let mut frame = caller + 1;
        while frame < self.frame_count {
            if self.frames[frame].caller == caller && self.frames[frame].call == call {
                return Some(frame);
            }
            frame += 1;
        }
        if frame == MOST_FRAMES {
            return None;
        }
        let outer = self.frames[caller];
        let called = &outer.flow.calls[call];
        let instance = match outer.instance {
            Some(instance) if called.slot != Slot::MAX => Some(instance.callee(called.slot)),
            _ => None,
        };
        let flow = match instance {
            _ if !called.by_name.nodes.is_empty() => called.by_name,
            Some(instance) => instance.flow,
            None => Unknown::FLOW,
        };
        let site = if caller == 0 { called.site } else { outer.site };
        self.frames[frame] =
            Frame { flow, instance, caller, call, site, collective: outer.collective && called.site != Site::MAX };
        self.frame_count += 1;
        Some(frame)
    }
}

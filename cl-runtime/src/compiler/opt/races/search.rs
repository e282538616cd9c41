//! Picks the work-items that are likely to show a race, and compares their accesses.
//!
//! Those are the neighbours at the start, the middle and the end of a group and of the grid. To them come the
//! *partners*: the work-items that would write what one of those reads, if addresses were linear in the ids.

use super::Search;
use super::run::{Event, Item, Limits, Machine};
use super::slice::{Access, Slice, Use};
use crate::compiler::opt::Inputs;

/// Enough passes for a tree over a whole grid.
const LIMITS: Limits = Limits { passes: 32, steps: 2048 };
/// A grid of so many work-items is run whole.
const SMALL_GRID: u64 = 32;
const MAX_PARTNERS: usize = 8;
/// How many of a work-item's first reads and writes are tried for partners.
const MAX_PAIRED: usize = 16;

struct Trace {
    item: Item,
    /// In order, without repeats.
    events: Vec<Event>,
}

struct Searcher<'s> {
    slice: &'s Slice,
    machine: Machine<'s>,
    traces: Vec<Trace>,
}

pub fn search(slice: &Slice, launch: &dyn Inputs) -> Search {
    let mut searcher = Searcher { slice, machine: Machine::new(slice, launch, LIMITS), traces: Vec::new() };
    let Machine { sides, group, .. } = searcher.machine;
    if sides.iter().product::<u64>() <= SMALL_GRID {
        searcher.machine.all_items().for_each(|item| searcher.trace(item));
    } else {
        let (middle, last) = (|sides: Item| sides.map(|side| side / 2), |sides: Item| sides.map(|side| side - 1));
        let in_group = [middle(group), last(group)].into_iter().filter(|_| slice.takes_group);
        for anchor in [[0; 3], middle(sides), last(sides)].into_iter().chain(in_group) {
            searcher.trace(anchor);
            let neighbours = (0..3).flat_map(|along| [1, -1].map(|by| moved(anchor, along, by)));
            neighbours.for_each(|item| searcher.trace(item));
        }
        let mut partners = [[0; 3], middle(sides)].map(|anchor| searcher.partners(anchor)).concat();
        partners.retain(|partner| searcher.is_new(*partner));
        partners.dedup();
        partners.into_iter().take(MAX_PARTNERS).for_each(|item| searcher.trace(item));
    }
    // A launch that faults says so itself, and its addresses mean little.
    let race = if searcher.machine.has_faulted { None } else { searcher.first_race() };
    Search { race, steps: searcher.machine.steps }
}

fn moved(mut item: Item, along: usize, by: i64) -> Item {
    item[along] = item[along].wrapping_add_signed(by);
    item
}

impl Searcher<'_> {
    fn is_new(&self, item: Item) -> bool {
        item.iter().zip(self.machine.sides).all(|(id, side)| *id < side) && self.events(item).is_none()
    }

    fn events(&self, item: Item) -> Option<&[Event]> {
        self.traces.iter().find(|trace| trace.item == item).map(|trace| &trace.events[..])
    }

    fn access(&self, event: &Event) -> &Access {
        &self.slice.accesses[event.access]
    }

    fn trace(&mut self, item: Item) {
        if self.is_new(item) {
            let mut events = Vec::new();
            self.machine.run(item, |event| events.extend((events.last() != Some(&event)).then_some(event)));
            self.traces.push(Trace { item, events });
        }
    }

    fn partners(&self, anchor: Item) -> Vec<Item> {
        let events = self.events(anchor).unwrap_or_default();
        let of_kind = |is_read| {
            events.iter().filter(move |event| (self.access(event).usage == Use::Read) == is_read).take(MAX_PAIRED)
        };
        let mut partners = Vec::new();
        for write in of_kind(false) {
            let (object, first) = (self.access(write).object, |events: &[Event]| {
                events.iter().find(|other| other.access == write.access).map(|other| other.byte)
            });
            let slope = |along| Some(first(self.events(moved(anchor, along, 1))?)?.wrapping_sub(first(events)?) as i64);
            let mut slopes =
                Vec::from_iter((0..3).filter_map(|along| Some((along, slope(along).filter(|slope| *slope != 0)?))));
            slopes.sort_by_key(|(_, slope)| std::cmp::Reverse(slope.unsigned_abs()));
            let may_meet = |read: &&Event| {
                self.access(read).object == object
                    && (read.phase == write.phase || !self.slice.objects[&object].is_local)
            };
            for read in of_kind(true).filter(may_meet) {
                let (mut partner, mut distance) = (anchor, read.byte.wrapping_sub(write.byte) as i64);
                for &(along, slope) in &slopes {
                    partner = moved(partner, along, distance.wrapping_div(slope));
                    distance = distance.wrapping_rem(slope);
                }
                partners.push(partner);
            }
        }
        partners
    }

    fn group_of(&self, item: Item) -> Item {
        [0, 1, 2].map(|along| item[along] / self.machine.group[along])
    }

    /// Events meet only if they agree on this: the object, and for local memory the group and the phase.
    fn scope(&self, item: Item, event: &Event) -> (usize, Option<(Item, u64)>) {
        let object = self.access(event).object;
        (object, self.slice.objects[&object].is_local.then(|| (self.group_of(item), event.phase)))
    }

    fn first_race(&self) -> Option<String> {
        let all = || self.traces.iter().flat_map(|trace| trace.events.iter().map(|event| (trace.item, *event)));
        let writes = all().filter(|(_, event)| matches!(self.access(event).usage, Use::Write | Use::Accumulate(_)));
        let mut writes =
            Vec::from_iter(writes.map(|(item, event)| ((self.scope(item, &event), event.byte), item, event)));
        writes.sort_unstable();
        writes.dedup();
        let widest = writes.iter().map(|(.., write)| self.access(write).bytes).max()?;
        all().find_map(|(reader, read)| {
            let (scope, end) = (self.scope(reader, &read), read.byte.saturating_add(self.access(&read).bytes));
            let first = writes.partition_point(|(place, ..)| *place < (scope, read.byte.saturating_sub(widest - 1)));
            let mut near = writes[first..].iter().take_while(|(place, ..)| *place < (scope, end));
            let (_, writer, write) = near.find(|(_, writer, write)| {
                *writer != reader
                    && read.byte < write.byte.saturating_add(self.access(write).bytes)
                    && self.access(&read).usage.races_with(self.access(write).usage)
                    && (read.phase == write.phase || self.group_of(*writer) != self.group_of(reader))
            })?;
            Some(self.describe((reader, &read), (*writer, write)))
        })
    }

    fn describe(&self, (reader, read): (Item, &Event), (writer, write): (Item, &Event)) -> String {
        let object = &self.slice.objects[&self.access(read).object];
        let mut byte = read.byte.max(write.byte);
        let indices = object.strides.iter().map(|stride| {
            let index = byte / stride;
            byte %= stride;
            format!("[{index}]")
        });
        let element = match object.name {
            "" => "local memory".to_owned(),
            name => format!("`{name}{}`", indices.collect::<String>()),
        };
        let dimensions = self.machine.sides.iter().rposition(|side| *side > 1).unwrap_or(0) + 1;
        let who = |item: Item| if dimensions == 1 { item[0].to_string() } else { format!("{:?}", &item[..dimensions]) };
        let place = |event| {
            let site = self.access(event).site;
            format!("{}:{}", site.function.template().file, site.line)
        };
        let verb = if self.access(read).usage == Use::Read { "reads" } else { "updates" };
        let (gap, advice) = match self.slice.takes_group {
            true if self.group_of(reader) == self.group_of(writer) => (", with no barrier between", "Add a barrier"),
            true => (", in another group", "Write to another buffer"),
            false => ("", "Write to another buffer"),
        };
        let (reader, read, writer, write) = (who(reader), place(read), who(writer), place(write));
        format!(
            "data race on {element}: work-item {reader} {verb} it at {read}, and work-item {writer} writes it at \
             {write}{gap}. {advice}, or use atomic operations"
        )
    }
}

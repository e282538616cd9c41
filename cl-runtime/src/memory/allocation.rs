//! The memory that a buffer and its views share.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::claim::Claim;
use super::health::Health;
use super::host_bytes::{HostBytes, MOST_ALIGNMENT};
use super::lock;
use super::pool::size_class;
use crate::dispatch::History;
use crate::driver::{Memory, PinnedMemory};
use crate::{Error, Queue, Result};

pub enum Storage {
    Host(HostBytes),
    Device(Memory),
    Pinned(PinnedMemory),
}

/// What a pool keeps. It can be handed out while commands that used it are pending, since its history goes with it.
pub struct Block {
    pub storage: Storage,
    pub history: Mutex<History>,
    size: usize,
}

pub struct Allocation {
    /// The queue that made it.
    pub home: Queue,
    /// `None` for no bytes.
    block: Option<Block>,
    pub health: Arc<Health>,
    pub(super) claims: Mutex<Vec<Claim>>,
    is_pooled: AtomicBool,
}

/// What a command does with a buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// May read any byte, and write any.
    Update,
    /// Writes every byte, and reads none.
    Overwrite,
}

/// One buffer's part in a command.
#[derive(Clone)]
pub struct Use<'a> {
    /// The parameter, for errors.
    pub name: &'static str,
    pub allocation: &'a Arc<Allocation>,
    pub bytes: Range<usize>,
    pub access: Access,
}

impl Block {
    pub fn new(storage: Storage, size: usize) -> Self {
        Self { storage, history: Mutex::default(), size }
    }
}

impl Allocation {
    pub fn new(home: &Queue, block: Option<Block>, is_pooled: bool) -> Arc<Self> {
        let (home, is_pooled) = (home.clone(), is_pooled.into());
        Arc::new(Self { home, block, health: Arc::default(), claims: Mutex::default(), is_pooled })
    }

    /// From the queue's pool.
    pub fn zeroed<T>(home: &Queue, len: usize) -> Result<Arc<Self>> {
        let bytes = bytes_for::<T>(home, len)?;
        if bytes == 0 {
            return Ok(Self::new(home, None, false));
        }
        let size = size_class(bytes).min(home.device().max_allocation);
        let reused = lock(home.pool()).take(size);
        let block = match reused {
            Some(block) => zeroed_again(block, bytes),
            None => {
                let block = Block::new(new_storage::<T>(home, len, size)?, size);
                lock(home.pool()).count_new(size);
                block
            }
        };
        Ok(Self::new(home, Some(block), true))
    }

    /// Zeroed, and in no pool.
    pub fn pinned<T>(home: &Queue, len: usize) -> Result<Arc<Self>> {
        let (Some(stream), bytes @ 1..) = (home.stream(), bytes_for::<T>(home, len)?) else {
            return Self::zeroed::<T>(home, len);
        };
        let memory = stream.context.pinned(bytes).map_err(|failure| explain::<T>(home, len, failure))?;
        if !memory.bytes().cast::<T>().is_aligned() {
            return Err(no_room::<T>(home, len, "the driver's memory is not aligned for the element".to_owned()));
        }
        Ok(Self::new(home, Some(Block::new(Storage::Pinned(memory), bytes)), false))
    }

    pub fn block(&self) -> Option<&Block> {
        self.block.as_ref()
    }

    /// For memory that others hold too: they must not see a later buffer in it.
    pub fn leave_pool(&self) {
        if let (Some(block), true) = (&self.block, self.is_pooled.swap(false, Ordering::Relaxed)) {
            lock(self.home.pool()).forget(block.size);
        }
    }
}

fn bytes_for<T>(home: &Queue, len: usize) -> Result<usize> {
    if align_of::<T>() > MOST_ALIGNMENT {
        return Err(no_room::<T>(home, len, format!("an element is aligned to at most {MOST_ALIGNMENT} bytes")));
    }
    let limit = home.device().max_allocation;
    let bytes = len.checked_mul(size_of::<T>()).filter(|bytes| *bytes <= limit);
    bytes.ok_or_else(|| no_room::<T>(home, len, format!("one buffer is at most {limit} bytes there")))
}

/// A device's block is zeroed by its first command, unless that overwrites it.
fn zeroed_again(block: Block, bytes: usize) -> Block {
    match &block.storage {
        // SAFETY: an idle block has no other user, and its size class holds `bytes`.
        Storage::Host(host) => unsafe { host.start().write_bytes(0, bytes) },
        _ => lock(&block.history).stale_bytes = bytes,
    }
    block
}

fn new_storage<T>(home: &Queue, len: usize, size: usize) -> Result<Storage> {
    match home.stream() {
        Some(stream) => stream.allocate(size).map(Storage::Device).map_err(|failure| explain::<T>(home, len, failure)),
        None => {
            let after_trim = || home.trim().ok().and_then(|()| HostBytes::zeroed(size));
            let host = HostBytes::zeroed(size).or_else(after_trim);
            host.map(Storage::Host).ok_or_else(|| no_room::<T>(home, len, "the system has no room".to_owned()))
        }
    }
}

fn explain<T>(home: &Queue, len: usize, failure: crate::driver::Failure) -> Error {
    let (Some(stream), Some(memory), true) = (home.stream(), home.device().memory, failure.is_out_of_memory()) else {
        return failure.into();
    };
    let (live, answer) = (stream.context.live_bytes(), Error::from(failure));
    no_room::<T>(home, len, format!("buffers hold {live} of its {memory} bytes, and {answer}"))
}

pub fn no_room<T>(home: &Queue, len: usize, reason: String) -> Error {
    Error::Allocation { len, element_size: size_of::<T>(), device: home.device().name.clone(), reason }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Some(block) = self.block.take() else { return };
        if *self.is_pooled.get_mut() {
            // Freed only once the pool is unlocked.
            let _evicted = lock(self.home.pool()).give_back(block.size, block);
        } else if let (Storage::Pinned(_), Some(stream)) = (&block.storage, self.home.stream())
            && let Err(failure) = stream.context.wait_for_uses(&block.history, Access::Update)
        {
            // A transfer may still be at work on it.
            std::mem::forget(block);
            stream.context.deferred().keep(Err(failure));
        }
    }
}

impl<'a> Use<'a> {
    /// `None` for no bytes, which no command needs to know of.
    pub fn block(&self) -> Option<&'a Block> {
        self.allocation.block().filter(|_| !self.bytes.is_empty())
    }

    /// The device's memory, of which `bytes` are meant.
    pub fn memory(&self) -> Option<&'a Memory> {
        self.block().and_then(|block| if let Storage::Device(memory) = &block.storage { Some(memory) } else { None })
    }

    /// The bytes themselves, if they are in the host's memory.
    pub fn on_host(&self) -> Option<*mut [u8]> {
        let start = match &self.block()?.storage {
            Storage::Host(host) => host.start(),
            Storage::Pinned(pinned) => pinned.bytes().cast(),
            Storage::Device(_) => return None,
        };
        Some(std::ptr::slice_from_raw_parts_mut(start.wrapping_add(self.bytes.start), self.bytes.len()))
    }
}

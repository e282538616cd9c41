//! The buffers of a launch: what they hold, and the guard zones around them.

use std::collections::HashMap;
use std::ops::Range;

use cl_runtime::prelude::*;
use cl_runtime::{Error, Fault, Result};
use fastrand::Rng;

use super::Kernel;

/// The bytes in a guard zone. A multiple of [`WIDEST_LOAD`].
const ZONE: usize = 256;
const ZONE_BYTE: u8 = 0xa5;
/// The runtime has one build for views that all start at a multiple of this, and one for other views.
const WIDEST_LOAD: usize = 16;

/// Where each buffer starts in its allocation. A guard zone fills the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    AtZero,
    Aligned,
    /// By a few elements, which this seed chooses.
    Shifted(u64),
}

/// Makes the contents of a kernel's buffers. A shorter buffer holds the start of a longer one.
pub struct Contents<'a> {
    kernel: &'a Kernel,
    /// By buffer and peak.
    made: HashMap<(usize, Option<i128>), Vec<u8>>,
}

/// All allocations of a launch, end to end.
pub struct Image {
    pub bytes: Vec<u8>,
    pub regions: Vec<Region>,
}

/// One buffer's place in an [`Image`].
pub struct Region {
    pub allocation: Range<usize>,
    pub view: Range<usize>,
}

pub struct Outcome {
    pub fault: Option<Fault>,
    /// The image afterwards. A fault leaves open what mutable buffers hold, so they are then zero.
    pub bytes: Vec<u8>,
}

impl<'a> Contents<'a> {
    pub fn new(kernel: &'a Kernel) -> Self {
        Self { kernel, made: HashMap::new() }
    }

    pub fn image(&mut self, values: &[i128], placement: Placement) -> Image {
        let (mut bytes, mut regions) = (Vec::new(), Vec::new());
        for (at, buffer) in self.kernel.buffers.iter().enumerate() {
            let alignment = *buffer.widths.iter().max().expect("an element has a number");
            let zone_before = match placement {
                Placement::AtZero => 0,
                Placement::Aligned => ZONE + WIDEST_LOAD * at,
                // One buffer is never aligned, so that all these launches share a build.
                Placement::Shifted(_) if at == 0 => ZONE + alignment,
                Placement::Shifted(seed) => ZONE + alignment * Rng::with_seed(seed ^ at as u64).usize(..WIDEST_LOAD),
            };
            let start = bytes.len();
            bytes.extend_from_slice(&[ZONE_BYTE].repeat(zone_before));
            bytes.extend_from_slice(self.elements(at, values));
            let view = start + zone_before..bytes.len();
            bytes.extend_from_slice(&[ZONE_BYTE; ZONE]);
            regions.push(Region { allocation: start..bytes.len(), view });
        }
        Image { bytes, regions }
    }

    fn elements(&mut self, at: usize, values: &[i128]) -> &[u8] {
        let Kernel { seeds, settings, buffers, .. } = self.kernel;
        let buffer = &buffers[at];
        let len = values[buffer.length] as usize * buffer.widths.iter().sum::<usize>();
        let bytes = self.made.entry((at, buffer.peak.map(|peak| values[peak]))).or_default();
        while bytes.len() < len {
            let mut rng = Rng::with_seed(seeds.start << 32 ^ (at as u64) << 24 ^ bytes.len() as u64);
            for &width in buffer.widths {
                let number = match buffer.peak {
                    None => rng.u64(..),
                    Some(peak) if rng.u32(..4) == 0 => values[peak] as u64,
                    Some(peak) => rng.u64(..=settings[peak].usual as u64),
                };
                bytes.extend_from_slice(&number.to_le_bytes()[..width]);
            }
        }
        &bytes[..len]
    }
}

impl Image {
    /// Whether the launch ends without a fault.
    pub fn succeeds(&self, host: &Queue, kernel: &Kernel, values: &[i128]) -> Result<bool> {
        let allocations = self.regions.iter().map(|region| host.upload(&self.bytes[region.allocation.clone()]));
        Ok(self.launch(host, kernel, values, &mut allocations.collect::<Result<Vec<_>>>()?)?.is_none())
    }

    /// The image travels whole, since each wait is slow on a GPU that many processes share.
    pub fn run(&self, queue: &Queue, kernel: &Kernel, values: &[i128]) -> Result<Outcome> {
        let mut whole = queue.upload(&self.bytes)?;
        let mut allocations = Vec::new();
        for region in &self.regions {
            let mut allocation = queue.zeros(region.allocation.len())?;
            queue.copy(&*whole.view(region.allocation.clone())?, &mut allocation)?;
            allocations.push(allocation);
        }
        let fault = self.launch(queue, kernel, values, &mut allocations)?;
        for ((region, allocation), buffer) in self.regions.iter().zip(&mut allocations).zip(kernel.buffers) {
            if fault.is_some() && buffer.mutable {
                queue.fill(&mut *allocation.view_mut(region.view_in_allocation())?, 0)?;
            }
            queue.copy(allocation, &mut *whole.view_mut(region.allocation.clone())?)?;
        }
        Ok(Outcome { fault, bytes: queue.read(&whole)? })
    }

    fn launch(
        &self,
        queue: &Queue,
        kernel: &Kernel,
        values: &[i128],
        allocations: &mut [Buffer<u8>],
    ) -> Result<Option<Fault>> {
        let views = allocations.iter_mut().zip(&self.regions);
        let views = views.map(|(allocation, region)| allocation.view_mut(region.view_in_allocation()));
        let launched = (kernel.launch)(queue, values, &mut views.collect::<Result<Vec<_>>>()?);
        match launched.and_then(|()| queue.finish()) {
            Ok(()) => Ok(None),
            Err(Error::Fault(fault)) => Ok(Some(fault)),
            Err(other) => Err(other),
        }
    }
}

impl Region {
    fn view_in_allocation(&self) -> Range<usize> {
        self.view.start - self.allocation.start..self.view.end - self.allocation.start
    }
}

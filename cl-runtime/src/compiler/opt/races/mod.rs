//! Finds a data race that a launch is certain to have, before it runs.
//!
//! Most indices are made of ids and arguments, which the host knows. So the kernel is cut down to the operations that
//! compute its addresses (`slice`), and those are run for a few work-items (`run`). What depends on loaded data is left
//! out, so each access that is seen does happen. If one work-item reads what another writes, with no barrier between,
//! the launch is refused (`search`). A valid launch never is, and a race that the chosen work-items do not show is missed.
//!
//! Running all work-items shows whether a launch overwrites a whole buffer.

mod run;
mod search;
mod slice;

use rangemap::RangeSet;

use super::ssa::{Input, Kernel, Origin};
use super::{Inputs, Target, Trace, inlined, on_large_stack};
use crate::compiler::emit::Program;
use crate::compiler::local_slices::LocalSlices;
use run::{Limits, Machine};
use slice::{Slice, Use};

/// The addresses are the same on all devices. A GPU's loops are unrolled least.
const ANY_DEVICE: Target = Target {
    is_cpu: false,
    barriers_skip_the_ended: false,
    driver: super::Driver::Other,
    max_group: usize::MAX,
    starts: None,
    local_slices: LocalSlices::ROOMY,
    is_wide: false,
    is_exact: false,
    traces: false,
};

/// The steps that [`overwrites`] may take for each byte of the buffer, and for a launch of any size.
const STEPS_PER_BYTE: usize = 64;
const LEAST_STEPS: usize = 1 << 20;

pub struct RaceFinder(Slice);

/// What one search has found, and what it has cost.
pub struct Search {
    /// It names the element, both work-items and both lines.
    pub race: Option<String>,
    pub steps: usize,
}

fn sliced(program: &Program, choose: impl FnOnce(&Kernel, &[Vec<Use>]) -> Vec<bool> + Send) -> Option<Slice> {
    let slice = on_large_stack(|| {
        let (kernel, _) = inlined(program, &ANY_DEVICE, &[], &mut Trace::of(program, &ANY_DEVICE))?;
        Ok(Slice::of(&kernel, program.function.template().takes_group(), choose))
    });
    slice.ok().flatten()
}

impl RaceFinder {
    /// `None` if no launch of the kernel has a race that can be found.
    pub fn new(program: &Program) -> Option<Self> {
        let may_race = |uses: &Vec<Use>| uses.iter().any(|a| uses.iter().any(|b| a.races_with(*b)));
        sliced(program, |_, uses| uses.iter().map(may_race).collect()).map(Self)
    }

    /// All that a search depends on, with the size of each.
    pub fn inputs(&self) -> impl Iterator<Item = (Input, usize)> {
        let sides = (0..3).flat_map(|along| [Input::Grid(along), Input::GroupSize(along)]);
        sides.map(|side| (side, size_of::<u64>())).chain(self.0.inputs.iter().map(|(_, input, ty)| (*input, ty.size())))
    }

    pub fn search(&self, launch: &dyn Inputs) -> Search {
        search::search(&self.0, launch)
    }
}

/// Whether the launch writes each of the buffer's `bytes` and reads none, unless it faults. The time that this takes
/// grows with the grid.
pub fn overwrites(program: &Program, parameter: usize, bytes: usize, launch: &dyn Inputs) -> bool {
    let slice = sliced(program, |kernel, uses| {
        let is_wanted = |origin| matches!(origin, Origin::Buffer { parameter: at, .. } if at == parameter);
        let objects = kernel.objects.iter().zip(uses);
        objects.map(|(object, uses)| is_wanted(object.origin) && uses[..] == [Use::Write]).collect()
    });
    let Some(slice) = slice else { return false };
    let steps = bytes.saturating_mul(STEPS_PER_BYTE).max(LEAST_STEPS);
    let mut machine = Machine::new(&slice, launch, Limits { passes: usize::MAX, steps });
    // Neighbouring writes are joined here first, which is much faster than in the set.
    let (mut written, mut latest) = (RangeSet::new(), 0..0);
    for item in machine.all_items() {
        machine.run(item, |event| {
            let end = event.byte.saturating_add(slice.accesses[event.access].bytes);
            if event.byte != latest.end {
                written.extend(Some(std::mem::replace(&mut latest, event.byte..end)).filter(|run| !run.is_empty()));
            }
            latest.end = end;
        });
        if machine.steps > steps {
            break;
        }
    }
    written.extend(Some(latest).filter(|run| !run.is_empty()));
    written.gaps(&(0..bytes as u64)).next().is_none()
}

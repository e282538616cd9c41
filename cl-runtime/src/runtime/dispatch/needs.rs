//! What a kernel needs that not every device has.

use super::Variant;
use crate::compiler::emit::Program;
use crate::compiler::ir::Needs;
use crate::driver::Device;
use crate::error::{Error, Result};
use crate::lang::SUBGROUP_SIZE;

/// The extensions that generated C can need, each with what it offers.
const EXTENSIONS: [(Needs, &str, &str); 3] = [
    (Needs::F64, "cl_khr_fp64", "`f64`"),
    (Needs::ATOMICS_64, "cl_khr_int64_base_atomics", "64-bit atomics"),
    (Needs::EXTENDED_ATOMICS_64, "cl_khr_int64_extended_atomics", "64-bit atomics beyond sums and exchanges"),
];

/// The size of `cl_ballots` in `state.cl`.
const VOTE_BYTES: usize = 48;
/// The two boards of `shuffle.cl`, for each work-item, and the work-items that they have room for in an open group.
const BOARD_BYTES: usize = 16;
const OPEN_GROUP_ITEMS: usize = 1024;

/// `needs` are those of the build. They are checked before it is made: some drivers turn `double` into `float` with
/// only a warning, and some refuse too much local memory with an error that names no cause.
pub fn check(program: &Program, variant: Variant, needs: Needs, device: &Device) -> Result<()> {
    let mut needed = EXTENSIONS.into_iter().filter(|(need, ..)| needs.any_of(*need));
    if let Some((.., feature)) = needed.find(|(_, extension, _)| !device.has_extension(extension)) {
        return Err(Error::Unsupported { kernel: program.name, feature, device: device.name.clone() });
    }
    let items = program.fixed_group.map_or(OPEN_GROUP_ITEMS, |sides| sides.iter().product());
    let has_boards = needs.any_of(Needs::EXCHANGES) && device.compute_capability == 0;
    // Hopper's stated limit leaves room for the votes.
    let has_votes = needs.any_of(Needs::VOTES) && !device.has_sm_90a;
    let own = usize::from(has_boards) * BOARD_BYTES * items.next_multiple_of(SUBGROUP_SIZE)
        + usize::from(has_votes) * VOTE_BYTES;
    let (bytes, limit, name) =
        (program.local_bytes + variant.local_slices.bytes + own, device.local_memory, &device.name);
    if bytes > limit {
        let reason = format!(
            "it needs {bytes} bytes of local memory, {own} of them for votes and subgroup operations, but {name} has {limit}"
        );
        return Err(Error::does_not_fit(program.name, reason));
    }
    Ok(())
}

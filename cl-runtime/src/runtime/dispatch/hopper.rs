//! NVIDIA's driver compiles OpenCL C for `sm_90`, which lacks Hopper's `wgmma` and tensor maps. A program's binary is PTX
//! text, though. So those instructions pass through the compiler as comments, and the PTX is then loaded for `sm_90a`.

use crate::compiler::emit::Program;
use crate::compiler::ir::Needs;
use crate::driver::Device;

/// What `CL_90A` puts before an instruction.
const HIDDEN: &str = "//cl_sm_90a ";

pub fn is_retargeted(device: &Device, program: &Program) -> bool {
    device.has_sm_90a && program.needs.any_of(Needs::MATRICES)
}

pub fn takes_maps(device: &Device, program: &Program) -> bool {
    device.has_sm_90a && program.needs.any_of(Needs::TILE_MAPS)
}

/// `None` if the binary is not PTX for `sm_90`.
pub fn retarget(binary: &[u8]) -> Option<Vec<u8>> {
    let (before, after) = str::from_utf8(binary).ok()?.split_once(".target sm_90")?;
    Some(format!("{before}.target sm_90a{}", after.trim_start_matches('a').replace(HIDDEN, "")).into_bytes())
}

#[cfg(test)]
mod tests {
    use super::retarget;

    #[test]
    fn only_ptx_for_sm_90_is_retargeted() {
        let ptx = b".target sm_90, texmode_independent\n// a comment\n//cl_sm_90a wgmma.fence;\n";
        assert_eq!(retarget(ptx).unwrap(), b".target sm_90a, texmode_independent\n// a comment\nwgmma.fence;\n");
        assert_eq!((retarget(b".target sm_80\n"), retarget(b"\x7fELF\xff")), (None, None));
    }
}

//! How a device multiplies tiles: by a warpgroup's `wgmma`, by a warp's `mma`, or element by element.

use cl_macros::builtin;

use super::accumulator::{finished, has_right_group, place};
use super::element::Format;
use super::{Accumulator, MatrixElement, Tile};
use crate::Group;

const PLAIN: usize = 0;
/// Of `b`.
const TRANSPOSED: usize = 1;
const A_TRANSPOSED: usize = 2;

/// It takes whole warpgroups, comes in some widths, and reads only halves down a column.
const fn suits_wgmma<T, const M: usize, const N: usize>(transposed: bool) -> bool {
    M.is_multiple_of(64) && N.is_multiple_of(64) && (transposed || size_of::<T>() == 2)
}

/// `b` is a tile of `K` x `N`, or of `N` x `K` if it is `TRANSPOSED`. `a` is one of `M` x `K`, or the other way round.
/// Returns false, and does nothing, if tensor cores cannot do it. Each step covers 32 bytes along `K`.
#[builtin]
#[c(Collective)]
fn on_tensor_cores<T: MatrixElement, A, B, const M: usize, const N: usize, const K: usize, const ORDER: usize>(
    sums: &mut [f32; N],
    a: &A,
    b: &B,
) -> bool {
    "#if CL_SM + 0 >= 80";
    if matches!(T::FORMAT, Format::F16) {
        r#"#define CL_FACTORS "k16", "f16""#;
    } else if matches!(T::FORMAT, Format::Bf16) {
        r#"#define CL_FACTORS "k16", "bf16""#;
    } else {
        r#"#define CL_FACTORS "k8", "tf32""#;
    }
    "if (!(@IS_TILE(a) && cl_is_tile(b)) || ${ORDER == A_TRANSPOSED && size_of::<T>() != 2}) return false;";
    "uint at_a = cl_tile_address(cl, a), at_b = cl_tile_address(cl, b), lane = @RANK() % 32;";
    "float* d = CL_IN(float, private, sums);";
    if suits_wgmma::<T, M, N>(ORDER == TRANSPOSED) {
        "#ifdef CL_SM_90A";
        if ORDER == A_TRANSPOSED {
            "ulong left = cl_descriptor(at_a + cl_rank() / 128 * ${K * 128}, ${K * 128});";
        } else {
            "ulong left = cl_descriptor(at_a + cl_rank() / 128 * 64 * 128, 16);";
        }
        "ulong right = cl_descriptor(at_b, ${if ORDER == TRANSPOSED { 16 } else { K * 128 }});";
        r#"__asm__ volatile(CL_90A("wgmma.fence.sync.aligned;") ::: "memory");"#;
        "#pragma unroll";
        "for (uint step = 0; step < ${K * size_of::<T>() / 32}; step++) {";
        if ORDER == A_TRANSPOSED {
            "    ulong next_a = left + @TILE_OFFSET(${K}, 16 * step, 0) / 16;";
        } else {
            "    ulong next_a = left + @TILE_OFFSET(${M}, 0, 32 * step) / 16;";
        }
        if ORDER == TRANSPOSED {
            "    ulong next_b = right + @TILE_OFFSET(${N}, 0, 32 * step) / 16;";
        } else {
            "    ulong next_b = right + @TILE_OFFSET(${K}, 16 * step, 0) / 16;";
        }
        if size_of::<T>() == 2 {
            r#"    CL_WGMMA(${N}, d, next_a, next_b, "%${N / 2}, %${N / 2 + 1}, 1, 1, 1, ${ORDER == A_TRANSPOSED}, ${ORDER != TRANSPOSED}", CL_FACTORS);"#;
        } else {
            r#"    CL_WGMMA(${N}, d, next_a, next_b, "%${N / 2}, %${N / 2 + 1}, 1, 1, 1", CL_FACTORS);"#;
        }
        "}";
        r#"__asm__ volatile(CL_90A("wgmma.commit_group.sync.aligned;") ::: "memory");"#;
        "return true;";
        "#endif";
    }
    "@AWAIT_SUMS;";
    "#pragma unroll";
    "for (uint step = 0; step < ${K * size_of::<T>() / 32}; step++) {";
    if ORDER == A_TRANSPOSED {
        "    uint4 x = cl_fragments(at_a + @TILE_OFFSET(${K}, 16 * step + lane / 16 * 8 + lane % 8, cl_rank() / 32 * 32 + lane / 8 % 2 * 16), true);";
    } else {
        "    uint4 x = cl_fragments(at_a + @TILE_OFFSET(${M}, cl_rank() / 32 * 16 + lane % 16, 32 * step + lane / 16 * 16), false);";
    }
    "    #pragma unroll";
    "    for (uint col = 0; col < ${N}; col += 16) {";
    if ORDER == TRANSPOSED {
        "        uint4 y = cl_fragments(at_b + @TILE_OFFSET(${N}, col + lane / 16 * 8 + lane % 8, 32 * step + lane / 8 % 2 * 16), false);";
    } else if size_of::<T>() == 2 {
        "        uint4 y = cl_fragments(at_b + @TILE_OFFSET(${K}, 16 * step + lane % 16, 2 * col + lane / 16 * 16), true);";
    } else {
        "        uint4 y = cl_word_fragments(at_b, ${K}, 8 * step + lane % 4, 4 * (col + lane / 4));";
    }
    "        CL_MMA((d + col / 2), x, y.x, y.y, CL_FACTORS);";
    "        CL_MMA((d + col / 2 + 4), x, y.z, y.w, CL_FACTORS);";
    "    }";
    "}";
    "return true;";
    "#undef CL_FACTORS";
    "#else";
    "return false;";
    "#endif"
}

#[builtin]
fn by_elements<const M: usize, const N: usize>(
    rank: usize,
    sums: &mut Accumulator<M, N>,
    depth: usize,
    a: impl Fn(usize, usize) -> f32,
    b: impl Fn(usize, usize) -> f32,
) {
    let mut running = finished(sums);
    for k in 0..depth {
        let column = [a(place(rank, 0).0, k), a(place(rank, 2).0, k)];
        for block in 0..Accumulator::<M, N>::SHARE / 4 {
            #[unroll]
            for side in 0..2 {
                let at = block.wrapping_mul(4) | side;
                let factor = b(k, place(rank, at).1);
                running[at] = column[0].mul_add(factor, running[at]);
                running[at | 2] = column[1].mul_add(factor, running[at | 2]);
            }
        }
    }
    sums.sums = running;
}

#[builtin]
impl Group {
    pub fn multiply_add<T: MatrixElement, const M: usize, const N: usize, const K: usize>(
        self,
        sums: &mut Accumulator<M, N>,
        a: &Tile<T, M, K>,
        b: &Tile<T, K, N>,
    ) {
        let mut own = sums.sums;
        if !has_right_group::<M>() {
        } else if on_tensor_cores::<T, Tile<T, M, K>, Tile<T, K, N>, M, N, K, PLAIN>(&mut own, a, b) {
            sums.sums = own;
        } else {
            by_elements(self.rank(), sums, K, |row, k| a.at(row, k).widen(), |k, col| b.at(k, col).widen());
        }
    }

    pub fn transposed_multiply_add<T: MatrixElement, const M: usize, const N: usize, const K: usize>(
        self,
        sums: &mut Accumulator<M, N>,
        a: &Tile<T, K, M>,
        b: &Tile<T, K, N>,
    ) {
        let mut own = sums.sums;
        if !has_right_group::<M>() {
        } else if on_tensor_cores::<T, Tile<T, K, M>, Tile<T, K, N>, M, N, K, A_TRANSPOSED>(&mut own, a, b) {
            sums.sums = own;
        } else {
            by_elements(self.rank(), sums, K, |row, k| a.at(k, row).widen(), |k, col| b.at(k, col).widen());
        }
    }

    pub fn multiply_add_transposed<T: MatrixElement, const M: usize, const N: usize, const K: usize>(
        self,
        sums: &mut Accumulator<M, N>,
        a: &Tile<T, M, K>,
        b: &Tile<T, N, K>,
    ) {
        let mut own = sums.sums;
        if !has_right_group::<M>() {
        } else if on_tensor_cores::<T, Tile<T, M, K>, Tile<T, N, K>, M, N, K, TRANSPOSED>(&mut own, a, b) {
            sums.sums = own;
        } else {
            by_elements(self.rank(), sums, K, |row, k| a.at(row, k).widen(), |k, col| b.at(col, k).widen());
        }
    }
}

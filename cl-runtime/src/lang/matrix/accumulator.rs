//! The sums of a product, spread over a group's registers.

use cl_macros::builtin;

use crate::compiler::ir::Message;
use crate::{ClType, Group, cl_fn};

/// A `ROWS` x `COLS` matrix of `f32` that a group of exactly `2 * ROWS` work-items holds between them.
///
/// Both sizes are multiples of 16, and `COLS` is at most 256. Each work-item has a variable of this type, with its own
/// `COLS / 2` of the sums; [`Group`]'s methods work on the whole.
#[derive(Debug, ClType)]
pub struct Accumulator<const ROWS: usize, const COLS: usize> {
    /// Only the first half is used: stable Rust cannot size an array by `COLS / 2`.
    pub(super) sums: [f32; COLS],
}

#[cl_fn]
impl<const ROWS: usize, const COLS: usize> Accumulator<ROWS, COLS> {
    /// All zeros.
    pub const fn zeros() -> Self {
        Self { sums: [0.0; COLS] }
    }
}

impl<const ROWS: usize, const COLS: usize> Accumulator<ROWS, COLS> {
    /// The sums that each work-item holds.
    pub(super) const SHARE: usize = {
        assert!(
            ROWS > 0 && ROWS.is_multiple_of(16) && COLS > 0 && COLS.is_multiple_of(16) && COLS <= 256,
            "an `Accumulator` has a multiple of 16 rows, and a multiple of 16 columns up to 256"
        );
        COLS / 2
    };
}

/// The row and column of a work-item's sum. A subgroup has 16 rows, and four lanes share each 8 columns of two of them.
#[cl_fn]
#[inline]
pub(super) fn place(rank: usize, sum: usize) -> (usize, usize) {
    (((rank / 32) << 4) | ((sum & 2) << 2) | (rank % 32 / 4), ((sum / 4) << 3) | ((rank % 4) << 1) | (sum & 1))
}

#[track_caller]
pub(super) fn check_group<const ROWS: usize>(group: Group) {
    let (needed, items) = (2 * ROWS, group.items());
    assert!(items == needed, "these sums need a group of {needed} work-items, but it has {items}");
}

const WRONG_GROUP: Message = &["these sums need a group of ", " work-items, but it has ", ""];

/// The same in the whole group.
#[builtin]
#[c(Faulting)]
pub(super) fn has_right_group<const ROWS: usize>() -> bool {
    "/* Is defined beside @SUBGROUP_SIZE. */";
    "if (cl_items() == ${2 * ROWS}) return true;";
    "@FAULT(cl, cl_site, $[WRONG_GROUP], ${2 * ROWS}, cl_items());";
    "return false;"
}

/// A copy of the sums, once every product has been added to them.
#[builtin]
#[c(Effectful)]
pub(super) fn finished<const ROWS: usize, const COLS: usize>(sums: &Accumulator<ROWS, COLS>) -> [f32; COLS] {
    "$([f32; COLS]) copy = {{0}};";
    "@AWAIT_SUMS;";
    "#pragma unroll";
    "for (uint at = 0; at < ${COLS / 2}; at++) copy.at[at] = cl_finished(sums.valid && sums.is_private ? CL_IN(float, private, sums)[at] : 0);";
    "return copy;"
}

#[builtin]
impl Group {
    pub fn update_sums<const ROWS: usize, const COLS: usize, F: FnMut(f32, usize, usize) -> f32>(
        self,
        sums: &mut Accumulator<ROWS, COLS>,
        mut update: F,
    ) {
        if has_right_group::<ROWS>() {
            let mut own = finished(sums);
            #[unroll]
            for at in 0..Accumulator::<ROWS, COLS>::SHARE {
                let (row, col) = place(self.rank(), at);
                own[at] = update(own[at], row, col);
            }
            sums.sums = own;
        }
    }

    pub fn add_sums<const ROWS: usize, const COLS: usize>(
        self,
        total: &mut Accumulator<ROWS, COLS>,
        part: &Accumulator<ROWS, COLS>,
    ) {
        self.zip_sums(total, part, |total, part, _, _| total + part);
    }

    pub fn zip_sums<const ROWS: usize, const COLS: usize, F: FnMut(f32, f32, usize, usize) -> f32>(
        self,
        sums: &mut Accumulator<ROWS, COLS>,
        others: &Accumulator<ROWS, COLS>,
        mut combine: F,
    ) {
        if has_right_group::<ROWS>() {
            let mut own = finished(sums);
            let others = finished(others);
            #[unroll]
            for at in 0..Accumulator::<ROWS, COLS>::SHARE {
                let (row, col) = place(self.rank(), at);
                own[at] = combine(own[at], others[at], row, col);
            }
            sums.sums = own;
        }
    }
}

//! Where a work-item is, and the group that it belongs to.

use std::marker::PhantomData;

use cl_macros::builtin;

use crate::compiler::ir::Id;
use crate::compiler::ir::Type;
use crate::host::{self, Position};
use crate::{ClType, Element};

/// The work-item's index in the grid, along dimension 0, 1 or 2. Outside a kernel it is 0.
#[inline]
pub fn global_id(dimension: usize) -> usize {
    host::position(|position| position.global, dimension).unwrap_or(0)
}

/// The grid's size along a dimension, as it was given: not rounded up to whole groups.
#[inline]
pub fn global_size(dimension: usize) -> usize {
    host::position(|position| position.grid, dimension).unwrap_or(1)
}

#[builtin(host = global_id)]
#[c(Id(Id::Global))]
pub fn global_id(dimension: usize) -> usize {
    "return dimension < 3 ? get_global_id(dimension) : 0;"
}

#[builtin(host = global_size)]
#[c(Id(Id::GridSize))]
pub fn global_size(dimension: usize) -> usize {
    "return dimension == 0 ? cl->launch.x : dimension == 1 ? cl->launch.y : dimension == 2 ? cl->launch.z : 1;"
}

/// The work-items that run together. A kernel that takes one can use barriers and local memory.
///
/// It is no launch argument. A kernel can call its methods and pass it to free `#[cl_fn]` functions.
#[derive(Clone, Copy, Debug)]
pub struct Group(pub(crate) PhantomData<*const ()>);

// SAFETY: it has no size.
unsafe impl ClType for Group {
    const TYPE: &'static Type = &Type::structure(Type::GROUP, 0, &[]);
}

pub(super) const UNMARKED: &str =
    "barriers, local memory and subgroups need a `#[cl_kernel]` or `#[cl_fn]` function with a `Group` parameter";

impl Group {
    /// The group's index among the groups.
    #[inline]
    pub fn id(self, dimension: usize) -> usize {
        global_id(dimension) / self.size(dimension)
    }

    /// The work-item's index in its group.
    #[inline]
    pub fn local_id(self, dimension: usize) -> usize {
        global_id(dimension) % self.size(dimension)
    }

    /// The work-items in a group.
    #[inline]
    pub fn size(self, dimension: usize) -> usize {
        host::position(|position: &Position| position.group, dimension).unwrap_or(1)
    }

    /// The number of groups.
    #[inline]
    pub fn count(self, dimension: usize) -> usize {
        global_size(dimension).div_ceil(self.size(dimension))
    }

    /// Waits for the whole group, and makes its writes visible to all of it.
    ///
    /// A barrier that only part of the group reaches is a compile error, or a fault where the compiler cannot tell.
    pub fn barrier(self) {
        panic!("{UNMARKED}")
    }

    /// Returns `value`, and tells the compiler that it is the same in the whole group, so that it may decide a barrier.
    ///
    /// The group still votes there. If it turns out to be split, the launch faults.
    #[inline]
    pub fn uniform<T>(self, value: T) -> T {
        value
    }

    /// Zeroed memory that the group shares. Write `let name = group.local::<[f32; 256]>();`.
    ///
    /// The whole group must reach it, as it must a barrier.
    pub fn local<'a, T: Element>(self) -> &'a mut T {
        panic!("{UNMARKED}")
    }

    /// As [`Self::local`], with a length that is made of the kernel's arguments: `let name = group.local_slice::<f32>(n);`.
    ///
    /// It must be in the kernel itself and not in a helper, since the launch works out `len` too. A kernel can have four.
    #[expect(unused_variables, reason = "the macros replace each call")]
    pub fn local_slice<'a, T: Element>(self, len: usize) -> &'a mut [T] {
        panic!("{UNMARKED}")
    }
}

#[builtin]
impl Group {
    #[c(Id(Id::Group))]
    pub fn id(self, dimension: usize) -> usize {
        "return dimension < 3 ? (uint)get_group_id(dimension) : 0;"
    }

    #[c(Id(Id::Local))]
    pub fn local_id(self, dimension: usize) -> usize {
        "return dimension < 3 ? @LOCAL_ID(dimension) : 0;"
    }

    #[c(Id(Id::GroupSize))]
    pub fn size(self, dimension: usize) -> usize {
        "return dimension < 3 ? @GROUP_SIZE(dimension) : 1;"
    }

    #[c(Id(Id::GroupCount))]
    pub fn count(self, dimension: usize) -> usize {
        "return dimension < 3 ? (uint)get_num_groups(dimension) : 1;"
    }

    pub fn uniform<T>(self, value: T) -> T {
        value
    }
}

//! How many work-items a launch has, and how they are grouped.

use std::ops::Range;

use crate::driver::{Device, DeviceKind};

/// On a CPU, a grid with fewer default groups than this for each core would leave cores idle.
const MIN_GROUPS_PER_CORE: usize = 4;
/// The group that such a small grid gets instead.
const SMALL_CPU_GROUP: [usize; 3] = [8, 1, 1];
/// From this many work-items, dropping the test for the grid's end repays another build of the kernel.
const MIN_EXACT_GRID: usize = 1 << 14;

/// Sizes along 1, 2 or 3 dimensions: an integer, or an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// `None` if one is negative.
    sides: Option<[usize; 3]>,
}

macro_rules! grids {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Grid {
            fn from(width: $integer) -> Self {
                [width, 1, 1].into()
            }
        }

        impl From<[$integer; 1]> for Grid {
            fn from([width]: [$integer; 1]) -> Self {
                width.into()
            }
        }

        impl From<[$integer; 2]> for Grid {
            fn from([width, height]: [$integer; 2]) -> Self {
                [width, height, 1].into()
            }
        }

        impl From<[$integer; 3]> for Grid {
            fn from(sides: [$integer; 3]) -> Self {
                let [width, height, depth] = sides.map(|side| usize::try_from(side).ok());
                Self { sides: width.zip(height).zip(depth).map(|((width, height), depth)| [width, height, depth]) }
            }
        }
    )*};
}
grids!(usize u64 u32 u16 u8 isize i64 i32 i16 i8);

/// `Into<Grid>`, with an error that knows the usual cause.
#[diagnostic::on_unimplemented(
    message = "`launch` needs the grid after the queue, but got `{Self}`",
    label = "not an integer or an array of them",
    note = "pass the number of work-items, or give the kernel one, as in `#[cl_kernel(grid = out.len())]`"
)]
pub trait IntoGrid: Into<Grid> {}

#[diagnostic::do_not_recommend]
impl<T: Into<Grid>> IntoGrid for T {}

/// A launch's sizes as the kernel gives them.
#[allow(missing_docs)]
pub struct Shape {
    pub grid: Grid,
    pub group: Option<Grid>,
    /// Whether the kernel takes `Group`.
    pub whole_groups: bool,
}

/// A launch's sizes, checked against a device.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub grid: [usize; 3],
    pub group: [usize; 3],
    /// Whether the group was left to us.
    flexible: bool,
    whole_groups: bool,
}

fn volume(sides: [usize; 3]) -> Option<usize> {
    sides.into_iter().try_fold(1, usize::checked_mul)
}

impl Shape {
    /// Checks the sizes against the device, and picks a group if none is given. The error is the message for the user.
    pub(crate) fn on(&self, device: &Device) -> Result<Sizes, String> {
        let grid = self.grid.sides.ok_or("the grid is negative")?;
        if !grid.contains(&0) && volume(grid).is_none_or(|items| items > isize::MAX as usize) {
            return Err(format!("the grid {grid:?} has more than 2^63 work-items"));
        }
        let Some(group) = self.group else {
            let preferred = self.default_group(grid, device);
            let group = std::array::from_fn(|dimension| preferred[dimension].min(device.max_group_sides[dimension]));
            return Sizes { grid, group, flexible: true, whole_groups: self.whole_groups }.within_limits(device);
        };
        let group = group
            .sides
            .filter(|sides| !sides.contains(&0))
            .ok_or("a group has at least 1 work-item along each dimension")?;
        if self.exceeds(device) {
            let (most, sides) = (device.max_group_size, device.max_group_sides);
            return Err(format!(
                "the group is {group:?}, but on {} it is at most {sides:?} and {most} work-items in all",
                device.name
            ));
        }
        Sizes { grid, group, flexible: false, whole_groups: self.whole_groups }.within_limits(device)
    }

    /// Whether it names a group that is too large for the device.
    pub(crate) fn exceeds(&self, device: &Device) -> bool {
        self.group.and_then(|group| group.sides).is_some_and(|group| {
            volume(group).is_none_or(|items| items > device.max_group_size)
                || group.iter().zip(device.max_group_sides).any(|(side, limit)| *side > limit)
        })
    }

    /// The group for a kernel that names none. It comes from a small set, since PoCL compiles a kernel again for each size.
    fn default_group(&self, grid: [usize; 3], device: &Device) -> [usize; 3] {
        let usual = match grid {
            [_, 1, 1] => [256, 1, 1],
            [_, _, 1] => [32, 8, 1],
            // A kernel that sees its group keeps the documented one. For others, rows of 32 use memory better.
            _ if self.whole_groups => [16, 4, 4],
            _ => [32, 4, 2],
        };
        // A CPU runs a group on one core. A kernel that sees its group gets the same on every device.
        let groups: usize =
            grid.iter().zip(usual).map(|(side, group)| side.div_ceil(group)).fold(1, usize::saturating_mul);
        if device.kind == DeviceKind::Cpu && !self.whole_groups && groups < MIN_GROUPS_PER_CORE * device.compute_units {
            SMALL_CPU_GROUP
        } else {
            usual
        }
    }
}

impl Sizes {
    /// Halves the group, if it is ours to choose, until it has at most `limit` work-items. That makes more groups, so
    /// it can be refused.
    pub fn with_group_within(mut self, limit: usize, device: &Device) -> Result<Self, String> {
        let before = self.group;
        while self.flexible && self.group_size() > limit.max(1) {
            self.group.iter_mut().max().into_iter().for_each(|longest| *longest /= 2);
        }
        if self.group == before { Ok(self) } else { self.within_limits(device) }
    }

    pub fn group_size(&self) -> usize {
        self.group.iter().product()
    }

    /// The grid in whole groups.
    pub fn padded(&self) -> [usize; 3] {
        std::array::from_fn(|dimension| self.grid[dimension].next_multiple_of(self.group[dimension]))
    }

    /// Whether the launch should use a build without the test for the grid's end: it is large enough to repay that
    /// build, and no work-item need lie past the grid, even if the group is halved later.
    pub fn is_large_and_can_be_exact(&self) -> bool {
        let can_be_cut = matches!(self.grid, [_, 1, 1]) && !self.is_wide();
        let stays_whole = self.padded() == self.grid && (!self.flexible || self.group_size().is_power_of_two());
        !self.whole_groups
            && self.grid.iter().product::<usize>() >= MIN_EXACT_GRID
            && (self.flexible && can_be_cut || stays_whole)
    }

    /// Splits an exact launch into the grid of its whole groups and the work-items that are left over.
    pub fn cut(&self) -> ([usize; 3], Range<usize>) {
        let [width, height, depth] = self.grid;
        let covered = width - width % self.group[0];
        ([covered, height, depth], covered..width)
    }

    /// The first dimension along which a group has several work-items, if the kernel can have barriers. Otherwise 0.
    pub fn first_long_axis(&self) -> usize {
        self.group.iter().position(|side| *side > 1).filter(|_| self.whole_groups).unwrap_or(0)
    }

    /// Whether a work-item's index can pass 31 bits.
    pub fn is_wide(&self) -> bool {
        self.padded().iter().any(|side| *side > i32::MAX as usize)
    }

    /// Groups are numbered in 32 bits. Some drivers take such a number as signed.
    fn within_limits(self, device: &Device) -> Result<Self, String> {
        let Self { grid, group, .. } = self;
        if grid.contains(&0) {
            Ok(self)
        } else if grid.iter().zip(group).any(|(side, group)| side.div_ceil(group) > i32::MAX as usize) {
            Err(format!("the grid {grid:?} has 2^31 or more groups of {group:?} along one dimension"))
        } else if self.padded().iter().any(|side| *side > device.max_grid_side) {
            Err(format!("the grid is {grid:?}, but on {} a side is at most {}", device.name, device.max_grid_side))
        } else {
            Ok(self)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_that_have_shrunk_are_counted_again() {
        let device = Device::host();
        let sizes = Shape { grid: (1usize << 36).into(), group: None, whole_groups: false }.on(device).unwrap();
        assert_eq!(sizes.with_group_within(100, device).unwrap().group, [64, 1, 1]);
        assert!(sizes.with_group_within(32, device).err().unwrap().contains("2^31 or more groups of [32, 1, 1]"));
    }
}

//! A kernel's grid and groups, and the names that place a work-item in them.

use fastrand::Rng;

use super::number::{Int, Interval, USIZE};
use super::scope::{Level, Scope, Variable};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The launch gives the grid.
    Grid,
    /// The grid is the length of the element parameters.
    Elements,
    /// The kernel takes `Group`.
    Groups,
}

/// Kernels take these in turn, so that a small batch has them all. With each are its dimensions.
const KINDS: [(Kind, usize); 8] = [
    (Kind::Grid, 1),
    (Kind::Groups, 1),
    (Kind::Grid, 2),
    (Kind::Elements, 1),
    (Kind::Groups, 2),
    (Kind::Grid, 3),
    (Kind::Grid, 1),
    (Kind::Groups, 0),
];

pub struct Shape {
    pub kind: Kind,
    pub dimensions: usize,
    pub grid: [i128; 3],
    /// The size that the kernel asks for, if any.
    pub group: Option<[i128; 3]>,
    /// If the group's width is a launch argument, the other value that it takes.
    pub other_width: Option<i128>,
    /// The variables at the top of the kernel, each with its value.
    pub names: Vec<(Variable, String)>,
}

impl Shape {
    /// Of the kernel with this number.
    pub fn new(number: u64) -> Self {
        let mut rng = Rng::with_seed(!number);
        let (kind, dimensions) = KINDS[number as usize % KINDS.len()];
        let dimensions = if dimensions == 0 { [1, 1, 3][rng.usize(..3)] } else { dimensions };
        let grid = match dimensions {
            // Some ids do not fit a byte.
            1 if rng.u32(..16) == 0 => [rng.i128(250..262), 1, 1],
            1 => [rng.i128(2..36), 1, 1],
            2 => [rng.i128(2..10), rng.i128(2..6), 1],
            _ => [rng.i128(2..5), rng.i128(2..4), rng.i128(2..4)],
        };
        let sizes: &[_] = match dimensions {
            1 => &[[1, 1, 1], [3, 1, 1], [4, 1, 1], [4, 1, 1], [8, 1, 1], [8, 1, 1], [16, 1, 1], [40, 1, 1]],
            2 => &[[4, 2, 1], [2, 3, 1], [4, 1, 1], [1, 4, 1], [4, 4, 1]],
            _ => &[[2, 2, 2], [3, 1, 2]],
        };
        let group = (kind == Kind::Groups || rng.u32(..4) == 0).then(|| sizes[rng.usize(..sizes.len())]);
        let other_width = group
            .filter(|_| kind == Kind::Groups && rng.u32(..3) == 0)
            .map(|[width, ..]| [width + 1, width * 2, (width / 2).max(1)][rng.usize(..3)]);
        let mut shape = Self { kind, dimensions, grid, group, other_width, names: Vec::new() };
        shape.name_ids(rng.bool());
        shape.name_group();
        shape
    }

    /// `cell` numbers the work-items from 0 to `cells`, by rows or by columns.
    fn name_ids(&mut self, by_columns: bool) {
        let mut sides = Vec::new();
        let names = [("col", "width"), ("row", "height"), ("layer", "depth")];
        for (side, (id, size)) in names.into_iter().enumerate().take(self.dimensions) {
            let (count, value) = match (self.kind, self.group) {
                (Kind::Groups, Some(group)) => {
                    (self.groups(side) * group[side], format!("g.count({side}) * g.size({side})"))
                }
                _ => (self.grid[side], format!("global_size({side})")),
            };
            self.name(size, Interval::point(count), Level::Launch, value);
            self.name(id, Interval::new(0, count - 1), Level::Item, format!("global_id({side})"));
            sides.push((id.to_owned(), size.to_owned(), count));
        }
        if by_columns {
            sides.reverse();
        }
        self.name_numbering(["cell", "cells"], sides);
    }

    /// `rank` numbers a group's work-items from 0 to `items`.
    fn name_group(&mut self) {
        let (Kind::Groups, Some(group)) = (self.kind, self.group) else { return };
        self.name("asked", Interval::point(self.grid[0]), Level::Launch, "global_size(0)".to_owned());
        let last = self.dimensions - 1;
        self.name("block", Interval::new(0, self.groups(last) - 1), Level::Group, format!("g.id({last})"));
        let sides =
            (0..self.dimensions).map(|side| (format!("g.local_id({side})"), format!("g.size({side})"), group[side]));
        self.name_numbering(["rank", "items"], sides.collect());
    }

    /// Each side has its id, its size and that size's usual value. The first counts fastest.
    fn name_numbering(&mut self, [number_name, count_name]: [&str; 2], sides: Vec<(String, String, i128)>) {
        let numbering = sides.into_iter().rev().reduce(|(number, count, usual), (id, size, side)| {
            (format!("({number} * {size} + {id})"), format!("{count} * {size}"), usual * side)
        });
        let (number, count, usual) = numbering.expect("there is a side");
        self.name(count_name, Interval::point(usual), Level::Launch, count);
        self.name(number_name, Interval::new(0, usual - 1), Level::Item, number);
    }

    fn name(&mut self, name: &str, usual: Interval, level: Level, value: String) {
        self.names.push((Variable { int: Int::new(name, USIZE, usual), level, is_assignable: false }, value));
    }

    fn groups(&self, side: usize) -> i128 {
        let size = self.group.map_or(1, |group| group[side]);
        (self.grid[side] + size - 1) / size
    }

    pub fn variable(&self, name: &str) -> Int {
        let named = self.names.iter().find(|(variable, _)| variable.int.text == name);
        named.expect("the shape has that name").0.int.clone()
    }

    pub fn scope(&self) -> Scope {
        Scope::of_kernel(self.names.iter().map(|(variable, _)| variable.clone()).collect(), self.kind == Kind::Groups)
    }

    /// What `#[cl_kernel]` takes.
    pub fn options(&self) -> String {
        match (self.group, self.other_width) {
            (Some([_, height, depth]), Some(_)) => format!("link_late, group = [group_width, {height}, {depth}]"),
            (Some(group), None) => format!("link_late, group = {group:?}"),
            (None, _) => "link_late".to_owned(),
        }
    }

    /// The work-item's array with a hash for each program.
    pub fn own_hashes(&self) -> &'static str {
        if self.kind == Kind::Elements { "hashes" } else { "hashes[cell]" }
    }
}

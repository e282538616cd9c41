//! A launch's numbers, as a build's guard reads them.

use super::argument::{Argument, Content};
use super::grid::Sizes;
use crate::compiler::opt::{Input, Inputs};

pub struct LaunchInputs<'a> {
    pub arguments: &'a [Argument<'a>],
    pub sizes: Sizes,
}

impl Inputs for LaunchInputs<'_> {
    fn bits(&self, input: Input, size: usize) -> u64 {
        let Sizes { grid, group, .. } = self.sizes;
        let number = match input {
            Input::Grid(along) => grid[usize::from(along)],
            Input::GroupSize(along) => group[usize::from(along)],
            Input::GroupCount(along) => grid[usize::from(along)].div_ceil(group[usize::from(along)]),
            Input::Len(parameter) | Input::Argument { parameter, .. } => {
                match (&self.arguments[parameter].content, input) {
                    (Content::Value { bytes, .. }, Input::Argument { byte, .. }) => {
                        let mut number = [0; 8];
                        // SAFETY: an input is one of the numbers in the argument's type, so these bytes are no padding.
                        number[..size].copy_from_slice(unsafe { bytes[byte..byte + size].assume_init_ref() });
                        usize::from_le_bytes(number)
                    }
                    (Content::Buffer { len, .. } | Content::Len(len), _) => *len,
                    (Content::Value { .. }, _) => unreachable!("only a buffer has a length"),
                }
            }
        };
        number as u64
    }

    fn constants(&self) -> Vec<(usize, Vec<u8>)> {
        let each = self.arguments.iter().enumerate().filter_map(|(position, argument)| match argument.content {
            Content::Value { bytes, is_constant: true, .. } => {
                // SAFETY: a constant's type has no padding.
                Some((position, unsafe { bytes.assume_init_ref() }.to_vec()))
            }
            _ => None,
        });
        each.collect()
    }
}

//! The check of one coordinate of an index into a view, whose fault names the axis and both numbers.

use cl_macros::builtin;

use crate::compiler::ir::Message;

/// `index`, unless it is past `len`.
#[track_caller]
pub fn within_axis(axis: usize, index: usize, len: usize) -> usize {
    assert!(index < len, "index out of bounds on axis {axis}: the len is {len} but the index is {index}");
    index
}

macro_rules! message {
    ($axis:literal) => {
        &[concat!("index out of bounds on axis ", $axis, ": the len is "), " but the index is ", ""]
    };
}
const MESSAGES: [Message; 6] = [message!(0), message!(1), message!(2), message!(3), message!(4), message!(5)];
// A line of C names a message by an identifier.
const ON_0: Message = MESSAGES[0];
const ON_1: Message = MESSAGES[1];
const ON_2: Message = MESSAGES[2];
const ON_3: Message = MESSAGES[3];
const ON_4: Message = MESSAGES[4];
const ON_5: Message = MESSAGES[5];

macro_rules! axes {
    ($($axis:literal $function:ident $message:literal)*) => {
        $(
            #[builtin]
            #[c(Require(MESSAGES[$axis]))]
            fn $function(index: usize, holds: bool, len: usize, wanted: usize) -> usize {
                "if (__builtin_expect(holds, 1)) return index;";
                concat!("@FAULT(cl, cl_site, $[", $message, "], len, wanted);");
                "return 0;"
            }
        )*

        #[builtin(host = within_axis)]
        pub fn within_axis(axis: usize, index: usize, len: usize) -> usize {
            match axis {
                $($axis => $function(index, index < len, len, index),)*
                _ => 0,
            }
        }
    };
}
axes!(0 on_0 "ON_0" 1 on_1 "ON_1" 2 on_2 "ON_2" 3 on_3 "ON_3" 4 on_4 "ON_4" 5 on_5 "ON_5");

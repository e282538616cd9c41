//! A batch of the programs that `cl-fuzz` writes.

#![allow(warnings, arithmetic_overflow, unconditional_panic)]

include!(env!("CL_FUZZ_SOURCE"));

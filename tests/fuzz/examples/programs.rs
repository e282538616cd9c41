//! A batch of the programs that `cl-fuzz` writes.

#![allow(warnings, arithmetic_overflow, unconditional_panic)]

use cl_fuzz::compare::*;
use cl_fuzz::library::*;
use cl_runtime::prelude::*;

include!(env!("CL_FUZZ_SOURCE"));

//! OpenCL kernels in plain, safe Rust.
//!
//! ```
//! use cl_runtime::prelude::*;
//!
//! #[cl_kernel(grid = y.len(), requires = x.len() == y.len())]
//! fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = global_id(0);
//!     y[i] += a * x[i];
//! }
//!
//! let q = Queue::auto()?;
//! let (x, mut y) = (q.upload(&[1.0, 2.0, 3.0])?, q.zeros(3)?);
//! saxpy.launch(&q, 2.0, &x, &mut y)?;
//! assert_eq!(q.read(&y)?, [2.0, 4.0, 6.0]);
//! # Ok::<(), cl_runtime::Error>(())
//! ```

#![warn(missing_docs)]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("cl-runtime needs a 64-bit little-endian target, so that values have one layout on host and device");

// The macros name this crate as a user would.
extern crate self as cl_runtime;

#[allow(missing_docs)]
mod compiler;
mod driver;
mod error;
#[allow(missing_docs)]
mod host;
pub mod kernels;
mod lang;
#[cfg(feature = "ndarray")]
pub mod ndarray;
mod reader;
mod runtime;
mod shaped;
pub mod split;
mod sync;

pub use cl_macros::{ClBuffers, ClType, cl_closure, cl_fn, cl_items, cl_kernel};
pub use compiler::witness::Closure;
pub use driver::{Device, DeviceKind, ProfileScope};
pub use error::{Error, Fault, Result};
pub use lang::{
    Accumulator, FloatElement, MatrixElement, NumElement, RowValues, Tf32, Tile, TileSource, Window, combine_rows,
};
pub use lang::{Atomic, AtomicBits, ClType, Element, Float, Group, Lanes, Num, Vector, VectorWidth};
pub use lang::{SUBGROUP_SIZE, as_bytes, as_bytes_mut, copy_async, erf, global_id, global_size};
pub use reader::Reader;
pub use runtime::devices::is_available;
pub use runtime::dispatch::{Build, Check};
pub use runtime::launch::Grid;
pub use runtime::memory::{Buffer, CastError, PoolStatistics, View, ViewMut};
pub use runtime::queue::{Event, Mapping, MappingMut, Pinned, Profile, ProfileRow, Queue};
pub use runtime::{cache, opencl, tuning};
pub use shaped::{ArrayView, ArrayViewMut, ShapeError, Shaped, ShapedMut};

/// All that a program with kernels usually needs.
pub mod prelude {
    pub use crate::AtomicBits as _;
    pub use crate::runtime::launch::method::*;
    pub use crate::{ArrayView, ArrayViewMut};
    pub use crate::{
        Atomic, Buffer, ClBuffers, ClType, Closure, Element, Float, Group, Lanes, Num, Queue, Vector, VectorWidth,
    };
    pub use crate::{
        SUBGROUP_SIZE, as_bytes, as_bytes_mut, cl_closure, cl_fn, cl_items, cl_kernel, copy_async, global_id,
        global_size,
    };
}

/// For the code that the macros write. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub mod divergence {
        pub use crate::compiler::divergence::*;
    }
    pub use crate::compiler::emit::{Kernel, Program, support};
    pub use crate::compiler::ir::{
        Body, Constant, Early, Expr, Field, Form, Function, Header, Intrinsic, KernelParameter, Loop, Needs,
        Operator as IrOperator, Parameter, Parts, Piece, Printed, Statement, Template, Type, Unroll, Usage, Variant,
        VariantSample, offset_in, zeros,
    };
    pub use crate::compiler::witness::*;
    pub use crate::host::{
        Access, AccessMut, AcrossBarrier, Loan, PlainData, SubLoan, allocate_local, allocate_local_slice, barrier,
        races,
    };
    pub use crate::lang::element::{Stored, decode_variant, encode_variant, field_of, field_of_mut, is_filled};
    #[cfg(feature = "num-traits")]
    pub use crate::lang::num_traits;
    pub use crate::lang::{
        AsItIs, CloneMethod, CopyProbe, DerefCode, DerefMutCode, DerefProbe, Encoded, EqualityMethods, IndexEntry,
        IndexedReceiver, Indexing, NamedIterator, NoDeref, NotCopy, OrdMethods, Passed, Reference, WithoutDeref,
        agreed_deref, mode, operator_functions, receiver, wrapped_number,
    };
    pub use crate::lang::{
        CastEntry, Castable, CmpMethod, Equality, FloatMethods, Operands, Operator, OperatorEntry, Order, OrderMethods,
        RangeInclusive, TotalOrder, assert_argument, constraint, counted, dereferenced, indexed, methods, mirror, op,
        printed, rounded, size_without_drop, standard,
    };
    pub use crate::runtime::launch::{Argument, FieldType, IntoGrid, Launch, Shape, linked_late};
    pub use crate::runtime::memory::{on_host, on_host_mut};
    pub use crate::shaped::{Shaped, ShapedMut, Strided};
    pub use crate::{Buffer, ClType, Grid, Queue, Result};
    pub use cl_macros::{cl_fn, cl_kernel, resume};
}

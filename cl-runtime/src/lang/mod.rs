//! What a kernel may use. The standard library's types get their device code here, as twins; on the host the standard
//! library itself runs.

// Twins are never called, so rustc sees no use of the fields and functions that only they mention.
#![allow(dead_code, missing_docs)]

mod argument;
mod arithmetic;
mod array;
mod atomic;
mod axes;
mod bits;
mod cast;
mod char;
mod checks;
mod compare;
#[cfg(feature = "num-complex")]
mod complex;
mod convert;
#[warn(missing_docs)]
mod copy;
mod deref;
pub(crate) mod element;
mod entries;
mod float;
#[cfg(feature = "glam")]
mod glam;
mod group_totals;
#[cfg(feature = "half")]
mod half;
mod indexing;
mod inherent;
mod integer;
mod integer_signs;
mod iter;
mod matrix;
mod named_operators;
#[warn(missing_docs)]
mod num_element;
#[cfg(feature = "num-traits")]
pub mod num_traits;
mod number;
mod operators;
mod option;
mod range;
mod refused;
mod register;
mod result;
mod slice;
mod sorting;
#[warn(missing_docs)]
mod subgroup;
mod subgroup_device;
mod try_convert;
#[warn(missing_docs)]
mod types;
#[warn(missing_docs)]
mod vector;
mod vector_device;
#[warn(missing_docs)]
mod vector_lanes;
#[warn(missing_docs)]
mod work_item;
mod wrappers;

pub use argument::{AsItIs, Encoded, Passed};
pub use atomic::{Atomic, AtomicBits};
pub(crate) use axes::within_axis;
pub use cast::{Cast, Castable};
pub use checks::{Reference, assert_argument, counted, dereferenced, indexed, printed, rounded, size_without_drop};
pub use compare::{CmpMethod, Equality, EqualityMethods, OrdMethods, Order, OrderMethods, TotalOrder};
pub use convert::{CloneMethod, CopyProbe, NotCopy};
pub use copy::copy_async;
pub use deref::{DerefCode, DerefMutCode, DerefProbe, NoDeref, WithoutDeref, agreed_deref};
pub use element::{Element, Stored};
pub use entries::{CastEntry, Operands, OperatorEntry};
pub use float::{FloatMethods, erf};
pub use indexing::{IndexEntry, IndexedReceiver, Indexing, mode};
pub use inherent::{receiver, wrapped_number};
pub use iter::NamedIterator;
pub use matrix::{Accumulator, MatrixElement, RowValues, Tf32, Tile, TileSource, Window, combine_rows};
pub use named_operators::operator_functions;
pub use num_element::{FloatElement, NumElement};
pub use number::{Concrete, Float, Num, Scalar};
pub use operators::{Applied, Operator, op};
pub use range::RangeInclusive;
pub use register::constraint;
pub use slice::{as_bytes, as_bytes_mut};
pub use subgroup::SUBGROUP_SIZE;

pub use crate::compiler::ir::ClType;
pub use vector::{Lanes, Vector, VectorWidth};
pub use work_item::{Group, global_id, global_size};

/// Traits of the standard library, with twins for methods.
pub mod mirror {
    pub use super::convert::{AsMut, AsRef, Default, From, Into};
    pub use super::iter::{DoubleEndedIterator, ExactSizeIterator, IntoIterator, Iterator, Product, Sum};
    pub use super::result::FromResidual;
    pub use super::try_convert::{TryFrom, TryInto};
}

/// Its free functions.
pub mod standard {
    pub use super::array::from_fn;
    pub use super::atomic::fence;
    pub use super::compare::{max, min};
    pub use super::convert::{black_box, identity, read, read_volatile, replace, swap, take};
    #[cfg(feature = "glam")]
    pub use super::glam::constructors::*;
    pub use super::iter::{empty, once, repeat, repeat_n, repeat_with, successors, zip};

    /// The one whose name `array` has too.
    pub mod iter {
        pub use crate::lang::iter::from_fn;
    }
}

/// Every trait with twins, for a witness to import.
pub mod methods {
    pub use super::arithmetic::WrappingMethods as _;
    pub use super::array::ArrayMethods as _;
    pub use super::atomic::{AtomicBitMethods as _, AtomicMethods as _};
    pub use super::bits::BitMethods as _;
    pub use super::cast::CastMethod as _;
    pub use super::char::{ByteMethods as _, CharMethods as _};
    pub use super::compare::OrderingMethods as _;
    pub use super::compare::{CmpMethod as _, EqualityMethods as _, OrdMethods as _, OrderMethods as _};
    #[cfg(feature = "num-complex")]
    pub use super::complex::{ComplexFloatMethods as _, ComplexMethods as _};
    pub use super::convert::CloneMethod as _;
    pub use super::entries::{LeftSideFirst as _, RightSideFirst as _};
    pub use super::float::FloatMethods as _;
    #[cfg(feature = "glam")]
    pub use super::glam::methods::*;
    #[cfg(feature = "half")]
    pub use super::half::{Bf16Methods as _, F16Methods as _};
    pub use super::indexing::{IndexLookup as _, WithIndexMut as _, WithoutIndexMut as _};
    pub use super::inherent::AnyReceiver as _;
    pub use super::integer::IntegerMethods as _;
    pub use super::integer_signs::{SignedMethods as _, UnsignedMethods as _};
    pub use super::iter::ForLoopSource as _;
    pub use super::mirror::{AsMut as _, AsRef as _, TryFrom as _, TryInto as _};
    pub use super::mirror::{Default as _, From as _, Into as _};
    pub use super::mirror::{DoubleEndedIterator as _, ExactSizeIterator as _, IntoIterator as _, Iterator as _};
    pub use super::mirror::{Product as _, Sum as _};
    pub use super::named_operators::*;
    pub use super::option::{BoolMethods as _, OptionMethods as _, OptionMutMethods as _, OptionRefMethods as _};
    pub use super::option::{NestedOptionMethods as _, OptionOfResultMethods as _};
    pub use super::range::{RangeInclusiveMethods as _, RangeMethods as _};
    pub use super::refused::*;
    pub use super::result::ResultMethods as _;
    pub use super::slice::NestedSliceMethods as _;
    pub use super::slice::{Position as _, SliceMethods as _};
    pub use super::sorting::SortingMethods as _;
    pub use crate::compiler::witness::{
        EarlierReceivers as _, OnUserType as _, RealCall as _, TakenByCopy as _, TakenByMove as _,
    };
}

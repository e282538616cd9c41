//! Short vectors, as OpenCL's vector types.

use cl_macros::builtin;

use super::operators::{Operators, Primitive, builtin_function, c_operator};
use super::slice::unless_faulted;
use super::{ClType, Equality, Num, NumElement, Vector};
use crate::compiler::ir::{Function, Message, Type};

// SAFETY: it is its lanes, with no padding.
unsafe impl<T: NumElement, const N: usize> ClType for Vector<T, N> {
    const TYPE: &'static Type = {
        assert!(
            !T::TYPE.is_wide() && matches!(N, 2 | 4 | 8 | 16),
            "a `Vector` has 2, 4, 8 or 16 lanes of at most 64 bits"
        );
        const { &Type::vector(T::TYPE, N) }
    };
}

super::element::plain!([T: NumElement, const N: usize] Vector<T, N>);

impl<T: Num, const N: usize> Primitive for Vector<T, N> {
    type Operators = Self;
}

/// As functions, since C widens one number to a vector only where it is assigned, and signed lanes must wrap.
macro_rules! lanewise {
    ($($constant:ident $name:ident $intrinsic:ident $symbol:literal)*) => {
        $(#[builtin]
        #[c($intrinsic)]
        fn $name<T: Num, const N: usize>(a: Vector<T, N>, b: Vector<T, N>) -> Vector<T, N> {
            if T::IS_SIGNED {
                concat!("return as_$T${N}(as_$(T::Bits)${N}(a) ", $symbol, " as_$(T::Bits)${N}(b));")
            } else {
                concat!("return a ", $symbol, " b;")
            }
        })*

        impl<T: Num, const N: usize> Operators for Vector<T, N> {
            $(const $constant: &'static Function = builtin_function!($name<T, N>);)*
            const NEG: &'static Function = c_operator!(Neg, Self, Self);
            const SHL: &'static Function = builtin_function!(shl<T, N>);
            const SHR: &'static Function = builtin_function!(shr<T, N>);
        }
    };
}
lanewise!(ADD add Add "+" SUB sub Sub "-" MUL mul Mul "*" DIV div Div "/" AND and And "&" OR or Or "|" XOR xor Xor "^");

/// OpenCL takes the amount modulo a lane's bits.
#[builtin]
#[c(Pure)]
fn shl<T: Num, const N: usize>(vector: Vector<T, N>, amount: u32) -> Vector<T, N> {
    "return as_$T${N}(as_$(T::Bits)${N}(vector) << ($(T::Bits)${N})(($(T::Bits))amount));"
}

#[builtin]
#[c(Pure)]
fn shr<T: Num, const N: usize>(vector: Vector<T, N>, amount: u32) -> Vector<T, N> {
    "return vector >> ($T${N})(($T)amount);"
}

#[builtin]
#[c(Pure)]
fn eq<T: Num, const N: usize>(a: Vector<T, N>, b: Vector<T, N>) -> bool {
    "return all(a == b);"
}

impl<T: Num, const N: usize> Equality for Vector<T, N> {
    const EQ: &'static Function = builtin_function!(eq<T, N>);
}

const OUT_OF_BOUNDS: Message = &["vector out of bounds: the len is ", " but the first index is ", ""];

#[builtin]
#[c(Require(OUT_OF_BOUNDS))]
fn required<R>(slice: R, holds: bool, len: usize, index: usize) -> R {
    "if (__builtin_expect(holds, 1)) return slice;";
    "@FAULT(cl, cl_site, $[OUT_OF_BOUNDS], len, index);";
    "CL_SPOIL(slice);";
    "return slice;"
}

/// The slice, which is invalid unless all lanes are in bounds. It takes one comparison, with a bound that a loop need not
/// work out again.
#[builtin]
fn holding_lanes<T, const N: usize>(slice: &[T], index: usize) -> &[T] {
    required(slice, index < slice.len().saturating_sub(N.wrapping_sub(1)), slice.len(), index)
}

/// NVIDIA's compiler moves at most four lanes in one instruction.
const fn moves_as_words<T, const N: usize>() -> bool {
    N > 4 && N * size_of::<T>() == 16
}

#[builtin]
#[c(LoadLanes)]
fn load_lanes<T: NumElement, const N: usize>(slice: &[T], index: usize) -> Vector<T, N> {
    "bool aligned = @ALIGNED($T, ${N}, slice, index);";
    "cl_ref first = @FIELD(slice, index * sizeof($T), 1);";
    "if (!first.valid) return 0;";
    if moves_as_words::<T, N>() {
        "if (aligned && first.is_global) return as_$T${N}(@WORDS(*CL_IN(uint4, global, first)));";
    }
    "if (first.is_global) return @VECTOR_LOAD($T, ${N}, global, first, aligned);";
    "if (first.is_local) return @VECTOR_LOAD($T, ${N}, local, first, aligned);";
    "if (first.is_constant) return vload${N}(0, CL_IN($T, constant, first));";
    "return vload${N}(0, CL_IN($T, private, first));"
}

#[builtin]
#[c(StoreLanes)]
fn store_lanes<T: NumElement, const N: usize>(slice: &[T], index: usize, value: Vector<T, N>) {
    "bool aligned = @ALIGNED($T, ${N}, slice, index);";
    "cl_ref first = @FIELD(slice, index * sizeof($T), 1);";
    "if (!first.valid) return;";
    if moves_as_words::<T, N>() {
        "if (aligned && first.is_global && !cl->faulted) {";
        "    *CL_IN(uint4, global, first) = @WORDS(as_uint4(value));";
        "    return;";
        "}";
    }
    "if (first.is_global && !cl->faulted) { @VECTOR_STORE($T, ${N}, global, first, aligned, value); }";
    "if (first.is_local) { @VECTOR_STORE($T, ${N}, local, first, aligned, value); }";
    "if (first.is_private) vstore${N}(value, 0, CL_IN($T, private, first));"
}

#[builtin]
impl<T: NumElement, const N: usize> Vector<T, N> {
    #[c(Splat)]
    pub fn splat(value: T) -> Self {
        "return value;"
    }

    pub fn from_array(lanes: [T; N]) -> Self {
        let mut vector = Self::splat(lanes[0]);
        for lane in 0..N {
            vector[lane] = lanes[lane];
        }
        vector
    }

    pub fn to_array(self) -> [T; N] {
        let mut lanes = [self[0]; N];
        for lane in 0..N {
            lanes[lane] = self[lane];
        }
        lanes
    }

    pub fn load(slice: &[T], index: usize) -> Self {
        load_lanes(holding_lanes::<T, N>(slice, index), index)
    }

    pub fn store(self, slice: &mut [T], index: usize) {
        store_lanes(holding_lanes::<T, N>(slice, index), index, self);
    }

    pub fn load_unchecked(slice: &[T], index: usize) -> Self {
        load_lanes(unless_faulted(slice), index)
    }

    pub fn store_unchecked(self, slice: &mut [T], index: usize) {
        store_lanes(unless_faulted(&*slice), index, self);
    }
}

#[builtin]
impl<T: Num, const N: usize> Vector<T, N> {
    pub fn sum(self) -> T {
        let mut sum = self[0];
        for lane in 1..N {
            sum = lane_add(sum, self[lane]);
        }
        sum
    }

    #[c(Math("fma"))]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        "return fma(self, factor, term);"
    }

    #[c(Math("exp2"))]
    pub fn exp2(self) -> Self {
        "return exp2(self);"
    }
}

#[builtin]
#[c(Add)]
pub fn lane_add<T: Num>(a: T, b: T) -> T {
    "return ($(T::Word))a + ($(T::Word))b;"
}

#[builtin]
#[c(Sub)]
pub fn lane_sub<T: Num>(a: T, b: T) -> T {
    "return ($(T::Word))a - ($(T::Word))b;"
}

//! Proves that the method whose twin a witness found is the one that Rust calls.
//!
//! For `x.name()`, rustc tries a list of receiver types in turn: the type of `x`, a `&` and a `&mut` to it, and the same
//! for each type that it derefs to. For each, a type's own method comes before a trait's. So an unmarked method can hide
//! a marked one in two ways:
//!
//! - It takes an earlier receiver type. [`EarlierReceivers`] lists those, and the witness calls `name` on each.
//! - It is the type's own, and the marked one is a trait's. [`RealCall`] repeats the call beside an import of the
//!   trait, which rustc must find used.
//!
//! Where nothing can be hidden, each check gets a stand-in to call the method on. Method lookup picks the case: it
//! tries an impl without `&` first, and falls back to the others.

use std::marker::PhantomData;
use std::ops::Range;

use super::{Call, TypeVar, diverge};

/// The origin of a method's twin: how it takes its receiver, the receiver's own type, and its [`home`]. A comparison's
/// also has the type of its right side.
pub struct Method<Taken, Own: ?Sized, Home, Right: ?Sized = ()>(PhantomData<(Taken, *const Own, Home, *const Right)>);

pub struct ByValue;
pub struct ByRef;
pub struct ByMut;

/// Where Rust finds a method.
pub mod home {
    pub struct Type;
    /// Our twins for it are in a trait. So are those of `Clone` and the comparison traits.
    pub struct LibraryType;
    pub struct Trait;
    pub struct LibraryTrait;
}

/// The origin of the twin of `clone`, or of a comparison with a `Right`.
pub type Derivable<Own, Right = ()> = Method<ByRef, Own, home::LibraryType, Right>;

/// A method call, by its twin's origin and the type of its receiver as it is written.
pub struct MethodCall<Origin, Receiver: ?Sized>(PhantomData<(Origin, Receiver)>);

impl<R, C, Origin> Call<R, C, Origin> {
    pub fn on<Receiver: ?Sized>(&self, _: TypeVar<Receiver>) -> &MethodCall<Origin, Receiver> {
        diverge()
    }

    /// `Arguments` is a list of type variables, as nested pairs.
    pub fn at_level<Level, Receiver: ?Sized, Arguments>(
        &self,
        _: &Level,
        _: TypeVar<Receiver>,
        _: Arguments,
    ) -> &WholeCall<Level, Origin, Receiver, Arguments, R> {
        diverge()
    }
}

/// What a call on an earlier receiver gives, unless another method takes that receiver.
pub struct NoOtherMethodOfThisName;

/// Has no methods of its own.
pub struct NoReceiver;

pub trait EarlierReceivers<'a> {
    /// Three types.
    type Receivers;

    fn earlier_receivers(&self) -> Self::Receivers {
        diverge()
    }
}

macro_rules! earlier_receivers {
    ($([$($generics:tt)*] $taken:ty, $own:ty, $written:ty => $first:ty, $second:ty, $third:ty;)*) => {$(
        impl<'a, Home, Right: ?Sized, $($generics)*> EarlierReceivers<'a> for MethodCall<Method<$taken, $own, Home, Right>, $written> {
            type Receivers = ($first, $second, $third);
        }
    )*};
}

// How the twin takes its receiver, its own type and the written one; then the types that rustc tries before.
earlier_receivers! {
    [T: 'a] ByRef, T, T => T, NoReceiver, NoReceiver;
    [T: 'a] ByMut, T, T => T, &'a T, NoReceiver;
    [T: 'a] ByValue, T, &'a T => &'a T, &'a &'a T, NoReceiver;
    [T: 'a] ByValue, T, &'a mut T => &'a mut T, &'a &'a mut T, NoReceiver;
    [T: 'a + ?Sized] ByRef, T, &'a mut T => &'a mut T, NoReceiver, NoReceiver;
    [T: 'a] ByValue, T, &'a &'a T => &'a &'a T, &'a T, NoReceiver;
    [T: 'a + ?Sized] ByRef, T, &'a &'a T => &'a &'a T, NoReceiver, NoReceiver;
    [T: 'a] ByMut, [T], [T] => &'a [T], NoReceiver, NoReceiver;
    [T: 'a, Taken, const N: usize] Taken, [T], [T; N] => [T; N], &'a [T; N], &'a mut [T; N];
    [T: 'a, Taken, const N: usize] Taken, [T], &'a [T; N] => [T; N], &'a [T; N], &'a mut [T; N];
    [T: 'a, Taken, const N: usize] Taken, [T], &'a mut [T; N] => [T; N], &'a [T; N], &'a mut [T; N];
}

impl<Origin, T: ?Sized> EarlierReceivers<'_> for &MethodCall<Origin, T> {
    type Receivers = (NoReceiver, NoReceiver, NoReceiver);
}

/// A type with `#[derive(ClType)]`, or a reference to one.
pub trait UserType {}

impl<T: UserType> UserType for &T {}

impl<T: UserType> UserType for &mut T {}

/// Has each derivable trait, and compares only with itself.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NoUserType;

pub trait OnUserType {
    type Receiver;
    type Right: ?Sized;

    fn user_receiver(&self) -> Self::Receiver {
        diverge()
    }

    fn right_side(&self) -> &Self::Right {
        diverge()
    }
}

impl<Taken, Own: ?Sized, Right: ?Sized, T: UserType> OnUserType
    for MethodCall<Method<Taken, Own, home::LibraryType, Right>, T>
{
    type Receiver = T;
    type Right = Right;
}

impl<Origin, T: ?Sized> OnUserType for &MethodCall<Origin, T> {
    type Receiver = NoUserType;
    type Right = NoUserType;
}

/// A type that is no generic parameter, and is the same in a witness as on the host. Closures and the library's
/// iterators are not, so they do not meet a real method's bounds.
pub trait AsOnHost {}

macro_rules! as_on_host {
    ($([$($generics:tt)*] $ty:ty;)*) => { $(impl<$($generics)*> AsOnHost for $ty {})* };
    ($($ty:ty)*) => { $(impl AsOnHost for $ty {})* };
}

as_on_host!(bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize std::cmp::Ordering);
as_on_host! {
    [] ();
    [T: AsOnHost + ?Sized] &T;
    [T: AsOnHost + ?Sized] &mut T;
    [T: AsOnHost] [T];
    [T: AsOnHost, const N: usize] [T; N];
    [T: AsOnHost] Option<T>;
    [T: AsOnHost] Range<T>;
    [T: AsOnHost, E: AsOnHost] Result<T, E>;
    [A: AsOnHost, B: AsOnHost] (A, B);
    [A: AsOnHost, B: AsOnHost, C: AsOnHost] (A, B, C);
    [T: AsOnHost] TypeVar<T>;
}

/// Whether the function stands directly in a module. Only then can a glob import all the traits that it has in scope.
pub struct InModule;
pub struct InFunction;

pub struct WholeCall<Level, Origin, Receiver: ?Sized, Arguments, R>(
    PhantomData<(Level, Origin, Arguments, R, Receiver)>,
);

/// The parts from which the witness repeats a call.
pub struct CallParts<Receiver, Arguments, R> {
    pub receiver: Receiver,
    pub arguments: Values<Arguments>,
    pub result: TypeVar<R>,
}

pub struct Values<List>(PhantomData<List>);

impl<First, Rest> Values<(TypeVar<First>, Rest)> {
    pub fn first(&self) -> First {
        diverge()
    }

    pub fn rest(&self) -> Values<Rest> {
        diverge()
    }
}

/// As many `()` as a stand-in takes.
pub struct Units;

impl Values<Units> {
    pub fn first(&self) {}

    pub fn rest(&self) -> Self {
        diverge()
    }
}

/// The witness gives it each method that it checks, with so many arguments.
pub struct StandIn<const ARGUMENTS: usize>;

pub trait RealCall {
    type Parts<const ARGUMENTS: usize>;

    fn real_call<const ARGUMENTS: usize>(&self) -> Self::Parts<ARGUMENTS> {
        diverge()
    }
}

impl<Taken, Own: AsOnHost, T: AsOnHost, Arguments: AsOnHost, R: AsOnHost> RealCall
    for WholeCall<InModule, Method<Taken, Own, home::Trait>, T, Arguments, R>
{
    type Parts<const ARGUMENTS: usize> = CallParts<T, Arguments, R>;
}

/// A number has methods of its own beside those of `num-traits`, and kernels know both.
impl<Taken, Own: AsOnHost + UserType, T: AsOnHost, Arguments: AsOnHost, R: AsOnHost> RealCall
    for WholeCall<InModule, Method<Taken, Own, home::LibraryTrait>, T, Arguments, R>
{
    type Parts<const ARGUMENTS: usize> = CallParts<T, Arguments, R>;
}

impl<Level, Origin, T: ?Sized, Arguments, R> RealCall for &WholeCall<Level, Origin, T, Arguments, R> {
    type Parts<const ARGUMENTS: usize> = CallParts<StandIn<ARGUMENTS>, Units, ()>;
}

/// The traits of Rust's prelude that a user's type can implement for kernels, apart from the derivable ones.
pub mod prelude_traits {
    pub use std::convert::{AsMut as _, AsRef as _};
    pub use std::iter::{DoubleEndedIterator as _, ExactSizeIterator as _, Iterator as _};
}

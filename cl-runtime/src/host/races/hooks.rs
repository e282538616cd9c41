//! What a watched body calls at its loads, stores, operators and method calls.
//!
//! A generic helper has no bound that says whether a value is a number or a reference to one, so that is read from the
//! type's name. A name that is not understood only hides an access.

use std::any::type_name;
use std::cell::Cell;
use std::panic::Location;

use super::{Site, Use, access, is_checking, may_be_shared, note};

/// A marked method, as it tells its caller of itself.
#[derive(Clone, Copy)]
pub struct Method {
    name: &'static str,
    owner: &'static str,
    /// The bytes of the receiver that a call copies.
    copied: usize,
}

/// What a method is called on.
#[derive(Clone, Copy)]
pub struct Receiver {
    method: &'static str,
    target: Target,
    site: Site,
}

/// A value, or what it refers to.
#[derive(Clone, Copy)]
struct Target {
    address: usize,
    ty: &'static str,
    /// 0 if it is unknown.
    bytes: usize,
}

thread_local! {
    static LAST_TO_RETURN: Cell<Method> = const { Cell::new(Method::NONE) };
}

impl Method {
    const NONE: Self = Self { name: "", owner: "", copied: 0 };

    #[inline]
    pub fn by_value<T>(name: &'static str) -> Self {
        Self { name, owner: type_name::<T>(), copied: size_of::<T>() }
    }

    #[inline]
    pub fn by_reference<T: ?Sized>(name: &'static str) -> Self {
        Self { name, owner: type_name::<T>(), copied: 0 }
    }
}

/// Runs a helper's watched body, out of the way of its plain one.
#[cold]
#[inline(never)]
pub fn apart<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// As [`apart`], for a method.
#[cold]
#[inline(never)]
pub fn method_apart<R>(method: impl FnOnce() -> Method, body: impl FnOnce() -> R) -> R {
    let result = body();
    LAST_TO_RETURN.set(method());
    result
}

#[inline(always)]
#[track_caller]
pub fn read<T: ?Sized>(place: &T) -> &T {
    note(place, Use::Read);
    place
}

#[inline(always)]
#[track_caller]
pub fn write<T: ?Sized>(place: &mut T) -> &mut T {
    note(place, Use::Write);
    place
}

#[inline(always)]
#[track_caller]
pub fn wrote<T>(place: &T) {
    note(place, Use::Write);
}

#[inline(always)]
#[track_caller]
pub fn operand<T>(value: T) -> T {
    if is_checking() {
        read_through(&value, Location::caller());
    }
    value
}

#[inline(always)]
#[track_caller]
pub fn compared<T: ?Sized>(place: &T) -> &T {
    if is_checking() {
        Target::of(place).read(Location::caller());
    }
    place
}

#[inline(always)]
#[track_caller]
pub fn receiver<T: ?Sized>(place: &T, method: &'static str) -> Option<Receiver> {
    if is_checking() { Receiver::new(Target::of(place), method) } else { None }
}

/// With the size of what the receiver refers to, or 0.
#[inline(always)]
#[track_caller]
pub fn sized_receiver<T: ?Sized>(place: &T, method: &'static str, referent: usize) -> Option<Receiver> {
    let sized = |target: Target| Target { bytes: target.bytes.max(referent), ..target };
    if is_checking() { Receiver::new(sized(Target::of(place)), method) } else { None }
}

/// The hooks with `_at` are for fields, to which a packed struct allows no reference.
#[inline(always)]
#[track_caller]
pub fn receiver_at<T>(place: *const T, method: &'static str) -> Option<Receiver> {
    if is_checking() { Receiver::new(Target::at(place), method) } else { None }
}

#[inline(always)]
#[track_caller]
pub fn read_at<T>(place: *const T) {
    if is_checking() {
        access(place.addr(), size_of::<T>(), Use::Read, Location::caller());
    }
}

#[inline(always)]
#[track_caller]
pub fn wrote_at<T>(place: *const T) {
    if is_checking() {
        access(place.addr(), size_of::<T>(), Use::Write, Location::caller());
    }
}

#[inline(always)]
pub fn returned<R>(receiver: Option<Receiver>, result: R) -> R {
    if let Some(receiver) = receiver {
        receiver.was_called();
    }
    result
}

/// As [`returned`], where the call itself works out its receiver.
#[inline(always)]
pub fn returned_to<R>(result: R, receiver: Option<Receiver>) -> R {
    returned(receiver, result)
}

#[inline]
pub(super) fn read_through<T>(value: &T, site: Site) {
    if let [b'&', ..] = type_name::<T>().as_bytes() {
        Target::of(value).read(site);
    }
}

impl Receiver {
    #[inline]
    #[track_caller]
    fn new(target: Target, method: &'static str) -> Option<Self> {
        if !may_be_shared(target.address) {
            return None;
        }
        LAST_TO_RETURN.set(Method::NONE);
        Some(Self { method, target, site: Location::caller() })
    }

    #[inline]
    fn was_called(self) {
        let (Self { method, target, site }, last) = (self, LAST_TO_RETURN.get());
        if last.name == method && last.owner == target.ty {
            Target { bytes: last.copied, ..target }.read(site);
        } else if number_size(target.ty) > 0
            || target.ty.starts_with("cl_runtime::lang::vector::Vector<")
            || matches!(method, "clone" | "map")
        {
            target.read(site);
        }
    }
}

impl Target {
    #[inline]
    fn at<T>(place: *const T) -> Self {
        Self { address: place.addr(), ty: type_name::<T>(), bytes: size_of::<T>() }
    }

    #[inline]
    fn of<T: ?Sized>(value: &T) -> Self {
        let (name, address, bytes) = (type_name::<T>(), std::ptr::from_ref(value), size_of_val(value));
        match name.as_bytes() {
            [b'&', ..] if bytes == size_of::<usize>() => {
                let ty = name.strip_prefix("&mut ").unwrap_or(&name[1..]);
                // SAFETY: the value is a reference of this size, so its bytes are an address. It is never followed.
                let address = unsafe { address.cast::<*const u8>().read() }.addr();
                Self { address, ty, bytes: number_size(ty) }
            }
            _ => Self { address: address.addr(), ty: name, bytes },
        }
    }

    #[inline]
    fn read(self, site: Site) {
        if self.bytes > 0 {
            access(self.address, self.bytes, Use::Read, site);
        }
    }
}

/// 0 if the type is no number.
#[inline]
fn number_size(name: &str) -> usize {
    match name.as_bytes() {
        [b'u' | b'i', b'8'] => 1,
        [b'u' | b'i', b'1', b'6'] | [b'h', b'a', b'l', b'f', b':', .., b'f', b'1', b'6'] => 2,
        [b'u' | b'i' | b'f', b'3', b'2'] => 4,
        [b'u' | b'i' | b'f', b'6', b'4'] | [b'u' | b'i', b's', b'i', b'z', b'e'] => 8,
        [b'u' | b'i', b'1', b'2', b'8'] => 16,
        _ => 0,
    }
}

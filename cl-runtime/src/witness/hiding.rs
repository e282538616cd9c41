//! What the macros use to find an unmarked inherent function that has the name of a trait's.

/// Names the type to look at.
pub trait Subject {
    type Type: ?Sized;
}

pub struct When<const HOLDS: bool>;

pub trait Pick<Then: ?Sized, Otherwise> {
    type Type: ?Sized;
}

impl<Then: ?Sized, Otherwise> Pick<Then, Otherwise> for When<true> {
    type Type = Then;
}

impl<Then: ?Sized, Otherwise> Pick<Then, Otherwise> for When<false> {
    type Type = Otherwise;
}

/// What a name leads to on a type that has no inherent function of that name.
pub struct StandIn;

#[diagnostic::on_unimplemented(
    message = "`{Self}` hides a trait's function of the same name, which a device would call instead",
    label = "hidden by a function in an unmarked `impl`",
    note = "put `#[cl_fn]` on that `impl`, or rename its function"
)]
pub trait NotInherent {}

#[diagnostic::do_not_recommend]
impl NotInherent for StandIn {}

pub fn hides_nothing(_: impl NotInherent) {}

//! What does not compile, and what rustc then says. `TRYBUILD=overwrite` rewrites the `.stderr` files.

#[test]
fn refusals() {
    trybuild::TestCases::new().compile_fail("*/*.rs");
}

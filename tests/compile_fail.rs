//! Programs that must not compile, each with the message that its author gets.
//!
//! After a change to the messages or the compiler, review what
//! `TRYBUILD=overwrite cargo test --test compile_fail` writes.

#[test]
fn unsound_and_mistaken_programs_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}

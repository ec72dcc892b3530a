//! The `gameplay` example.

#[path = "../support/example.rs"]
mod example;

#[test]
fn the_gameplay_example_reaches_the_outcome_that_it_expects() {
    let run = example::Example::build("gameplay").run(&[]).success();
    assert_eq!(run.value("outcome"), "as expected");
}

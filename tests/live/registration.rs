//! Systems and components that register themselves. Every registration in this binary is here.

use crate::support::*;
use std::borrow::Cow;
use std::cell::Cell;
use weft_ecs::prelude::*;

// Declared against the order of their names, which alone must decide.
mod weather {
    use weft_ecs::prelude::*;

    fn wind(mut order: ResMut<String>) {
        order.push_str("wind ");
    }
    weft_ecs::register_system!(wind);

    fn rain(mut order: ResMut<String>) {
        order.push_str("rain ");
    }
    weft_ecs::register_system!(rain);

    fn dawn(mut order: ResMut<String>) {
        order.push_str("dawn ");
    }
    weft_ecs::register_system!(dawn.priority(1));
}

mod animals {
    use weft_ecs::prelude::*;

    fn graze(mut order: ResMut<String>) {
        order.push_str("graze ");
    }
    weft_ecs::register_system!(graze);
}

thread_local! {
    static TIMES_REGISTERED: Cell<u32> = const { Cell::new(0) };
}

struct Wool;

impl Component for Wool {
    /// A world asks once, when it registers the type.
    fn name() -> Cow<'static, str> {
        TIMES_REGISTERED.set(TIMES_REGISTERED.get() + 1);
        "Wool".into()
    }
}
weft_ecs::register_component!(Wool);

#[test]
fn registered_systems_are_added_by_one_call_in_order_of_module_and_line() -> TestResult {
    let (mut sim, _) = journaled();
    sim.world_mut().insert_resource(String::new());
    sim.update()?;
    assert_eq!(sim.status().systems, NOTHING);

    assert_eq!(sim.add_registered()?, ["graze", "wind", "rain", "dawn"]);
    sim.update()?;
    assert_eq!(sim.world().resource::<String>()?, "dawn graze wind rain ");
    Ok(())
}

#[test]
fn registered_components_are_known_to_a_container_that_opts_in() -> TestResult {
    let (mut sim, _) = journaled();
    let before = TIMES_REGISTERED.get();
    sim.add_registered()?;
    assert_eq!(TIMES_REGISTERED.get(), before + 1);
    sim.world_mut().spawn(Wool);
    assert_eq!(TIMES_REGISTERED.get(), before + 1);
    Ok(())
}

#[test]
fn errors_about_a_missing_system_say_how_to_link_its_crate() -> TestResult {
    let advice = ["no_such", "`use that_crate as _;`"];
    let (mut sim, _) = journaled();
    assert_error(sim.timers("no_such"), &advice);
    sim.add_system((|| {}).after("no_such"))?;
    assert_error(sim.update(), &advice);
    Ok(())
}

use weft_ecs::prelude::*;

#[derive(Component)]
#[component(sprase)]
struct Burning;

#[derive(Bundle)]
enum Either {}

#[derive(SystemParam)]
struct TwoLifetimes<'w, 's>(Res<'w, u32>, Local<'s, u32>);

fn main() {}

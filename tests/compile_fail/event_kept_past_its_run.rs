use weft_ecs::prelude::*;

struct Latest(Option<&'static u32>);

fn keep(numbers: EventReader<u32>, mut latest: ResMut<Latest>) {
    latest.0 = numbers.last();
}

fn main() {
    let _ = Handler::topic("news", |world, topic| {
        world.insert_resource(Latest(topic.payload()));
    });
}

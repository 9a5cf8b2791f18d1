//! Moves a group, and takes that back.

use levelwright_world::{
    Edit, EditError, Level, Object, ObjectId, Place, Space, Transform, World, glam::DVec3,
};

fn main() -> Result<(), EditError> {
    let mut world = World::new(Space::Y_UP_METRES);
    let level = world.add_level(Level {
        name: "yard".into(),
        scenes: vec![String::new()],
        default_scene: 0,
    });
    let [cart, barrel] = [0, 1].map(ObjectId);
    world.add_objects(vec![
        Object::new("Cart", Place::Root { level, scenes: [0].into_iter().collect() }),
        Object { transform: Transform::at(DVec3::Y), ..Object::new("Barrel", Place::Child(cart)) },
    ])?;

    let undo = world.apply(Edit::SetTransform(cart, Transform::at(DVec3::X * 5.0)))?.inverse;
    println!("the barrel rides to {}", world.transform_of(barrel.into()).translation);
    world.apply(undo)?;
    println!("and back to {}", world.transform_of(barrel.into()).translation);
    Ok(())
}

//! Finds the plants that are off the ground, and plans their moves.

use levelwright_foliage::{
    Habit, Judge, Limits, Plant, Shape, Site, Species, Support, check,
    geom::{Ground, Placement, TriangleMesh},
    glam::{DAffine3, DVec3, Vec3, vec3},
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corners = [vec3(-50.0, -5.0, -50.0), vec3(0.0, 0.0, 50.0), vec3(50.0, 5.0, -50.0)];
    let slope = TriangleMesh::new(&corners[..], &[[0, 1, 2]][..]);
    let placement = Placement { surface: 0, transform: DAffine3::IDENTITY, owner: None };
    let ground = Ground::new(vec![slope], &[placement]);
    let site = Site::new(&ground, &Support::SOLID);

    let blade =
        Shape::new(&[Vec3::ZERO, Vec3::X * 0.1, Vec3::Y], &[[0, 1, 2]]).ok_or("no shape")?;
    let grass = Species::default();
    let plants = [-20.0, 0.0, 20.0].map(|x| Plant::new(&blade, &grass, DVec3::X * x));

    let mut judge = Judge::new(&site);
    for fault in check(&site, plants.as_slice(), &|_| true)?.faults {
        let plan =
            judge.plan(&plants[fault.plant as usize], &Habit::default(), &Limits::default())?;
        println!(
            "plant {} is {:?}: move it by {:.2}",
            fault.plant, fault.rule, plan.motion.translation
        );
    }
    Ok(())
}

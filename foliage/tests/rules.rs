//! The rules on an engine's own data, with ground that is not triangles.

use glam::{DAffine3, DVec3, Mat3A, Vec3, Vec3A};
use levelwright_foliage::{
    Cancelled, Contact, Copy, Habit, Judge, Limits, Plant, Rule, Shape, Site, Species, Support,
    check, check_some, duplicates,
    names::{Hints, stem},
    strategies,
};
use levelwright_geom::{Aabb, Crossing, Ground, Placement, Ray, Surface};
use proptest::{prelude::*, test_runner::RngSeed};

/// The plane y = slope * x, 200 m across, solved exactly.
struct Ramp(f32);

impl Surface for Ramp {
    fn origin(&self) -> DVec3 {
        DVec3::ZERO
    }

    fn bounds(&self) -> Aabb {
        Aabb::at(Vec3A::ZERO).grown(100.0)
    }

    fn cast(&self, rays: &[Ray], crossings: &mut Vec<Crossing>) {
        let normal = Vec3A::from(self.normal(0, Vec3::ZERO));
        for (index, ray) in (0..).zip(rays) {
            let distance = -ray.origin().dot(normal) / ray.direction().dot(normal);
            let is_hit = (ray.near()..=ray.far()).contains(&distance);
            crossings.extend(is_hit.then_some(Crossing {
                distance,
                face: 0,
                ray: index,
                front: ray.direction().dot(normal) > 0.0,
            }));
        }
    }

    fn triangles_in(&self, boxes: &[Aabb], visit: &mut dyn FnMut(usize, u32, [Vec3; 3])) {
        let corners = [(-100.0, -100.0), (0.0, 100.0), (100.0, -100.0)]
            .map(|(x, z)| Vec3::new(x, self.0 * x, z));
        (0..boxes.len()).for_each(|index| visit(index, 0, corners));
    }

    fn normal(&self, _: u32, _: Vec3) -> Vec3 {
        Vec3::new(-self.0, 1.0, 0.0)
    }
}

fn ramp(slope: f32) -> Ground<Ramp> {
    Ground::new(
        vec![Ramp(slope)],
        &[Placement { surface: 0, transform: DAffine3::IDENTITY, owner: None }],
    )
}

/// A spike 2 m high.
fn spike() -> Shape {
    let positions = [
        Vec3::new(0.1, 0.0, 0.0),
        Vec3::new(-0.1, 0.0, 0.1),
        Vec3::new(-0.1, 0.0, -0.1),
        Vec3::Y * 2.0,
    ];
    Shape::new(&positions, &[[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_plant_off_the_ground_is_found_and_both_strategies_seat_it(
        slope in -0.5..0.5f32, x in -20.0..20.0f64, gap in prop_oneof![0.5..8.0f64, -8.0..-2.5f64],
        axes in strategies::axes(0.2), stance in strategies::stance(),
    ) {
        let (ground, shape, species) = (ramp(slope), spike(), Species { reach_m: 20.0, ..Species::default() });
        let site = Site::new(&ground, &Support::SOLID);
        let plant = Plant { axes, stance, ..Plant::new(&shape, &species, DVec3::new(x, f64::from(slope) * x + gap, 0.0)) };

        let verdicts = check(&site, [plant].as_slice(), &|_| true).unwrap();
        prop_assert_eq!(&verdicts, &check_some(&site, [plant].as_slice(), &[0]));
        prop_assert_eq!(verdicts.faults.iter().map(|fault| fault.rule).collect::<Vec<_>>(), [if gap > 0.0 { Rule::Floating } else { Rule::Buried }]);

        let (mut judge, habit, limits) = (Judge::new(&site), Habit::default(), Limits::default());
        let snapped = plant.placed(&(judge.plan(&plant, &habit, &limits).unwrap().motion * plant.transform()));
        let accepted = Plant { stance: judge.accept(&plant, &habit, &limits).unwrap(), ..plant };
        prop_assert!((snapped.pivot.y - f64::from(slope) * snapped.pivot.x).abs() < 0.1);
        prop_assert!([snapped, accepted].iter().all(|plant| matches!(judge.contact(plant), Contact::Seated(_))));
    }

    #[test]
    fn copies_are_found_wherever_they_stand(places in prop::collection::vec(prop::array::uniform3(-1e5..1e5f64), 1..200), nudge in prop::array::uniform3(-9e-4..9e-4f64)) {
        let (shape, species) = (spike(), Species::default());
        let at = |offset: DVec3| places.iter().map(move |&place| DVec3::from(place) + offset);
        let all = at(DVec3::ZERO).chain(at(nudge.into())).chain(at(DVec3::X * 0.003));
        let plants: Vec<_> = all.map(|pivot| Plant::new(&shape, &species, pivot)).collect();
        let count = places.len() as u32;
        prop_assert_eq!(duplicates(plants.as_slice(), 1.0), (0..count).map(|original| Copy { original, plant: original + count }).collect::<Vec<_>>());
    }

    #[test]
    fn any_name_can_be_read(name in strategies::name()) {
        let named = format!("{name}_Tree");
        prop_assert!(Hints::of(&named).any(Hints::PLANT) && name.starts_with(stem(&name)));
    }
}

#[test]
fn a_check_stops_when_asked() {
    let (ground, shape, species) = (ramp(0.0), spike(), Species::default());
    let plants = [Plant::new(&shape, &species, DVec3::ZERO)];
    assert_eq!(
        check(&Site::new(&ground, &Support::SOLID), plants.as_slice(), &|_| false),
        Err(Cancelled)
    );
}

#[test]
fn a_plant_without_size_or_place_is_not_judged() {
    let (ground, shape, species) = (ramp(0.0), spike(), Species::default());
    let floating = Plant::new(&shape, &species, DVec3::Y * 5.0);
    let plants = [
        Plant { axes: Mat3A::ZERO, ..floating },
        Plant { axes: Mat3A::NAN, ..floating },
        Plant { pivot: DVec3::NAN, ..floating },
    ];
    let verdicts =
        check(&Site::new(&ground, &Support::SOLID), plants.as_slice(), &|_| true).unwrap();
    assert_eq!((verdicts.faults, verdicts.unjudged), (vec![], vec![0, 1, 2]));
}

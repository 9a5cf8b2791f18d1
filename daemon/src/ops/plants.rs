use std::sync::Arc;

use levelwright_foliage::{Contact, Judge, Plants};
use levelwright_world::{EditError, ObjectId, Target};

use super::{Error, Session, Silent, finding};

/// One of the things that were taken for foliage.
#[derive(Clone, Debug, PartialEq)]
pub struct PlantInfo {
    /// What findings on it name.
    pub target: Target,
    /// The objects that it is made of, or that hold those.
    pub parts: Vec<ObjectId>,
    /// The name of its species.
    pub species: Arc<str>,
    /// Whether it is ground too.
    pub is_rock: bool,
    /// From its lowest vertex to its highest, in the level's units.
    pub height: f32,
}

impl Session {
    /// Every plant that is checked.
    pub fn plants(&mut self) -> Result<Vec<PlantInfo>, Error> {
        let (stages, up) = (self.stages(&Silent)?, self.world.space().up.as_vec3());
        let plants = stages.iter().flat_map(|stage| {
            (0..stage.flora.count()).filter_map(|number| {
                let (plant, stand) = (stage.flora.plant(number)?, stage.flora.stand_of(number));
                Some(PlantInfo {
                    target: stand.target(number),
                    parts: stand.movers.to_vec(),
                    species: stage.flora.variety_of(number).name.clone(),
                    is_rock: plant.species.is_rock,
                    height: plant.height(up),
                })
            })
        });
        Ok(plants.collect())
    }
}

/// Where an object or instance is, and how it meets the ground.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// The names from its root down to it.
    pub path: String,
    /// In the level's own axes and units.
    pub position: [f64; 3],
    /// How many instances it has, if it is an instanced object as a whole.
    pub instances: Option<u32>,
    /// The species that it, or the plant that it is part of, was taken for.
    pub species: Option<Arc<str>>,
    /// Whether plants can stand on it.
    pub is_ground: bool,
    /// For one plant: `seated`, `floating`, `buried`, `no ground` or `not judged`.
    pub contact: Option<&'static str>,
    /// The path of the ground that it stands on, or should.
    pub ground: Option<String>,
    /// How far above that ground it is, in metres.
    pub gap_m: Option<f32>,
}

impl Session {
    /// What a hover over an object or instance shows.
    pub fn describe(&mut self, target: Target) -> Result<Description, Error> {
        let (stages, world) = (self.stages(&Silent)?, &self.world);
        let object = world
            .object(target.object)
            .filter(|_| world.holds(target))
            .ok_or(EditError::NoTarget(target))?;
        let mut description = Description {
            path: finding::path(world, target.object),
            position: world.transform_of(target).translation.into(),
            instances: object
                .instances
                .as_ref()
                .filter(|_| target.slot.is_none())
                .map(|instances| instances.count()),
            species: None,
            is_ground: stages
                .iter()
                .flat_map(|stage| &stage.land.pieces)
                .any(|piece| piece.object == target.object),
            contact: None,
            ground: None,
            gap_m: None,
        };
        let stand_moved_by = |id| {
            stages.iter().find_map(|stage| {
                Some((stage, stage.flora.stands.iter().find(|stand| stand.movers.contains(&id))?))
            })
        };
        let Some((stage, stand)) =
            world.lineage(target.object).find_map(|(id, _)| stand_moved_by(id))
        else {
            return Ok(description);
        };
        description.species = Some(stage.flora.varieties[stand.variety as usize].name.clone());
        let number = (stand.instances.is_some() == target.slot.is_some())
            .then(|| stand.first + target.slot.unwrap_or(0));
        if let Some(plant) = number
            .filter(|number| stand.numbers().contains(number))
            .and_then(|number| stage.flora.plant(number))
        {
            let (contact, footing) = match Judge::new(&stage.site()).contact(&plant) {
                Contact::Seated(footing) => ("seated", Some(footing)),
                Contact::Floating(footing) => ("floating", Some(footing)),
                Contact::Buried(footing) => ("buried", Some(footing)),
                Contact::NoGround => ("no ground", None),
                Contact::Unknown => ("not judged", None),
            };
            description.contact = Some(contact);
            description.ground = footing
                .map(|footing| finding::path(world, stage.land.piece_of(footing.placement).object));
            description.gap_m =
                footing.and_then(|footing| footing.gap).map(|gap| gap / stage.metre);
        }
        Ok(description)
    }
}

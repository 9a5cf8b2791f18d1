use std::sync::Arc;

use levelwright_foliage::Plants;
use levelwright_world::{ObjectId, Target};

use super::{Error, Session, Silent};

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

//! Brings the findings of one stage up to date without a new survey.

use std::sync::Arc;

use levelwright_foliage::Plants;
use levelwright_world::{ObjectId, Target, World};

use super::{
    Board, LiveStage, MOST_REPLANTINGS, Pending,
    scene::{Difference, sorted},
};
use crate::ops::{
    settings::Settings,
    survey::{Changed, Library, Replanting, Setting, Stage},
};

/// Edits that a stage has agreed to take in.
pub struct Patch {
    /// By number.
    moved: Vec<u32>,
    replanted: Vec<Replanting>,
}

impl LiveStage {
    /// `None` if the edits need a new survey.
    pub fn prepare_patch(
        &mut self,
        world: &World,
        pending: &Pending,
        settings: &Settings,
    ) -> Option<Patch> {
        self.index.as_ref()?;
        let (mut moves, mut others) = (Vec::new(), pending.replanted.clone());
        for &target in &pending.moved {
            match self.number_of(target) {
                _ if others.contains_key(&target.object) => {}
                Some(number)
                    if target.slot.is_some()
                        || !self.stage.is_reshaped(world, target.object, number) =>
                {
                    moves.push((target, number));
                }
                _ => _ = others.insert(target.object, false),
            }
        }
        (others.len() <= MOST_REPLANTINGS).then_some(())?;
        let changed = others.iter().map(|(&id, &was_removed)| Changed {
            id,
            number: self.number_of(id.into()),
            was_removed,
            old_place: pending.reparented.get(&id),
        });
        let changed: Vec<_> = changed.collect();

        let (stage, stands) = (Arc::make_mut(&mut self.stage), &self.stands);
        stage.allow_sculpts(world, pending.sculpted())?;
        moves.iter().try_for_each(|&(target, number)| stage.allow_move(world, target, number))?;
        let is_steady =
            |id: ObjectId| !others.contains_key(&id) && !pending.moved.contains(&Target::from(id));
        let is_plant = |id| stands.contains_key(&id);
        let setting = Setting { world, settings, is_steady: &is_steady, is_plant: &is_plant };
        let replanted = changed.iter().map(|changed| stage.allow_replanting(changed, &setting));
        Some(Patch {
            replanted: replanted.collect::<Option<_>>()?,
            moved: moves.into_iter().map(|(_, number)| number).collect(),
        })
    }

    /// `None` if it needs a full check after all.
    pub fn patch(
        &mut self,
        Patch { moved, replanted }: Patch,
        world: &World,
        pending: &Pending,
        library: &mut Library,
        board: &mut Board,
    ) -> Option<()> {
        let mut difference = Difference::default();
        let known = moved.iter().copied().chain(replanted.iter().filter_map(|it| it.number));
        self.note_gone(&self.stage.flora, known, &mut difference);

        let stage = Arc::make_mut(&mut self.stage);
        let mut regions = stage.land.follow_terrain(world);
        for (&mesh, vertices) in &pending.sculpted {
            regions.extend(stage.land.sculpt(world, mesh, vertices, &stage.flora, library));
        }
        regions.extend(stage.move_plants(world, &moved));
        let mut changed = moved;
        for replanting in replanted {
            let is_new = replanting.number.is_none();
            let Some(number) = stage.replant(replanting, &mut regions) else { continue };
            if is_new {
                let index = stage.flora.stand_index(number);
                Arc::make_mut(&mut self.stands).insert(stage.flora.stands[index].named, index);
            }
            changed.push(number);
        }
        difference.changed = sorted(changed);
        stage.flora.visit(&difference.changed, |_, plant| difference.places.push(plant.position()));

        let recopied = self.follow_plants(&difference, world, board)?;
        let Stage { flora, land, .. } = Arc::make_mut(&mut self.stage);
        land.renew_rocks(flora, recopied.iter().copied());
        self.judge_stale(&regions, [difference.changed, recopied].concat(), pending, world, board)
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use levelwright_bench::shapes::Shape;
    use serde_json::{Value, json};

    use super::*;
    use crate::ops::{
        Access, CheckParams, Data, Options, SaveParams, Session, Silent, StepParams, plan_worlds,
    };

    /// Whether the survey was kept. Either way, the findings must be those of a full check.
    fn is_patched(session: &mut Session, change: impl FnOnce(&mut Session)) -> bool {
        // Spare room marks this survey. Its address would not, since the next may be given the same.
        const MARK: usize = 1000;
        fn marked(session: &mut Session) -> &mut Vec<crate::ops::survey::SubLevel> {
            &mut Arc::make_mut(&mut session.live.as_mut().unwrap().stages[0].stage).sub_levels
        }
        marked(session).reserve(MARK);
        change(session);
        let check =
            |session: &mut Session| session.check(&CheckParams::default(), &Silent).unwrap();
        assert_eq!(check(session), check(&mut session.afresh()));
        marked(session).capacity() > MARK
    }

    fn edit(session: &mut Session, edits: Value) {
        let params = serde_json::from_value(json!({"edits": edits})).unwrap();
        session.edit(&params, &Access::default(), &Silent).unwrap();
    }

    #[test]
    fn a_node_among_its_like_comes_goes_turns_and_is_rehung_without_a_survey() {
        let mut session =
            Session::empty(&["wood".into()], &Options::default(), &Access::default()).unwrap();
        session.go_live(&Silent).unwrap();
        let shapes =
            [Shape::floor(200.0), Shape::pine(2.0), Shape::cuboid(Vec3::NEG_ONE, Vec3::ONE)];
        let meshes = shapes.map(|Shape { positions, triangles }| {
            json!({"op": "addMesh", "positions": Data::of(&positions), "indices": Data::of(&triangles)})
        });
        let add = |name: &str, mesh: &str, parent: Option<&str>, at: [i32; 3]| json!({"op": "add", "name": name, "mesh": mesh, "parent": parent, "transform": {"translation": at}});
        edit(&mut session, json!([meshes[0], meshes[1], meshes[2], meshes[2]]));
        edit(
            &mut session,
            json!([{"op": "add", "name": "Cell"}, add("Terrain", "0", None, [0; 3])]),
        );
        // Objects 2 to 7 are pines in the cell, 8 to 13 pines at the top, 14 to 19 rocks, and
        // 20 to 25 crates.
        for (row, name, mesh, parent) in [
            (5, "Pine", "1", Some("0")),
            (10, "Pine", "1", None),
            (15, "Rock", "2", None),
            (20, "Crate", "3", None),
        ] {
            edit(&mut session, (0..6).map(|x| add(name, mesh, parent, [5 * x, 1, row])).collect());
        }
        let folder = tempfile::tempdir().unwrap();
        let (paths, access) = (vec![folder.path().join("wood.glb")], Access::default());
        session.save(&SaveParams { paths: paths.clone() }, &access).unwrap();
        let plan = plan_worlds(&paths, false, &access).unwrap().remove(0);
        let mut session = Session::open(&plan, &Options::default(), &access, Vec::new()).unwrap();
        session.go_live(&Silent).unwrap();

        let turn =
            |id: &str, to: [f64; 4]| json!({"op": "move", "id": id, "transform": {"rotation": to}});
        let local = [
            add("Pine.007", "1", Some("0"), [0, 2, 0]),
            turn("3", [0.0, 0.6, 0.0, 0.8]),
            turn("4", [0.1, 0.0, 0.0, 1.0]),
            json!({"op": "remove", "id": "5"}),
            json!({"op": "reparent", "id": "9", "parent": "0"}),
            add("Rock", "2", None, [0, 0, 10]),
            json!({"op": "remove", "id": "27"}),
            json!({"op": "move", "id": "20", "transform": {"translation": [5, 0, 5]}}),
            add("Crate", "3", None, [20, 0, 10]),
            json!({"op": "remove", "id": "20"}),
            json!({"op": "add", "name": "Lamp", "parent": "0"}),
            // The copy is added last, but comes first in the hierarchy, and so is the original.
            add("Pine", "1", Some("0"), [15, 1, 10]),
        ];
        for op in &local {
            assert!(is_patched(&mut session, |session| edit(session, json!([op]))), "{op}");
        }
        for op in local.iter().rev() {
            let undo = |session: &mut Session| _ = session.undo(&StepParams::default(), &Silent);
            assert!(is_patched(&mut session, undo), "undoing {op}");
        }
        let wide = json!({"op": "move", "id": "2", "transform": {"scale": [90, 90, 900]}});
        for op in [add("Oak", "1", None, [0; 3]), add("Pine", "1", Some("2"), [0; 3]), wide] {
            assert!(!is_patched(&mut session, |session| edit(session, json!([op]))), "{op}");
        }
    }
}

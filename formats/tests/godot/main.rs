//! Godot scenes, generated: what is read is what is saved, whatever is done in between.

use std::{fs, path::PathBuf, sync::Arc};

use glam::{DAffine3, DVec3, Vec3};
use levelwright_formats::Files;
use levelwright_world::{
    Batch, Edit, Instance, LevelId, Mesh, Object, ObjectId, Place, Seat, Target, Transform, World,
};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use tempfile::TempDir;

const HEAD: &str = r#"[gd_scene load_steps=4 format=3 uid="uid://abc"]

[ext_resource type="PackedScene" path="res://part.tscn" id="1_a"]

[sub_resource type="BoxMesh" id="Box"]

[sub_resource type="MultiMesh" id="Many"]
transform_format = 1
instance_count = 2
mesh = SubResource("Box")
buffer = PackedFloat32Array(1, 0, 0, 1, 0, 1, 0, 2, 0, 0, 1, 3, 0, 0, 2, 4, 0, 2, 0, 5, -2, 0, 0, 6)

[node name="Root" type="Node3D"]
"#;

const PART: &str = r#"[gd_scene format=3]

[sub_resource type="PrismMesh" id="Roof"]

[node name="Part" type="Node3D"]

[node name="Inner" type="MeshInstance3D" parent="."]
position = Vector3(0, 1, 0)
mesh = SubResource("Roof")
"#;

const KINDS: [(&str, &str); 5] = [
    ("type=\"Node3D\"", ""),
    ("type=\"MeshInstance3D\"", "mesh = SubResource(\"Box\")\n"),
    (
        "type=\"MeshInstance3D\"",
        "mesh=SubResource( \"Box\" ) ; a \"remark\neditor_description = \"two\n[node lines] \\\"é\\\"\"\n",
    ),
    ("type=\"MultiMeshInstance3D\"", "multimesh = SubResource(\"Many\")\n"),
    ("instance=ExtResource(\"1_a\")", "metadata/_edit = Array[int]([1, {&\"a\": [2.5e-05]}])\n"),
];

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn scenes() -> impl Strategy<Value = String> {
    (vec((0..KINDS.len(), any::<Index>(), -9..9), 1..9), any::<[bool; 2]>()).prop_map(|(nodes, [is_crlf, has_end])| {
        let (mut text, mut paths) = (HEAD.to_owned(), vec![".".to_owned()]);
        for (number, (kind, parent, x)) in nodes.into_iter().enumerate() {
            let ((heading, lines), parent) = (KINDS[kind], parent.get(&paths).clone());
            text += &format!("\n[node name=\"N é{number}\" parent=\"{parent}\" {heading}]\n");
            text += &format!("transform = Transform3D(0, 0, 1, 0, 1, 0, -1, 0, 0, {x}.5, {number}, 0)\n{lines}");
            paths.push(format!("{parent}/N é{number}").replace("./", ""));
        }
        let text = if has_end { &text } else { text.trim_end() };
        text.replace('\n', if is_crlf { "\r\n" } else { "\n" })
    })
}

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::write(project.path("project.godot"), "").unwrap();
        fs::write(project.path("part.tscn"), PART).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn open(&self, name: &str, text: &[u8]) -> Option<(World, Files)> {
        fs::write(self.path(name), text).unwrap();
        Files::open(&[self.path(name)]).ok()
    }

    /// The text that is saved, which the edits of the level's text must give too.
    fn save(&self, world: &World, files: &Files) -> String {
        let mut edited = files.text(LevelId(0)).unwrap().to_owned();
        let edits =
            files.text_edits(world).unwrap().unwrap().into_iter().flat_map(|(_, edits)| edits);
        edits.rev().for_each(|(range, new)| edited.replace_range(range, &new));
        files.save(world, &[self.path("saved.tscn")]).unwrap();
        assert_eq!(fs::read_to_string(self.path("saved.tscn")).unwrap(), edited);
        fs::remove_file(self.path("saved.tscn")).unwrap();
        edited
    }
}

/// Each copy of each mesh: its number of triangles, its seat, and where it is, in millimetres.
fn drawn(world: &World) -> Vec<(usize, Option<i64>, [i64; 12])> {
    let mut all = Vec::new();
    for (id, object) in world.placed().map(|id| (id, world.object(id).unwrap())) {
        let Some(mesh) = object.mesh.map(|mesh| world.mesh(mesh).unwrap()) else { continue };
        for slot in
            object.instances.as_ref().map_or(vec![None], |it| it.present().map(Some).collect())
        {
            let place = world
                .transform_of(Target { object: id, slot })
                .to_cols_array()
                .map(|it| (it * 1e3).round() as i64);
            let offset =
                object.record.as_ref().and_then(|it| it.seat_of(slot).offset).map(|it| it as i64);
            all.push((mesh.geometry.as_ref().unwrap().triangles.len(), offset, place));
        }
    }
    all.sort();
    all
}

fn batch_like(world: &World, id: ObjectId, keeps_originals: bool) -> Option<Edit> {
    let mesh = world.object(id)?.mesh?;
    let is_like = |id: &ObjectId| {
        world.object(*id).is_some_and(|it| it.mesh == Some(mesh) && it.instances.is_none())
    };
    let members = Vec::from_iter(world.placed().filter(is_like));
    let batch =
        Batch { instances: vec![Instance::IDENTITY; members.len()], members, keeps_originals };
    let object = Object {
        transform: Transform::at(DVec3::X),
        ..Object::new("Batch", Place::Child(ObjectId(0)))
    };
    (!batch.members.is_empty())
        .then(|| Edit::Add(Box::new(Object { batch: Some(batch.into()), ..object })))
}

fn edit(world: &mut World, kind: u8, [one, other]: [Index; 2], number: i8) -> Option<Edit> {
    let all = Vec::from_iter(world.placed());
    let (id, parent, place) =
        (*one.get(&all), Place::Child(*other.get(&all)), DVec3::splat(number.into()));
    let slot = world.object(id)?.instances.as_ref().and_then(|it| it.present().nth(other.index(2)));
    let instance =
        Instance { translation: place.as_vec3(), scale: Vec3::splat(3.0), ..Instance::IDENTITY };
    Some(match kind {
        0 => Edit::SetTransform(id, Transform::at(place)),
        1 => Edit::SetTransform(
            id,
            Transform::Matrix(DAffine3::from_scale(DVec3::new(-1.0, 2.0, 1.0))),
        ),
        2 => Edit::SetPresent(Target { object: id, slot }, false),
        3 => Edit::SetSeat(
            Target { object: id, slot },
            Seat { offset: Some(number.into()), ..Seat::default() },
        ),
        4 => Edit::Reparent(id, parent, Transform::at(place)),
        5 => Edit::SetInstance(id, slot?, instance),
        6 => Edit::AddInstance(id, instance),
        7 => Edit::Add(Box::new(Object {
            mesh: world.object(id)?.mesh,
            ..Object::new("N.é/1", parent)
        })),
        8 => {
            let mesh = Mesh::new(
                "New",
                vec![Vec3::X, Vec3::Y, Vec3::Z].into(),
                vec![[0, 1, 2]].into(),
                "Paint",
                true,
            )?;
            let root = Place::Root { level: LevelId(0), scenes: [0].into_iter().collect() };
            Edit::Add(Box::new(Object {
                mesh: Some(world.add_mesh(mesh)),
                ..Object::new("", root)
            }))
        }
        _ => batch_like(world, id, kind == 9)?,
    })
}

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn any_beginning_of_a_scene_is_saved_as_it_was_read(text in scenes(), end in any::<Index>()) {
        let project = Project::new();
        for bytes in [text.as_bytes(), &text.as_bytes()[..end.index(text.len())]] {
            let opened = project.open("level.tscn", bytes);
            prop_assert_eq!(opened.is_some(), bytes.starts_with(b"[gd_") && str::from_utf8(bytes).is_ok());
            if let Some((world, files)) = opened {
                prop_assert_eq!(project.save(&world, &files).into_bytes(), bytes);
                prop_assert!(files.spans(LevelId(0)).iter().all(|span| span.whole.end <= bytes.len()));
            }
        }
    }

    #[test]
    fn a_scene_with_any_part_cut_out_is_read_without_a_panic(text in scenes(), start in any::<Index>(), length in 1..40_usize) {
        let project = Project::new();
        let (mut world, files) = project.open("level.tscn", text.as_bytes()).unwrap();
        let batches = Vec::from_iter(world.placed().filter_map(|id| batch_like(&world, id, length % 2 == 0)).take(1));
        batches.into_iter().for_each(|batch| _ = world.apply(batch).unwrap());
        let mut bytes = project.save(&world, &files).into_bytes();
        let start = start.index(bytes.len());
        bytes.drain(start..bytes.len().min(start + length));
        if let Some((world, files)) = project.open("cut.tscn", &bytes) {
            prop_assert_eq!(project.save(&world, &files).into_bytes(), bytes);
            _ = files.cook(&world, &[project.path("cooked.tscn")]);
        }
    }

    #[test]
    fn edits_are_read_back(mut text in scenes(), rounds in vec(vec((0..12_u8, any::<[Index; 2]>(), -9..9_i8), 1..5), 1..4)) {
        let project = Project::new();
        for edits in rounds {
            let (mut world, files) = project.open("level.tscn", text.as_bytes()).unwrap();
            for (kind, objects, number) in edits {
                let admitted = edit(&mut world, kind, objects, number).filter(|edit| files.refusal(&world, edit).is_none());
                _ = admitted.map(|edit| world.apply(edit));
            }
            text = project.save(&world, &files);
            prop_assert_eq!(drawn(&project.open("back.tscn", text.as_bytes()).unwrap().0), drawn(&world), "{}", text);
            prop_assert_eq!(fs::read_to_string(project.path("part.tscn")).unwrap(), PART);
        }
    }

    #[test]
    fn removing_batches_gives_the_bytes_from_before_them(text in scenes(), like in vec(any::<(Index, bool)>(), 1..3)) {
        let project = Project::new();
        let (mut world, files) = project.open("level.tscn", text.as_bytes()).unwrap();
        for (object, keeps) in like {
            let id = ObjectId(object.index(world.next_object_id().0 as usize) as u32);
            _ = batch_like(&world, id, keeps).map(|batch| world.apply(batch).unwrap());
        }
        let (mut world, files) = project.open("merged.tscn", project.save(&world, &files).as_bytes()).unwrap();
        let batches = world.placed().filter_map(|id| Some((id, Arc::clone(world.object(id)?.batch.as_ref()?))));
        for (id, _) in Vec::from_iter(batches) {
            world.apply(Edit::SetPresent(id.into(), false)).unwrap();
        }
        prop_assert_eq!(project.save(&world, &files), text);
    }
}

//! What a view draws, and above all what it does not.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use levelwright_bench::shapes::Shape;
use levelwright_formats::look::Pixels;
use serde_json::{Value, from_value, json};

use crate::{
    client::{Client, World, code},
    fixture::{Folder, Level},
    levels::{grove, isle, stage},
};

const SIZE: [usize; 2] = [320, 200];
const NOTHING: [&str; 0] = [];

/// A client's side of two views. `control` is told all that `tested` is, and draws it all each time.
struct Screens {
    client: Client,
    world: World,
    /// By view and layer.
    layers: BTreeMap<(&'static str, String), Vec<[u8; 4]>>,
    /// The latest of `tested`.
    frame: Value,
}

impl Screens {
    fn open(folder: &Folder, level: &str) -> Self {
        let mut client = Client::start(folder);
        let world = client.open(level);
        let mut screens = Self { client, world, layers: BTreeMap::new(), frame: Value::Null };
        let always = json!({"volatile": true});
        let layers = json!({"scene": always, "findings": always, "selection": always});
        screens.draw("control", json!({"size": SIZE, "layers": layers}));
        screens.frame = screens.draw("tested", json!({"size": SIZE}));
        screens
    }

    fn draw(&mut self, view: &'static str, mut params: Value) -> Value {
        params["view"] = view.into();
        let frame = self.client.call("view/frame", self.world.with(params));
        for drawn in frame["layers"].as_array().unwrap() {
            let [width, height]: [usize; 2] = from_value(drawn["size"].clone()).unwrap();
            let pixels =
                self.layers.entry((view, drawn["layer"].as_str().unwrap().into())).or_default();
            if pixels.len() != width * height {
                *pixels = vec![[0; 4]; width * height];
            }
            let Some(image) = drawn["patch"]["image"].as_str() else { continue };
            let patch = Pixels::decode(&BASE64_STANDARD.decode(image).unwrap()).unwrap();
            let [x, y]: [usize; 2] = from_value(drawn["patch"]["at"].clone()).unwrap();
            for (y, row) in (y..).zip(patch.rgba.chunks(patch.size[0] as usize)) {
                pixels[y * width + x..][..row.len()].copy_from_slice(row);
            }
        }
        frame
    }

    /// The layers that the tested view draws.
    fn step(&mut self, params: Value) -> Vec<String> {
        self.frame = self.draw("tested", params);
        let layers = self.frame["layers"].as_array().unwrap();
        layers.iter().map(|it| it["layer"].as_str().unwrap().to_owned()).collect()
    }

    /// The same, and requires that it then shows just what the control does.
    #[track_caller]
    fn checked(&mut self, params: Value) -> Vec<String> {
        self.draw("control", params.clone());
        let drawn = self.step(params);
        let mut scene = self.layer("tested", "scene");
        let motion = scene.iter_mut().zip(self.layer("tested", "motion"));
        motion.filter(|(_, over)| over[3] > 0).for_each(|(under, over)| *under = over);
        assert!(scene == self.layer("control", "scene"), "the scene differs");
        for layer in ["findings", "selection"] {
            assert!(self.layer("tested", layer) == self.layer("control", layer), "{layer} differs");
        }
        drawn
    }

    #[track_caller]
    fn after(&mut self, method: &str, params: Value) -> Vec<String> {
        self.client.call(method, self.world.with(params));
        self.checked(json!({}))
    }

    fn layer(&self, view: &'static str, name: &str) -> Vec<[u8; 4]> {
        self.layers.get(&(view, name.into())).cloned().unwrap_or_default()
    }

    /// The pin of the first that is selected, once a flight has ended.
    fn landed(&mut self, params: Value) -> Value {
        self.step(params);
        while self.frame["again"] == true {
            self.step(json!({}));
        }
        self.frame["pins"][0].clone()
    }

    fn pick(&mut self, mut params: Value) -> Value {
        params["view"] = "tested".into();
        self.client.call("view/pick", self.world.with(params))
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn each_change_draws_only_the_layers_that_show_it() {
    let folder = Folder::with(&grove());
    let mut screens = Screens::open(&folder, "level.glb");
    assert_eq!(screens.checked(json!({})), NOTHING);
    let grab = json!([{"grab": [160, 120]}]);
    screens.draw("control", json!({"moves": grab}));
    assert_eq!(screens.step(json!({"size": SIZE, "draft": true, "moves": grab})), NOTHING);
    assert_eq!(screens.checked(json!({"selected": ["1"]})), ["selection"]);
    assert_eq!(screens.checked(json!({"findings": {"rules": ["foliage/floating"]}})), ["findings"]);
    assert_eq!(screens.checked(json!({"look": {"unlit": true}})), ["scene"]);
    let only = |id, strategy| json!({"selection": {"ids": [id]}, "strategy": strategy});
    assert_eq!(screens.after("foliage/fix", only("2", "accept")), ["findings"]);
    assert_eq!(screens.after("foliage/fix", only("3:1", "snap")), ["scene", "findings"]);
    let edit = |edit| json!({"edits": [edit]});
    assert_eq!(screens.after("world/edit", edit(json!({"op": "add", "name": "Empty"}))), NOTHING);
    let turn = json!({"op": "move", "id": "1", "transform": {"rotation": [0, 0.6, 0, 0.8]}});
    assert_eq!(screens.after("world/edit", edit(turn)), ["scene", "selection"]);
    assert_eq!(
        screens.after("world/edit", edit(json!({"op": "remove", "id": "1"}))),
        ["scene", "selection"]
    );
    assert_eq!(screens.after("world/undo", json!({})), ["scene", "selection"]);
    assert_eq!(
        screens.checked(json!({"moves": [{"orbit": [20, 5]}]})),
        ["scene", "findings", "selection"]
    );

    screens.world =
        World(screens.client.call("world/preview", screens.world.alone())["world"].take());
    assert_eq!(screens.checked(json!({})), NOTHING);
    screens.checked(json!({"look": {"batches": true, "unlit": true}}));
    let batch =
        screens.client.call("merge/merge", screens.world.alone())["batches"][0]["id"].take();
    // The instances that had findings have new ids.
    assert_eq!(screens.checked(json!({})), ["scene", "findings"]);
    let color = screens.frame["about"]["batches"][batch.as_str().unwrap()].as_str().unwrap();
    let color = (u32::from_str_radix(color, 16).unwrap() << 8 | 0xff).to_be_bytes();
    assert!(screens.layer("tested", "scene").contains(&color));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn strokes_are_patched_into_the_picture_with_no_trace() {
    let folder = isle();
    let mut screens = Screens::open(&folder, "isle.lwmap");
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..12 {
        screens.client.call("world/follow", screens.world.with(json!({"follow": round < 6})));
        let at = [random.u32(20..300), random.u32(40..180)];
        let hit = screens.pick(json!({"at": at, "brush": 3}));
        let Some([x, y, _]) = from_value::<Option<[f64; 3]>>(hit["ground"].clone()).unwrap() else {
            continue;
        };
        assert_eq!(hit["ring"].as_array().unwrap().len(), 64);
        let (method, mut params) = match round % 3 {
            0 => ("terrain/paint", json!({"texture": "grass"})),
            1 => ("terrain/raise", json!({"amount": 600})),
            _ => ("terrain/lower", json!({"amount": 300})),
        };
        (params["at"], params["radius"]) = (json!([x, y]), json!(3));
        assert_eq!(screens.after(method, params)[0], "scene");
    }
    assert_eq!(screens.after("world/undo", json!({}))[0], "scene");
    assert!(!screens.layer("tested", "findings").is_empty());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_volatile_animation_leaves_the_scene_alone_and_is_still_hidden_by_it() {
    let folder = Folder::with(&stage());
    let mut screens = Screens::open(&folder, "level.glb");
    assert_eq!(screens.frame["about"]["animations"], json!([{"name": "Slide", "seconds": 2.0}]));
    screens.checked(json!({"look": {"animation": "Slide"}}));
    assert_eq!(screens.checked(json!({"time": 0.2})), ["scene"]);
    assert_eq!(
        screens.step(json!({"layers": {"motion": {"volatile": true}}})),
        ["scene", "motion"]
    );
    for time in [0.4, 0.8, 0.8, 1.3] {
        assert_eq!(screens.checked(json!({"time": time})), ["motion"]);
    }
    screens.checked(json!({"selected": ["4"]}));
    assert_eq!(screens.checked(json!({"time": 1.6})), ["motion", "selection"]);
    screens.step(json!({"layers": {"motion": {}}}));
    assert_eq!(screens.checked(json!({})), NOTHING);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_paced_layer_waits_for_its_phase_and_a_draft_for_a_rest() {
    let folder = Folder::with(&grove());
    let mut screens = Screens::open(&folder, "level.glb");
    let turn =
        json!({"moves": [{"orbit": [5, 0]}], "layers": {"findings": {"every": 3, "phase": 2}}});
    for number in 1..=6 {
        let is_drawn = screens.step(turn.clone()).contains(&"findings".into());
        assert_eq!([is_drawn, screens.frame["again"] == false], [number % 3 == 2; 2], "{number}");
    }
    assert_eq!([(); 3].map(|()| screens.step(json!({})).len()), [0, 1, 0]);

    screens.step(json!({"moves": [{"orbit": [5, 0]}], "layers": {"findings": {}}, "draft": true}));
    assert!(
        screens.frame["coarse"] == true
            && screens.layer("tested", "scene").len() < SIZE[0] * SIZE[1]
    );
    assert_eq!(screens.step(json!({})), ["scene", "findings"]);
    assert!(
        screens.frame["coarse"] == false
            && screens.layer("tested", "scene").len() == SIZE[0] * SIZE[1]
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_flight_ends_on_its_plant_and_an_arrow_leads_back_to_it() {
    let mut level = grove();
    // Between the fir and where a flight would first look from.
    level.add(
        "Wall",
        &levelwright_bench::shapes::Shape::cuboid([-2.0, 0.0, 0.0].into(), [2.0, 6.0, 0.1].into()),
        [6.5, 0.0, 2.0],
    );
    let folder = Folder::with(&level);
    let mut screens = Screens::open(&folder, "level.glb");
    let pin = screens.landed(json!({"selected": ["2"], "moves": [{"fly": ["2"]}]}));
    assert!(
        pin["arrow"].is_null() && (pin["at"][0].as_f64().unwrap() - 160.0).abs() < 8.0,
        "{pin}"
    );
    screens.step(json!({"layers": {"findings": {"hidden": true}}}));
    assert_eq!(screens.pick(json!({}))["id"], "2");
    assert_eq!(screens.pick(json!({"at": [-5, 1e30]})), Value::Null);
    let pin = screens.landed(json!({"moves": [{"pan": [900, 0]}]}));
    assert!(
        pin["arrow"][0].as_f64().unwrap() > 0.99 && pin["at"][0].as_f64().unwrap() < 320.0,
        "{pin}"
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_frame_that_fails_leaves_the_view_as_it_was() {
    let folder = Folder::with(&grove());
    let mut screens = Screens::open(&folder, "level.glb");
    for look in [json!({"passes": [{"shader": "fn shade("}]}), json!({"animation": "None"})] {
        let params = screens.world.with(json!({"view": "tested", "look": look, "size": [50, 50]}));
        assert_eq!(screens.client.refusal("view/frame", params), code::INVALID_PARAMS);
        screens.checked(json!({}));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn any_part_of_a_faulty_plant_picks_the_plant() {
    let (mut level, block) =
        (Level::flat(), Shape::cuboid([-1.0, 0.0, -1.0].into(), [1.0, 2.0, 1.0].into()));
    let trunk = level.add("Oak trunk", &Shape::trunk(0.2, 2.0), [0.0, 1.0, 0.0]);
    let crown = level.add("Oak leaves", &block, [0.0, 2.8, 0.0]);
    let folder = Folder::with(&level);
    let mut screens = Screens::open(&folder, "level.glb");
    screens.landed(json!({"moves": [{"fly": [crown.to_string()]}]}));
    assert_eq!(screens.pick(json!({}))["id"], trunk.to_string());
}

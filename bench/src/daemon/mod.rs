//! Round trips through the socket of `levelwright serve`, as a subscribed editor makes them.

pub mod client;
mod nodes;

use anyhow::anyhow;
use base64::{Engine, prelude::BASE64_STANDARD};
use client::{Client, Server};
use glam::{Quat, Vec3};
use levelwright_bench::workloads::{Kind, Workload};
use serde_json::{Value, json};

use crate::probes::timed;

/// A sculpt moves a patch of this many columns and rows of vertices.
const BRUSH: (usize, usize) = (40, 25);
const SPECIES: usize = 4;
const MEMORY_READINGS: usize = 5;
const LONG_CHECKS: usize = 10;

/// The median, the 99th percentile and the worst, in milliseconds.
type Times = [f64; 3];

#[derive(clap::Args)]
pub struct Counts {
    /// How many round trips each row times.
    #[arg(long, default_value_t = 2000)]
    samples: usize,
    /// How many edits memory is watched over.
    #[arg(long, default_value_t = 100_000)]
    edits: usize,
    /// How many times the small world is opened and closed.
    #[arg(long, default_value_t = 1000)]
    cycles: usize,
    /// How many plants there are in the world where each is a node.
    #[arg(long, default_value_t = 100_000)]
    nodes: usize,
}

/// An editor with a workload open, in a server of its own.
struct Editor<'a> {
    workload: &'a Workload,
    client: Client,
    world: Value,
    random: fastrand::Rng,
    server: Server,
    _folder: tempfile::TempDir,
}

pub fn run(workloads: [Workload; 2], counts: &Counts) -> anyhow::Result<()> {
    let [mut small, mut large] =
        [Editor::new(&workloads[0], false)?, Editor::new(&workloads[1], false)?];
    println!(
        "{:<28}{:>27}{:>27}{:>18}",
        "milliseconds", "small p50, p99, worst", "large p50, p99, worst", "p50, p99 ratios"
    );
    type Row = fn(&mut Editor, usize) -> anyhow::Result<Times>;
    let rows: [(&str, Row); 7] = [
        ("move one plant", |editor, samples| editor.time(|done| done < samples, Editor::movement)),
        ("the same during long checks", |editor, _| editor.time_during("foliage/check")),
        ("the same during subscribing", |editor, _| editor.time_during("world/subscribe")),
        ("the same during saves", |editor, _| editor.time_during("world/save")),
        ("add one instance", |editor, samples| {
            editor.time(|done| done < samples, Editor::planting)
        }),
        ("sculpt 1,000 vertices", |editor, samples| editor.time_sculpts(samples, false)),
        ("the same with follow", |editor, samples| editor.time_sculpts(samples, true)),
    ];
    for (name, row) in rows {
        let times = [row(&mut small, counts.samples)?, row(&mut large, counts.samples)?];
        let ratios = [0, 1].map(|column| times[1][column] / times[0][column]);
        let cells = times.as_flattened().iter().chain(&ratios).map(|cell| format!("{cell:>9.2}"));
        println!("{name:<28}{}", cells.collect::<String>());
    }
    large.watch_memory("edits of the large world", counts.edits, |editor| {
        let edit = editor.movement();
        editor.edit(edit).map(drop)
    })?;
    small.watch_memory("open-close cycles of the small one", counts.cycles, |editor| {
        editor.client.call("world/close", &json!({"world": editor.world, "discard": true}))?;
        editor.open()
    })?;
    small.watch_memory("additions and removals of instances", counts.edits / 2, |editor| {
        editor.add_and_remove(Editor::planting)
    })?;
    drop([small, large]);
    nodes::run(&Workload::new(Kind::Terrain, counts.nodes, 0.1, 1), counts)
}

impl<'a> Editor<'a> {
    fn new(workload: &'a Workload, as_nodes: bool) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("level.glb"), workload.level(as_nodes).glb())?;
        let server = Server::start(folder.path())?;
        let (client, random) = (server.connect()?, fastrand::Rng::with_seed(1));
        let mut editor =
            Self { workload, client, world: Value::Null, random, server, _folder: folder };
        let (opened, milliseconds) = timed(|| editor.open());
        let (plants, triangles) = (workload.plants.len(), workload.shapes[0].triangles.len());
        println!(
            "{plants} plants on {triangles} triangles: opened and subscribed in {milliseconds:.0} ms"
        );
        opened.map(|()| editor)
    }

    fn open(&mut self) -> anyhow::Result<()> {
        self.world =
            self.client.call("world/open", &json!({"paths": ["level.glb"]}))?["world"].take();
        self.client.round_trip("world/subscribe", &json!({"world": self.world})).map(drop)
    }

    /// Lifts or lowers any plant, so that most moves change a finding.
    fn movement(&mut self) -> Value {
        let plants = &self.workload.plants;
        let (plant, per_species) =
            (self.random.usize(..plants.len()), plants.len().div_ceil(SPECIES));
        let to = plants[plant].translation + Vec3::Y * (2.0 * self.random.f32() - 1.0);
        let id = format!("{}:{}", 1 + plant / per_species, plant % per_species);
        json!({"op": "move", "id": id, "transform": {"translation": to.to_array()}})
    }

    /// Anywhere near a plant.
    fn spot(&mut self) -> Vec3 {
        let near = self.workload.plants[self.random.usize(..self.workload.plants.len())];
        near.translation + Quat::from_rotation_y(6.0 * self.random.f32()) * Vec3::X * 0.4
    }

    fn planting(&mut self) -> Value {
        let places = BASE64_STANDARD.encode(bytemuck::bytes_of(&self.spot()));
        json!({"op": "addInstances", "id": "1", "instances": {"translations": {"base64": places}}})
    }

    fn add_and_remove(&mut self, add: fn(&mut Self) -> Value) -> anyhow::Result<()> {
        let params = json!({"edits": [add(self)], "world": self.world});
        let id = self.client.call("world/edit", &params)?["ids"][0].take();
        self.edit(json!({"op": "remove", "id": id})).map(drop)
    }

    /// Puts any patch of the terrain up to 30 cm above or below where it began.
    fn sculpt(&mut self) -> Value {
        let vertices = &self.workload.shapes[0].positions;
        let side = vertices.len().isqrt();
        let [columns, rows] = [BRUSH.0, BRUSH.1].map(|length| {
            let first = self.random.usize(..=side.saturating_sub(length));
            first..side.min(first + length)
        });
        let indices: Vec<u32> = rows
            .flat_map(|row| columns.clone().map(move |column| (row * side + column) as u32))
            .collect();
        let lift = Vec3::Y * 0.6 * (self.random.f32() - 0.5);
        let positions: Vec<Vec3> =
            indices.iter().map(|&index| vertices[index as usize] + lift).collect();
        let packed = |bytes: &[u8]| json!({"base64": BASE64_STANDARD.encode(bytes)});
        let (indices, positions) =
            (packed(bytemuck::cast_slice(&indices)), packed(bytemuck::cast_slice(&positions)));
        json!({"op": "setVertices", "mesh": "0", "indices": indices, "positions": positions})
    }

    /// The milliseconds until the changed findings and the answer have arrived.
    fn edit(&mut self, edit: Value) -> anyhow::Result<f64> {
        let params = json!({"world": self.world, "edits": [edit]});
        let (answer, milliseconds) =
            timed(|| self.client.round_trip("world/edit", &params).map(drop));
        answer.map(|()| milliseconds)
    }

    fn time(
        &mut self,
        goes_on: impl Fn(usize) -> bool,
        mut make: impl FnMut(&mut Self) -> Value,
    ) -> anyhow::Result<Times> {
        let mut times = Vec::new();
        while times.is_empty() || goes_on(times.len()) {
            let edit = make(self);
            times.push(self.edit(edit)?);
        }
        times.sort_by(f64::total_cmp);
        Ok([50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100]))
    }

    fn time_sculpts(&mut self, samples: usize, follow: bool) -> anyhow::Result<Times> {
        self.client.call("world/follow", &json!({"world": self.world, "follow": follow}))?;
        self.time(|done| done < samples, Self::sculpt)
    }

    /// Moves plants for as long as another editor takes to make a long request several times.
    fn time_during(&mut self, method: &str) -> anyhow::Result<Times> {
        let (mut other, params) = (self.server.connect()?, json!({"world": self.world}));
        std::thread::scope(|scope| {
            let checks = scope.spawn(|| {
                for _ in 0..LONG_CHECKS {
                    other.round_trip(method, &params)?;
                }
                other.call("world/close", &params)
            });
            let times = self.time(|_| !checks.is_finished(), Self::movement);
            checks.join().map_err(|_| anyhow!("the checking thread panicked"))?.and(times)
        })
    }

    fn watch_memory(
        &mut self,
        name: &str,
        count: usize,
        step: fn(&mut Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut readings = vec![self.server.resident_megabytes()];
        for _ in 0..MEMORY_READINGS {
            (0..count / MEMORY_READINGS).try_for_each(|_| step(self))?;
            readings.push(self.server.resident_megabytes());
        }
        println!(
            "resident MB over {count} {name}: {:?}",
            readings.into_iter().flatten().collect::<Vec<_>>()
        );
        Ok(())
    }
}

//! Edits of a world in which each plant is a node of its own.

use glam::Quat;
use levelwright_bench::workloads::Workload;
use serde_json::{Value, json};

use super::{Counts, Editor};

/// How many plants the group starts with that others are hung under.
const GROUPED: usize = 8;

pub fn run(workload: &Workload, counts: &Counts) -> anyhow::Result<()> {
    let (mut editor, plants) = (Editor::new(workload, true)?, workload.plants.len());
    let samples = (counts.samples / 4).clamp(1, plants / 8);
    // Node 0 is the terrain, and the plants follow in order.
    let group = (plants + 1).to_string();
    let reparent =
        |plant: usize| json!({"op": "reparent", "id": (plant + 1).to_string(), "parent": group});
    editor.edit(json!({"op": "add", "name": "Cell"}))?;
    (0..GROUPED).try_for_each(|plant| editor.edit(reparent(plant)).map(drop))?;

    let place = |editor: &mut Editor, change: fn(&mut Editor, usize) -> Value| {
        let plant = editor.random.usize(..plants);
        json!({"op": "move", "id": (plant + 1).to_string(), "transform": change(editor, plant)})
    };
    type Make<'a> = &'a dyn Fn(&mut Editor, usize) -> Value;
    let rows: [(&str, usize, Make); 8] = [
        ("move one node", samples, &|editor, _| {
            place(editor, |editor, _| json!({"translation": editor.spot().to_array()}))
        }),
        ("turn one", samples, &|editor, _| {
            place(editor, |editor, plant| {
                let turn = Quat::from_rotation_y(6.0 * editor.random.f32());
                json!({"rotation": (turn * editor.workload.plants[plant].rotation).to_array()})
            })
        }),
        ("tilt one", samples, &|editor, _| {
            place(
                editor,
                |editor, _| json!({"rotation": Quat::from_rotation_x(0.2 * editor.random.f32()).to_array()}),
            )
        }),
        ("add one", samples, &|editor, _| pine(editor)),
        ("reparent one", samples, &|_, done| reparent(GROUPED + done)),
        (
            "remove one",
            samples,
            &|_, done| json!({"op": "remove", "id": (plants - done * (plants / samples / 2)).to_string()}),
        ),
        ("add an empty node", samples, &|_, _| json!({"op": "add"})),
        ("add one of a new kind", samples.div_ceil(20), &|editor, done| {
            let mut edit = pine(editor);
            edit["name"] = format!("Pine {done} x").into();
            edit
        }),
    ];
    println!("{:<28}{:>27}", "milliseconds", "p50, p99, worst");
    for (name, samples, make) in rows {
        let mut done = 0..;
        let [median, p99, worst] = editor
            .time(|done| done < samples, |editor| make(editor, done.next().unwrap_or_default()))?;
        println!("{name:<28}{median:>9.2}{p99:>9.2}{worst:>9.2}");
    }
    editor.watch_memory("additions and removals of nodes", counts.edits / 2, |editor| {
        editor.add_and_remove(|editor| pine(editor))
    })
}

fn pine(editor: &mut Editor) -> Value {
    let transform = json!({"translation": editor.spot().to_array()});
    json!({"op": "add", "name": "Pine", "mesh": "1", "transform": transform})
}

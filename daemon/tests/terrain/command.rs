use serde_json::json;

use crate::{
    MAP,
    fixture::{Folder, Level, NOTHING, brief},
    with_map,
};

fn check(folder: &Folder) -> Vec<String> {
    brief(&folder.report("check a.lwmap")["findings"])
}

#[test]
fn a_new_map_is_painted_and_erased_back_to_its_bytes() {
    for name in ["new.lwmap", "new.w3e"] {
        let folder = Folder::new();
        folder.report(&format!("terrain new -o {name} --size 32x64"));
        let (blank, layers) = (folder.read(name), || {
            folder.report(&format!("terrain info {name}"))["tiles_by_layers"].take()
        });
        let info = folder.report(&format!("terrain info {name}"));
        assert_eq!((&info["tiles"], &info["textures"][4]), (&json!([32, 64]), &json!("Lgrs")));

        let stroke =
            folder.report(&format!("terrain paint {name} --texture Lgrs --at -130,250 --in-place"));
        assert_eq!(
            (&stroke["corners"], &stroke["dirty"]),
            (&json!(1), &json!({"x": 14, "y": 33, "width": 2, "height": 2}))
        );
        assert_eq!(layers(), json!([2044, 4, 0, 0]));
        let again =
            folder.run(&format!("terrain paint {name} --texture 4 --at 15,34 --grid --in-place"));
        assert_eq!(again.output, "Nothing changed.\n");
        folder.report(&format!(
            "terrain paint {name} --texture lrok --at 0,0 --to 900,700 --radius 1.5 --in-place"
        ));
        folder.report(&format!(
            "terrain erase {name} --at 0,0 --brush square --radius 12 --in-place"
        ));
        assert!(folder.read(name) == blank);
        folder.run(&format!("terrain new -o {name}")).assert_fails(&["not overwritten"]);
    }
}

#[test]
fn the_budget_and_the_lock_refuse_with_their_reasons() {
    let folder = with_map();
    let paint = |arguments: &str| {
        folder.run(&format!("terrain paint a.lwmap --grid --in-place {arguments}"))
    };
    assert_eq!(paint("--texture grass --at 3,3").status, 0);
    paint("--texture rock --at 4,3 --budget 2").assert_fails(&["more than 2 textures", "3,2 3,3"]);
    assert_eq!(paint("--texture rock --at 4,3").status, 0);
    folder.run("terrain set a.lwmap --budget 2 --in-place").assert_fails(&["3,2 3,3"]);
    folder.report("terrain set a.lwmap --budget 2 --replace --in-place");
    paint("--texture snow --at 3,3").assert_fails(&["no texture \"snow\"", "dirt, grass, rock"]);
    assert_eq!(paint("--texture snow --add --at 3,3 --replace").status, 0);
    paint("--texture snow --at 0,3").assert_fails(&["locked"]);
    folder.report("terrain set a.lwmap --border open --in-place");
    assert_eq!(paint("--texture snow --at 0,3 --brush fill").status, 0);
    assert_eq!(folder.report("terrain info a.lwmap")["tiles_by_layers"], json!([64, 0, 0, 0]));
}

#[test]
fn mistakes_change_nothing() {
    let folder = with_map();
    folder.write("level.glb", Level::flat().gltf.glb());
    for (arguments, words) in [
        ("paint a.lwmap --texture rock --at 9000,0 --in-place", "from 0,0 to 1024,1024"),
        ("paint a.lwmap --texture rock --at nan,0 --in-place", "outside"),
        ("paint a.lwmap --texture rock --in-place", "say where"),
        ("paint a.lwmap --texture rock --at 1,1 --radius -2 --in-place", "radius"),
        ("paint a.lwmap --texture rock --at 256,256", "--in-place"),
        ("paint a.lwmap --texture rock --at 256,256 -o a.lwmap", "--in-place"),
        ("paint a.lwmap --texture rock --at 256,256 -o b.w3e", ".lwmap"),
        ("raise a.lwmap --at 256,256 --amount 1e9 --in-place", "within 64 tiles"),
        ("heightmap a.lwmap --image a.lwmap --in-place", "PNG"),
        ("export a.lwmap -o a.lwmap", "not overwritten"),
        ("export a.lwmap -o a.w3e", "four letters"),
        ("info level.glb", "no tile terrain"),
        ("new -o b.lwmap --size 4097", "4096"),
    ] {
        folder.run(&format!("terrain {arguments}")).assert_fails(&[words]);
    }
    folder.report("terrain raise a.lwmap --at 256,256 --dry-run");
    assert_eq!(folder.read("a.lwmap"), MAP.as_bytes());
}

#[test]
fn doodads_on_moved_ground_are_found_and_seated() {
    let folder = with_map();
    let report = folder.report("check a.lwmap");
    assert_eq!(brief(&report["findings"]), NOTHING);
    assert_eq!(
        (&report["summary"]["foliage"], &report["summary"]["unjudged"]),
        (&json!(7), &json!(3))
    );

    folder.report("terrain raise a.lwmap --at 128,128 --amount 2000 --in-place");
    assert_eq!(check(&folder), ["buried Oak[0]", "buried Oak[1]", "buried Oak[2]"]);
    let named = folder.report("check a.lwmap --foliage Oak --ground Terrain --anchor foot");
    assert_eq!(brief(&named["findings"]), check(&folder));
    folder.report(
        "terrain raise a.lwmap --at 896,64 --radius 1 --amount 300 --softness 0 --in-place",
    );
    assert_eq!(check(&folder)[0], "buried Lily[0]");
    assert_eq!(folder.fix_files(&["a.lwmap"], "")["fixed"].as_array().unwrap().len(), 4);
    assert_eq!(check(&folder), NOTHING);
    assert_eq!(brief(&folder.report("check a.lwmap --overhang")["findings"]), NOTHING);
    let text = String::from_utf8(folder.read("a.lwmap")).unwrap();
    assert!(
        text.contains("doodad 128 128 2000 0 1 1 1 seated Oak")
            && text.contains("doodad 140 140 77 "),
        "{text}"
    );

    let lowered =
        folder.report("terrain lower a.lwmap --at 128,128 --amount 0.25 --follow --in-place");
    assert_eq!((&lowered["followed"], check(&folder)), (&json!(3), vec![]));
    folder.report("terrain lower a.lwmap --at 128,128 --amount 0.25 --in-place");
    assert_eq!(check(&folder)[0], "floating Oak[0]");
    let accepted = folder.run("fix a.lwmap --strategy accept --dry-run");
    assert!(
        accepted.status == 1 && accepted.output.contains("no place for a record"),
        "{}",
        accepted.output
    );
}

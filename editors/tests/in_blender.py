"""Drives the packaged extension in Blender: blender-python in_blender.py ZIP [TEST...]

Blender runs no timers without a window, so the tests call the extension's own.
"""

import importlib
import os
import sys
import tempfile
import time
import unittest

import bpy

MODULE = "bl_ext.user_default.levelwright"
bpy.ops.extensions.package_install_files(
    filepath=sys.argv.pop(1), repo="user_default", enable_on_install=True
)
live = importlib.import_module(MODULE + ".live")
panel = importlib.import_module(MODULE + ".panel")
ops = bpy.ops.levelwright


def settle():
    bpy.context.view_layer.update()
    deadline = time.monotonic() + 60
    while live.tick() and (not live.current.is_current or live.current.is_fixing):
        assert time.monotonic() < deadline
        time.sleep(0.001)
        bpy.context.view_layer.update()


def findings():
    settle()
    assert live.current, live.problem
    return sorted((it["object"], it["rule"]) for it in live.current.mirror.findings())


def status():
    settle()
    return [panel.heading_of(live.current)[0], *live.current.mirror.remarks(panel.HOW_TO_NAME)]


def collection(name, parent=None):
    made = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(made)
    return made


def add(name, data, location=(0, 0, 0), home=None):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    (home or bpy.context.scene.collection).objects.link(obj)
    return obj


def mesh(name, vertices, faces):
    made = bpy.data.meshes.new(name)
    made.from_pydata(vertices, [], faces)
    return made


def ground(name="Terrain", half=20, **where):
    corners = [(-half, -half, 0), (half, -half, 0), (half, half, 0), (-half, half, 0)]
    return add(name, mesh(name, corners, [(0, 1, 2, 3)]), **where)


def cone():
    corners = [(-0.3, -0.3, 0), (0.3, -0.3, 0), (0, 0.3, 0), (0, 0, 2)]
    return mesh("Cone", corners, [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)])


def step(name):
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push(message=name)


def height(name):
    bpy.context.view_layer.update()
    return round(bpy.data.objects[name].matrix_world.translation.z, 4)


def floating(*names):
    return [(name, "foliage/floating") for name in names]


class InBlender(unittest.TestCase):
    def setUp(self):
        live.stop()
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.preferences.addons[MODULE].preferences.program = ""
        self.addCleanup(live.stop)

    def grove(self):
        terrain, shape = ground(home=collection("Land")), cone()
        trees = collection("Woods")
        pines = [add(f"Pine.00{at}", shape, (3 * at, 1, 0), trees) for at in range(3)]
        ops.start()
        self.assertEqual(findings(), [])
        return terrain, pines

    def test_lowering_the_ground_is_found_fixed_and_undone(self):
        terrain, pines = self.grove()
        names = [pine.name for pine in pines]
        step("Begin")
        for vertex in terrain.data.vertices:
            vertex.co.z -= 1
        terrain.data.update()
        step("Lower")
        self.assertEqual(findings(), floating(*names))
        ops.select(target=live.current.mirror.findings()[0]["id"])
        self.assertEqual([obj.name for obj in bpy.context.selected_objects], names[:1])
        ops.fix()
        self.assertEqual(findings(), [])
        self.assertEqual([height(name) for name in names], [-1] * 3)
        bpy.ops.ed.undo()
        self.assertEqual([height(name) for name in names], [0] * 3)
        self.assertEqual(findings(), floating(*names))
        bpy.ops.ed.undo()
        self.assertEqual(findings(), [])

    def test_moves_additions_deletions_and_renaming_are_followed(self):
        _, pines = self.grove()
        pines[0].location.z = 2
        self.assertEqual(findings(), floating("Pine.000"))
        add("Fir é🌲", pines[0].data, (9, 9, 3))
        self.assertEqual(findings(), floating("Fir é🌲", "Pine.000"))
        pines[0].name = "Spruce"
        self.assertEqual(findings(), floating("Fir é🌲", "Spruce"))
        bpy.data.objects.remove(pines[0])
        self.assertEqual(findings(), floating("Fir é🌲"))
        bpy.data.objects["Fir é🌲"].hide_render = True
        self.assertEqual(findings(), [])

    def test_modifiers_and_edit_mode_change_the_ground(self):
        terrain, pines = self.grove()
        push = terrain.modifiers.new("Push", "DISPLACE")
        push.strength = -2
        self.assertEqual(findings(), floating(*(pine.name for pine in pines)))
        terrain.modifiers.remove(push)
        self.assertEqual(findings(), [])
        bpy.context.view_layer.objects.active = terrain
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.subdivide(number_cuts=3)
        bpy.ops.transform.translate(value=(0, 0, -1))
        self.assertEqual(len(findings()), 3)
        ops.fix()
        self.assertEqual((findings(), height("Pine.001")), ([], -1))

    def test_hiding_the_ground_to_look_under_it_raises_no_alarm(self):
        terrain, _ = self.grove()
        add("Crate", cone(), (15, 15, 0))
        terrain.hide_set(True)
        self.assertEqual(findings(), [])

    def test_a_parented_plant_keeps_its_channels(self):
        _, pines = self.grove()
        holder = add("Holder", None, (1, 2, 3))
        holder.rotation_euler, holder.scale = (0.4, 0.2, 1), (1, 2, 3)
        bpy.context.view_layer.update()
        pine = pines[1]
        pine.parent, pine.matrix_parent_inverse = holder, holder.matrix_world.inverted()
        pine.location.z, pine.rotation_euler.z = 1.5, 7
        self.assertEqual(findings(), floating("Pine.001"))
        ops.fix()
        self.assertEqual((findings(), height("Pine.001")), ([], 0))
        self.assertEqual((pine.rotation_euler.z, pine.parent), (7, holder))

    def test_what_is_accepted_stays_so_in_the_saved_file_and_in_an_export(self):
        _, pines = self.grove()
        pines[0].location.z = pines[1].location.z = 1
        pines[0].select_set(True)
        ops.fix(strategy="accept", selected=True)
        self.assertEqual((findings(), height("Pine.000")), (floating("Pine.001"), 1))
        with tempfile.TemporaryDirectory() as folder:
            bpy.ops.wm.save_as_mainfile(filepath=folder + "/a.blend")
            bpy.ops.wm.open_mainfile(filepath=folder + "/a.blend")
            self.assertEqual(findings(), floating("Pine.001"))
            bpy.ops.export_scene.gltf(filepath=folder + "/a.glb", export_extras=True)
            with os.popen(f'"{os.environ["LEVELWRIGHT"]}" check "{folder}/a.glb"') as report:
                text = report.read()
            self.assertIn("Pine.001", text)
            self.assertNotIn("Pine.000", text)

    def test_the_configuration_beside_the_file_applies(self):
        ground()
        add("Cube.003", cone(), (0, 0, 2))
        ops.start()
        self.assertEqual(findings(), [])
        with tempfile.TemporaryDirectory() as folder:
            with open(folder + "/levelwright.toml", "w") as config:
                config.write('foliage = ["Cube.*"]')
            bpy.ops.wm.save_as_mainfile(filepath=folder + "/a.blend")
            self.assertEqual(findings(), floating("Cube.003"))

    def test_a_plant_on_the_land_of_another_collection_moves_there(self):
        north, south, shape = collection("North"), collection("South"), cone()
        ground("Terrain N", location=(0, 20, 0), home=north)
        ground("Terrain S", location=(0, -20, 0), home=south)
        add("Pine", shape, (0, 5, 0), north)
        stray = add("Fir", shape, (0, -5, 0), north)
        ops.start()
        self.assertEqual(findings(), [("Fir", "foliage/wrong-level")])
        bpy.context.scene.levelwright.sub_levels = False
        self.assertEqual(findings(), [])
        bpy.context.scene.levelwright.sub_levels = True
        ops.fix()
        self.assertEqual((findings(), stray.users_collection), ([], (south,)))
        self.assertEqual(tuple(stray.location), (0, -5, 0))

    def test_a_collection_instance_moves_as_a_whole(self):
        ground()
        source = bpy.data.collections.new("Oak")
        add("Trunk", cone(), (5, 0, 0), source)
        add("Leaves", cone(), (5, 0, 1.5), source)
        source.instance_offset = (5, 0, 0)
        for at in range(3):
            oak = add(f"Oak.00{at}", None, (4 * at, 0, at == 1))
            oak.instance_type, oak.instance_collection = "COLLECTION", source
        ops.start()
        self.assertEqual(findings(), floating("Oak.001"))
        ops.fix()
        self.assertEqual((findings(), height("Oak.001")), ([], 0))
        self.assertEqual(tuple(source.objects["Trunk"].location), (5, 0, 0))

    def test_scattered_plants_are_checked_and_left_with_a_reason(self):
        ground()
        spots = add("Spots", mesh("Spots", [(0, 0, 0), (3, 0, 0), (6, 0, 2), (9, 0, 0)], []))
        pine = bpy.data.objects.new("Pine", cone())
        tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
        for way in ["INPUT", "OUTPUT"]:
            tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        kinds = ["NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints"]
        first, source, scatter, last = map(tree.nodes.new, [*kinds, "NodeGroupOutput"])
        source.inputs["Object"].default_value = pine
        tree.links.new(first.outputs[0], scatter.inputs["Points"])
        tree.links.new(source.outputs["Geometry"], scatter.inputs["Instance"])
        tree.links.new(scatter.outputs[0], last.inputs[0])
        spots.modifiers.new("Scatter", "NODES").node_group = tree
        ops.start()
        for as_instance in [False, True]:
            source.inputs["As Instance"].default_value = as_instance
            self.assertEqual(findings(), floating("Pine"))
            self.assertEqual(live.current.mirror.findings()[0]["position"], [6, 0, 2])
        ops.fix()
        self.assertEqual(findings(), floating("Pine"))
        self.assertEqual(live.current.outcome, "Repaired 0. Left 1: Spots scatters it.")
        spots.data.vertices[2].co.z = 0
        spots.data.update()
        self.assertEqual(findings(), [])

    def test_what_is_driven_or_locked_is_not_moved(self):
        _, pines = self.grove()
        pines[0].location.z = pines[1].location.z = 1
        pines[0].keyframe_insert("location")
        pines[1].lock_location[2] = True
        ops.fix()
        self.assertEqual(findings(), floating("Pine.000", "Pine.001"))
        self.assertEqual([height("Pine.000"), height("Pine.001")], [1, 1])

    def test_instances_follow_a_source_that_is_not_in_the_view_layer(self):
        ground()
        kit, outer = collection("Kit"), bpy.data.collections.new("Outer")
        bpy.context.view_layer.layer_collection.children["Kit"].exclude = True
        trunk = add("Trunk", cone(), home=kit)
        for name, x, home, source in [
            ("Oak", 4, None, kit),
            ("Inner", 0, outer, kit),
            ("Fir", 8, None, outer),
        ]:
            empty = add(name, None, (x, 0, 0), home)
            empty.instance_type, empty.instance_collection = "COLLECTION", source
        ops.start()
        self.assertEqual(findings(), [])
        for vertex in trunk.data.vertices:
            vertex.co.z += 1
        trunk.data.update()
        self.assertEqual(findings(), floating("Fir", "Oak"))
        kit.instance_offset.z = 1
        self.assertEqual(findings(), [])
        outer.instance_offset.z = -1
        self.assertEqual(findings(), floating("Fir"))

    def test_a_stray_plant_leaves_its_home_and_keeps_its_other_collections(self):
        north, south, liked = collection("North"), collection("South"), collection("Favourites")
        ground("Terrain N", location=(0, 20, 0), home=north)
        ground("Terrain S", location=(0, -20, 0), home=south)
        stray = add("Fir", cone(), (0, -5, 0), collection("Slope", north))
        liked.objects.link(stray)
        hidden = collection("Helpers", north)
        hidden.hide_render = True
        homes = {"Socket": north, "Hull": hidden, "Lamp": collection("Lights")}
        for name, home in homes.items():
            add(name, None, home=home).parent = stray
        ops.start()
        self.assertEqual(findings(), [("Fir", "foliage/wrong-level")])
        ops.fix()
        self.assertEqual((findings(), set(stray.users_collection)), ([], {south, liked}))
        filed = {it.name: it.users_collection[0] for it in stray.children}
        self.assertEqual(filed, homes | {"Socket": south})

    def test_a_plant_with_a_scale_of_zero_is_moved_or_left_with_a_reason(self):
        _, pines = self.grove()
        pines[1].parent = add("Holder", None)
        for pine in pines[:2]:
            pine.scale.z, pine.location.z, pine.rotation_euler.z = 0, 1, 2
        ops.fix()
        self.assertEqual((findings(), height("Pine.000")), (floating("Pine.001"), 0))
        self.assertEqual((tuple(pines[0].scale), pines[0].rotation_euler.z), ((1, 1, 0), 2))
        self.assertIn("Repaired 1. Left 1: it has a parent, and a scale", live.current.outcome)

    def test_the_panel_says_what_was_checked_and_names_a_misspelt_pattern(self):
        terrain, pines = self.grove()
        self.assertEqual(status(), ["No findings", "Checked 3 plants."])
        bpy.data.batch_remove(pines[1:])
        self.assertEqual(status(), ["No findings", "Checked 1 plant."])
        pines[0].name = "Thing"
        advice = "No foliage was recognised in Scene. Name it under Options, in Foliage."
        self.assertEqual(status(), ["Nothing was checked", advice])
        for setting, obj in [("foliage", pines[0]), ("ground", terrain)]:
            setattr(bpy.context.scene.levelwright, setting, f"My {setting}")
            self.assertEqual((status()[0], findings()), ("A pattern matches nothing", []))
            self.assertIn(f'The {setting} pattern "My {setting}" matches nothing', status()[1])
            obj.name = f"My {setting}"
            self.assertEqual(status(), ["No findings", "Checked 1 plant."])

    def test_what_cannot_be_accepted_or_fixed_says_why(self):
        _, pines = self.grove()
        pines[0].location.x = 100
        self.assertEqual(findings(), [("Pine.000", "foliage/no-ground")])
        for strategy, outcome in [
            ("accept", "Only a plant that floats or is buried can be accepted."),
            ("snap", "Repaired 0. Left 1: only deleting it would help."),
        ]:
            ops.fix(target=live.current.mirror.findings()[0]["id"], strategy=strategy)
            settle()
            self.assertEqual(live.current.outcome, outcome)

    def test_a_copy_is_deleted_only_if_nothing_goes_with_it(self):
        ground()
        shape, woods, shared = cone(), collection("Woods"), collection("Shared")
        names = ["Plain", "Lit", "Marked", "Veiled", "Aimed", "Liked", "Tagged", "Used", "Shown"]
        for at in range(len(names)):
            add(f"Pine.{at}", shape, (2 * at, 0, 0), woods)
        ops.start()
        settle()
        copies = {
            name: add(f"Pine {name}", shape, (2 * at, 0, 0), shared if name == "Shown" else woods)
            for at, name in enumerate(names)
        }
        self.assertEqual(len(findings()), len(names))
        add("Lantern", bpy.data.lights.new("Lantern", "POINT")).parent = copies["Lit"]
        add("Socket", None).parent = copies["Marked"]
        add("Hull", cone(), home=bpy.data.collections.new("Hulls")).parent = copies["Veiled"]
        add("Eye", None).constraints.new("TRACK_TO").target = copies["Aimed"]
        collection("Favourites").objects.link(copies["Liked"])
        copies["Tagged"]["loot"] = 3
        other = bpy.data.scenes.new("Other")
        other.collection.objects.link(copies["Used"])
        other.collection.children.link(shared)
        bpy.context.scene.levelwright.unsafe = True
        step("Begin")
        before = set(bpy.context.scene.objects.keys())
        ops.fix()
        self.assertEqual(len(findings()), len(names) - 2)
        self.assertEqual(
            before - set(bpy.context.scene.objects.keys()), {"Pine Plain", "Pine Used"}
        )
        self.assertEqual(set(other.objects.keys()), {"Pine Used", "Pine Shown"})
        self.assertNotIn("Pine Plain", bpy.data.objects)
        self.assertIn("Lantern would be lost", " ".join(live.current.reasons.values()))
        bpy.ops.ed.undo()
        self.assertEqual(set(bpy.context.scene.objects.keys()), before)

    def test_a_copy_goes_with_those_children_that_the_original_has_too(self):
        ground()
        trunk, hull = cone(), cone()
        for name, x, has_hull in [("A", 0, True), ("B", 0, True), ("C", 5, False), ("D", 5, True)]:
            pine = add(f"Pine {name}", trunk, (x, 0, 0))
            if has_hull:
                add(f"UCX_{name}", hull).parent = pine
        bpy.context.scene.levelwright.unsafe = True
        ops.start()
        ops.fix()
        settle()
        self.assertEqual(live.current.outcome, "Repaired 1. Left 1: UCX_D would be lost.")
        self.assertFalse({"Pine B", "UCX_B"} & set(bpy.data.objects.keys()))

    def test_a_missing_or_dead_program_is_named(self):
        self.grove()
        live.current.mirror.connection.process.kill()
        while live.tick():
            time.sleep(0.01)
        self.assertIn("levelwright stopped", live.problem)
        ops.start()
        self.assertEqual(findings(), [])
        bpy.context.preferences.addons[MODULE].preferences.program = "/no/such/program"
        ops.start()
        self.assertIn("/no/such/program is not a program", live.problem)


unittest.main()

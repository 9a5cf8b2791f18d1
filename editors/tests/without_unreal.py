"""Runs the packaged Unreal plugin against the real server: python3 without_unreal.py ZIP

The `unreal` module here is a stand-in written from its documentation. It shows that the plugin and
the server understand each other, and nothing about Unreal.
"""

import os
import sys
import tempfile
import time
import unittest
from dataclasses import astuple, dataclass, field
from unittest.mock import MagicMock

unreal = sys.modules["unreal"] = MagicMock()


@dataclass
class Vector:
    x: float = 0
    y: float = 0
    z: float = 0
    w: float = 0


@dataclass
class Transform:
    translation: Vector = field(default_factory=Vector)
    scale: float = 1

    def to_matrix(self):
        size, (x, y, z, _) = self.scale, astuple(self.translation)
        axes = {"x_plane": Vector(x=size), "y_plane": Vector(y=size), "z_plane": Vector(z=size)}
        return MagicMock(**axes, w_plane=Vector(x, y, z, 1))

    def transform_location(self, at):
        return Vector(*(a * self.scale + b for a, b in zip(astuple(at), astuple(self.translation))))

    def inverse_transform_location(self, at):
        return Vector(
            *((a - b) / self.scale for a, b in zip(astuple(at), astuple(self.translation)))
        )


class Thing:
    """An object whose getters answer with what it was given."""

    hidden = hidden_in_game = is_editor_only = False

    def __init__(self, name, **answers):
        level = answers.pop("level", None)
        self.static_mesh = answers.pop("mesh", None)
        usual = {"name": name, "actor_label": name, "path_name": str(id(self)), "level": level}
        self.answers = usual | {"editor_property": False, "outer": self} | answers

    def __getattr__(self, name):
        answer = True if name == "is_visible" else self.answers[name.removeprefix("get_")]
        return answer if callable(answer) else lambda *_: answer

    @classmethod
    def static_class(cls):
        return cls


for kind, base in [
    ("ActorComponent", None),
    ("StaticMeshComponent", None),
    ("InstancedStaticMeshComponent", "StaticMeshComponent"),
    ("GrassInstancedStaticMeshComponent", "InstancedStaticMeshComponent"),
    ("SplineMeshComponent", "StaticMeshComponent"),
    ("LandscapeHeightfieldCollisionComponent", None),
    ("LandscapeProxy", None),
    ("InstancedFoliageActor", None),
]:
    setattr(unreal, kind, type(kind, (getattr(unreal, base) if base else Thing,), {}))
unreal.Vector, unreal.Transform, unreal.Text, unreal.Name = Vector, Transform, str, str
sys.path.insert(0, sys.argv.pop(1))
import levelwright  # noqa: E402


def slope(x):
    return 0.1 * x


def build_level():
    level = Thing("Valley")
    cone = Thing("SM_Pine", num_sections=1, material=None)
    corners = [Vector(-30, -30), Vector(30, -30), Vector(0, 30), Vector(0, 0, 200)]
    sides = [0, 1, 2, 0, 3, 1, 1, 3, 2, 2, 3, 0]
    unreal.ProceduralMeshLibrary.get_section_from_static_mesh.return_value = (corners, sides)
    tile = unreal.LandscapeHeightfieldCollisionComponent(
        "Tile", line_trace_component=lambda top, *_: (Vector(top.x, top.y, slope(top.x)),)
    )
    unreal.SystemLibrary.get_component_bounds.return_value = (Vector(), Vector(5e3, 5e3, 5e2), 0)
    spots = [(0, 0, 0), (1000, 250, 0), (2000, -730, 150), (-3000, 900, 0)]
    spots = [Transform(Vector(x - 500, y, slope(x) + lift)) for x, y, lift in spots]
    painted = unreal.InstancedStaticMeshComponent(
        "Painted",
        mesh=cone,
        world_transform=Transform(Vector(500)),
        instance_count=len(spots),
        instance_transform=spots.__getitem__,
    )
    placed = unreal.StaticMeshComponent(
        "Mesh", mesh=cone, world_transform=Transform(Vector(0, 2000, -400))
    )
    unreal.GameplayStatics.get_all_actors_of_class.return_value = [
        unreal.LandscapeProxy(
            "Landscape",
            level=level,
            components_by_class=[tile],
            actor_transform=Transform(Vector(-5e3, -5e3, 100), 100),
        ),
        unreal.InstancedFoliageActor(
            "InstancedFoliageActor", level=level, components_by_class=[painted]
        ),
        Thing("Old pine", level=level, components_by_class=[placed]),
    ]
    unreal.get_editor_subsystem().get_editor_world.return_value = level
    unreal.Paths.convert_relative_path_to_full.return_value = os.getcwd()


def check():
    unreal.unregister_slate_post_tick_callback.reset_mock()
    levelwright.check()
    (tick,) = unreal.register_slate_post_tick_callback.call_args.args
    deadline = time.monotonic() + 60
    while not unreal.unregister_slate_post_tick_callback.called:
        assert time.monotonic() < deadline
        tick(0.001)
        time.sleep(0.001)


class WithoutUnreal(unittest.TestCase):
    def test_painted_and_placed_plants_are_listed_and_the_camera_goes_to_one(self):
        build_level()
        levelwright.install()
        check()
        listed = [(it["object"], it["instance"], it["rule"]) for it in levelwright.findings]
        self.assertEqual(
            listed, [("Old pine", None, "foliage/buried"), ("SM_Pine", 2, "foliage/floating")]
        )
        self.assertAlmostEqual(levelwright.findings[1]["distance"], 150, delta=4)
        # What a click on the last entry of the menu runs.
        exec(unreal.ToolMenuEntry().set_string_command.call_args.args[2])
        camera, _ = unreal.get_editor_subsystem().set_level_viewport_camera_info.call_args.args
        self.assertEqual([round(it) for it in astuple(camera)[:3]], [2000 - 752, -730, 350 + 274])

    def test_a_misspelt_pattern_is_named(self):
        build_level()
        levelwright.install()
        with tempfile.TemporaryDirectory() as project:
            with open(project + "/levelwright.toml", "w") as config:
                config.write('foliage = ["Pnie*"]')
            unreal.Paths.convert_relative_path_to_full.return_value = project
            check()
        self.assertIn('"Pnie*" matches nothing', unreal.EditorDialog.show_message.call_args.args[1])

    def test_a_missing_program_is_named(self):
        build_level()
        levelwright.install("/no/such/program")
        check()
        self.assertIn("/no/such/program", unreal.EditorDialog.show_message.call_args.args[1])


unittest.main()

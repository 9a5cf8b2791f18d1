"""What the user can set: for all files in the preferences, and for one scene in the panel."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty, StringProperty

from .connection import Json

ADDON = __package__ or ""


class Preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON
    __annotations__ = {
        "program": StringProperty(
            name="Program",
            description="The levelwright program. Leave it empty to look on the PATH",
            subtype="FILE_PATH",
        )
    }

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(self, "program")


class SceneSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        "foliage": StringProperty(
            name="Foliage",
            description="Names of the plants, such as Tree*, Cube.0*. Leave it empty to guess",
        ),
        "ground": StringProperty(
            name="Ground", description="Names of the ground. Leave it empty for all other meshes"
        ),
        "sub_levels": BoolProperty(
            name="Collections Are Sub-Levels",
            description="Report a plant that stands on the land of another top collection",
            default=True,
        ),
        "unsafe": BoolProperty(
            name="Doubtful Repairs",
            description="Also move rocks, delete copies, and make other repairs that may be unwanted",
        ),
    }


CLASSES = [Preferences, SceneSettings]


def attach() -> None:
    bpy.types.Scene.levelwright = PointerProperty(type=SceneSettings)


def detach() -> None:
    del bpy.types.Scene.levelwright


def of(scene: bpy.types.Scene) -> Any:
    return scene.levelwright


def preferences() -> Any:
    return bpy.context.preferences.addons[ADDON].preferences


def program() -> str:
    return str(bpy.path.abspath(preferences().program))


def file() -> Path | None:
    return Path(bpy.data.filepath) if bpy.data.filepath else None


def for_mirror(scene: bpy.types.Scene) -> Json:
    def patterns(text: str) -> list[str]:
        return [pattern.strip() for pattern in text.split(",") if pattern.strip()]

    scale = scene.unit_settings.scale_length
    return {
        "name": scene.name,
        "up": "z",
        "foliage": patterns(of(scene).foliage),
        "ground": patterns(of(scene).ground),
        "units": None if scale == 1 or scene.unit_settings.system == "NONE" else scale,
    }

"""Describes the evaluated scene to the server, a little at a time."""

import math
from collections.abc import Iterator

import bpy
from mathutils import Matrix

from . import record, settings
from .connection import Json
from .deletion import Ties
from .geometry import Meshes, is_instancer
from .mirror import Mirror

TRANSFORM_PATHS = ("location", "rotation", "scale", "delta_")


def key_of(block: bpy.types.ID) -> str:
    """It lasts through renaming and undo."""
    return str(block.session_uid)


def columns(matrix: Matrix) -> list[float]:
    x, y, z, at = matrix.transposed()
    numbers = [*x.xyz, 0.0, *y.xyz, 0.0, *z.xyz, 0.0, *at.xyz, 1.0]
    return numbers if math.isfinite(sum(numbers)) else [0.0] * 15 + [1.0]


class Scene:
    """Keeps a mirror equal to one view layer."""

    def __init__(self, mirror: Mirror) -> None:
        self.mirror = mirror
        self.meshes = Meshes(mirror)
        # By object: the collection that it is filed under, and whether that is drawn.
        self._homes: dict[str, tuple[str | None, bool]] = {}
        # By instancer: the keys of what it instances.
        self._parts: dict[str, list[str]] = {}
        # The instancers whose sources have changed, for the next scan to read again.
        self.stale: set[str] = set()
        # By object, as of the latest thorough scan. One comes before every fix.
        self._why_undeletable: dict[str, str | None] = {}

    def scan(self, is_thorough: bool) -> Iterator[None]:
        """Describes everything, pausing after each object. If `is_thorough`, reads every mesh too."""
        if is_thorough:
            self.meshes.doubt()
        self._homes = {}
        seen: set[str] = set()
        objects: list[bpy.types.Object] = []
        self._file(bpy.context.view_layer.layer_collection, None, True, seen, objects)
        ties = (
            Ties(it for it in objects if it.parent and self._is_drawn(it)) if is_thorough else None
        )
        for obj in objects:
            key = key_of(obj)
            if ties:
                self._why_undeletable[key] = ties.why_undeletable(obj)
            is_doubted = is_thorough or key in self.stale or key not in self.mirror.objects
            self.describe(obj, with_instances=is_doubted)
            seen.add(key)
            seen.update(self._parts.get(key, ()))
            yield
        self._parts = {key: parts for key, parts in self._parts.items() if key in seen}
        self.mirror.keep_only(seen)

    def has(self, obj: bpy.types.Object) -> bool:
        return key_of(obj) in self._homes

    def home_of(self, obj: bpy.types.Object) -> str | None:
        """The key of the collection that it is filed under, or `None` for the scene's own."""
        return self._homes[key_of(obj)][0]

    def goes_with(self, child: bpy.types.Object, obj: bpy.types.Object) -> bool:
        """Whether a child is filed in a collection that is drawn, in the same sub-level."""
        is_in_sight = self.has(child) and self._homes[key_of(child)][1]
        return is_in_sight and self._top_of(child) == self._top_of(obj)

    def _top_of(self, obj: bpy.types.Object) -> str | None:
        key = self.home_of(obj)
        while key and (parent := self.mirror.objects[key]["parent"]):
            key = parent
        return key

    def describe(self, obj: bpy.types.Object, with_instances: bool) -> None:
        key, depsgraph = key_of(obj), bpy.context.view_layer.depsgraph
        parent, matrix = self._homes[key][0], obj.matrix_world
        is_drawn = self._is_drawn(obj)
        # Unlike ours, Blender's hidden parents do not hide their children.
        if obj.parent and self.has(obj.parent) and (self._is_drawn(obj.parent) or not is_drawn):
            if key_of(obj.parent) not in self.mirror.objects:
                self.describe(obj.parent, with_instances=True)
            if obj.parent.matrix_world.determinant():
                parent, matrix = key_of(obj.parent), obj.parent.matrix_world.inverted() @ matrix
        described: Json = {
            "key": key,
            "name": obj.name,
            "parent": parent,
            "transform": {"matrix": columns(matrix)},
            "flags": ([] if is_drawn else ["hidden"]) + (["animated"] if _is_driven(obj) else []),
        }
        if obj.instance_type == "COLLECTION":
            described["flags"].append("whole")
        if obj.show_instancer_for_render or not obj.is_instancer:
            described["mesh"] = self.meshes.of_object(obj, depsgraph)
        reasons = {"locked": _why_locked(obj), "undeletable": self._why_undeletable.get(key)}
        stored = record.describe(obj)
        reasons |= stored.pop("properties", {})
        if any(reasons.values()):
            described["properties"] = {name: why for name, why in reasons.items() if why}
        self.mirror.put(described | stored)
        if with_instances and (key in self._parts or is_instancer(obj)):
            self._describe_instances(obj, depsgraph)

    def _describe_instances(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> None:
        key, is_collection = key_of(obj), obj.instance_type == "COLLECTION"
        why = "it is part of a collection instance" if is_collection else f"{obj.name} scatters it"
        can_instance = is_instancer(obj) and self._is_drawn(obj)
        self.stale.discard(key)
        keys: list[str] = []
        for name, mesh, matrices in self.meshes.copies(obj, depsgraph) if can_instance else []:
            keys.append(f"{key}/{len(keys)}")
            part: Json = {"key": keys[-1], "name": name, "parent": key, "mesh": mesh}
            if len(matrices) == 1:
                part["transform"] = {"matrix": columns(Matrix(matrices[0].tolist()))}
            else:
                part["instances"] = {"rows": matrices.tobytes(), "stride": 16}
            self.mirror.put(part | {"properties": {"locked": why}})
        for gone in self._parts.get(key, [])[len(keys) :]:
            self.mirror.remove(gone)
        self._parts[key] = keys

    def _file(
        self,
        layer: bpy.types.LayerCollection,
        key: str | None,
        is_drawn: bool,
        seen: set[str],
        objects: list[bpy.types.Object],
    ) -> None:
        """Describes the collections under `layer`, and notes where each object is."""
        for obj in layer.collection.objects:
            home = self._homes.get(key_of(obj))
            if home is None:
                objects.append(obj)
            if home is None or (is_drawn and not home[1]):
                self._homes[key_of(obj)] = (key, is_drawn)
        for child in layer.children:
            collection, own = child.collection, key_of(child.collection)
            if child.exclude or own in seen:
                continue
            seen.add(own)
            flags = (
                ["subLevel"] if key is None and settings.of(bpy.context.scene).sub_levels else []
            )
            self.mirror.put({"key": own, "name": collection.name, "parent": key, "flags": flags})
            is_shown = is_drawn and not (collection.hide_render or collection.hide_viewport)
            self._file(child, own, is_shown, seen, objects)

    def _is_drawn(self, obj: bpy.types.Object) -> bool:
        """The eye in the outliner is not asked: artists hide the ground to look under it."""
        is_pattern = obj.parent is not None and obj.parent.instance_type in ("VERTS", "FACES")
        return self._homes[key_of(obj)][1] and not (
            obj.hide_render or obj.hide_viewport or is_pattern
        )


def _is_driven(obj: bpy.types.Object) -> bool:
    if any(it.enabled for it in obj.constraints) or (
        obj.rigid_body and obj.rigid_body.type == "ACTIVE"
    ):
        return True
    data = obj.animation_data
    if data is None:
        return False
    curves = list(data.drivers)
    for layer in data.action.layers if data.action and data.action_slot else []:
        for bag in filter(None, (strip.channelbag(data.action_slot) for strip in layer.strips)):
            curves += bag.fcurves
    return bool(data.nla_tracks) or any(it.data_path.startswith(TRANSFORM_PATHS) for it in curves)


def _why_locked(obj: bpy.types.Object) -> str | None:
    if not obj.is_editable or (obj.override_library and obj.override_library.is_system_override):
        return "it is linked from another file"
    # Its channels could not be worked out from its place.
    if obj.parent and not obj.matrix_world.determinant():
        return "it has a parent, and a scale of zero"
    return "its location is locked" if any(obj.lock_location) else None

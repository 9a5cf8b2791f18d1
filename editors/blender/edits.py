"""Carries the server's edits out in Blender."""

import bpy
from mathutils import Matrix, Quaternion

from . import record
from .connection import Json
from .deletion import Ties
from .scene import Scene, key_of


def _matrix(placing: Json) -> Matrix:
    if "matrix" in placing:
        return Matrix([placing["matrix"][at : at + 4] for at in range(0, 16, 4)]).transposed()
    x, y, z, w = placing["rotation"]
    return Matrix.LocRotScale(placing["translation"], Quaternion((w, x, y, z)), placing["scale"])


def apply(scene: Scene, edits: list[Json]) -> None:
    """The scene must be as the mirror has it."""
    mirror = scene.mirror
    blocks = {key_of(block): block for block in [*bpy.data.objects, *bpy.data.collections]}
    added: dict[str | None, bpy.types.ID] = {None: bpy.context.scene.collection}
    # By id, the transform that an earlier edit gave.
    moved: dict[str, Matrix] = {}
    # By object, the collection that an earlier edit filed it under.
    homes: dict[bpy.types.Object, bpy.types.Collection] = {}
    doomed: list[bpy.types.Object] = []

    def find(target: str | None) -> bpy.types.ID:
        return added[target] if target in added else blocks[mirror.key_of(target or "") or ""]

    def home_of(obj: bpy.types.Object) -> bpy.types.Collection:
        key = scene.home_of(obj)
        return homes.get(obj) or (blocks[key] if key else bpy.context.scene.collection)

    def refile(obj: bpy.types.Object, new: bpy.types.Collection) -> None:
        """It leaves only its home: its other collections are the artist's own groupings."""
        old, homes[obj] = home_of(obj), new
        if new not in obj.users_collection:
            new.objects.link(obj)
        if old != new:
            old.objects.unlink(obj)

    for edit in edits:
        if edit["op"] == "add":
            added[edit["id"]] = bpy.data.collections.new(edit["name"])
            find(edit.get("parent")).children.link(added[edit["id"]])
            continue
        obj = find(edit["id"])
        if edit["op"] == "move":
            old = moved.get(edit["id"]) or _matrix(mirror.objects[key_of(obj)]["transform"])
            moved[edit["id"]] = _matrix(edit["transform"])
            _move(obj, old, moved[edit["id"]])
        elif edit["op"] == "reparent":
            old = moved.get(edit["id"]) or _matrix(mirror.objects[key_of(obj)]["transform"])
            moved[edit["id"]] = _matrix(edit["transform"])
            place = find(edit.get("parent"))
            parent = place if isinstance(place, bpy.types.Object) else None
            _rehang(obj, parent, old, moved[edit["id"]])
            for member in [obj, *(it for it in obj.children_recursive if scene.goes_with(it, obj))]:
                refile(member, home_of(parent) if parent else place)
        elif edit["op"] == "setSeat":
            record.set_seat(obj, edit["seat"])
        elif edit["op"] == "setBaseName":
            record.set_base_name(obj, edit["name"])
        elif edit["op"] == "remove":
            doomed += [obj, *obj.children_recursive]
    # Even with nothing to remove, Blender would evaluate every object again.
    if doomed:
        Ties().delete(doomed)


def _move(obj: bpy.types.Object, old: Matrix, new: Matrix) -> None:
    """Both are relative to the parent, which Blender's own channels need not be."""
    to_channels = obj.matrix_basis @ old.inverted_safe() if obj.parent else Matrix()
    if new.to_3x3() == old.to_3x3():
        obj.location += to_channels.to_3x3() @ (new.translation - old.translation)
    else:
        obj.matrix_basis = to_channels @ new


def _rehang(
    obj: bpy.types.Object, parent: bpy.types.Object | None, old: Matrix, new: Matrix
) -> None:
    if obj.parent or parent or old != new:
        obj.parent = parent
        obj.matrix_parent_inverse, obj.matrix_basis = Matrix(), new

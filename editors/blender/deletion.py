"""Deletes copies, and says which objects hold more than a copy does."""

from collections.abc import Iterable

import bpy

from . import record
from .geometry import SURFACES

# What these say of an object is only that it is shown in them.
INTERFACE = (bpy.types.Screen, bpy.types.WindowManager, bpy.types.WorkSpace)


class Ties:
    """What refers to each object, as it was when this was made.

    `drawn` are the children that the view layer draws, in the order in which they are described.
    """

    def __init__(self, drawn: Iterable[bpy.types.Object] = ()) -> None:
        scene = bpy.context.scene
        self._users = bpy.data.user_map(key_types={"OBJECT", "COLLECTION"})
        self._here = {scene, scene.collection, *scene.collection.children_recursive}
        # The collections that something else shows too, so that nothing can leave them only here.
        self._shared = {
            shown
            for collection in scene.collection.children_recursive
            if self._others(collection)
            for shown in [collection, *collection.children_recursive]
        }
        # A child may be no part of the plant, such as a collider. It can go if it repeats another.
        firsts: dict[object, bpy.types.Object] = {}
        self._repeats = {obj for obj in drawn if firsts.setdefault(_likeness(obj), obj) != obj}

    def why_undeletable(self, obj: bpy.types.Object) -> str | None:
        users, others = self._users.get(obj, set()), self._others(obj)
        children = {it for it in others if isinstance(it, bpy.types.Object) and it.parent == obj}
        homes = [it for it in users if isinstance(it, bpy.types.Collection) and it in self._here]
        if obj.type not in SURFACES and not (
            obj.type == "EMPTY" and (children or obj.is_instancer)
        ):
            return f"{obj.name} would be lost"
        if obj.rigid_body or obj.constraints or obj.animation_data or obj.particle_systems:
            return f"{obj.name} has physics, constraints or animation"
        if any(name != record.PROPERTY for name in obj.keys()):
            return f"{obj.name} has custom properties"
        if len(homes) > 1:
            return f"{obj.name} is in several collections"
        if homes and homes[0] in self._shared:
            return f"another scene or an instance shows {homes[0].name} too"
        for other in others:
            if other not in children and not _is_holder(other):
                return f"{other.name} refers to {obj.name}"
            if other in children and other not in self._repeats:
                return f"{other.name} would be lost"
            if other in children and self._is_kept(other) and not self._is_kept(obj):
                return f"{other.name} would move in another scene"
        return None

    def delete(self, objects: list[bpy.types.Object]) -> None:
        """Those that are of use elsewhere only leave this scene."""
        kept = {obj for obj in objects if self._is_kept(obj)}
        for obj in kept:
            for collection in self._here.intersection(obj.users_collection):
                collection.objects.unlink(obj)
        bpy.data.batch_remove(set(objects) - kept)

    def _others(self, block: bpy.types.ID) -> list[bpy.types.ID]:
        users = self._users.get(block, ())
        return [it for it in users if it not in self._here and not isinstance(it, INTERFACE)]

    def _is_kept(self, obj: bpy.types.Object) -> bool:
        return bool(obj.use_fake_user) or any(map(_is_holder, self._others(obj)))


def _likeness(obj: bpy.types.Object) -> object:
    size = len(obj.data.vertices) if obj.type == "MESH" else obj.data or obj.instance_collection
    return size, obj.matrix_world.copy().freeze()


def _is_holder(block: bpy.types.ID) -> bool:
    return isinstance(block, bpy.types.Scene | bpy.types.Collection)

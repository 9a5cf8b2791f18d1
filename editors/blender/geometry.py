"""Reads evaluated meshes and instances in bulk."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

from .mirror import Mirror

SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
MOST_NESTING = 8
Matrices = NDArray[np.float32]


class Copies(NamedTuple):
    """A mesh, and where an instancer draws it."""

    name: str
    mesh: str
    matrices: Matrices


def _array(items: Any, field: str, width: int, kind: type[np.generic]) -> NDArray[Any]:
    values = np.empty(len(items) * width, kind)
    items.foreach_get(field, values)
    return values


def is_instancer(obj: bpy.types.Object) -> bool:
    return bool(obj.is_instancer) or any(it.type == "NODES" for it in obj.modifiers)


class Meshes:
    """Sends each mesh when it is new or has changed."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._digests: dict[str, object] = {}
        self._checked: set[str] = set()
        # By object or collection: the objects that have been seen to instance it.
        self._instancers: defaultdict[str, set[str]] = defaultdict(set)

    def doubt(self, obj: bpy.types.Object | None = None) -> None:
        """Has the object's mesh, or else every mesh, read again when it is next asked for."""
        if obj is None:
            self._checked.clear()
        elif obj.type in SURFACES:
            self._checked.discard(self._key(obj))

    def instancers_of(self, key: str) -> set[str]:
        """The keys of the objects that instance an object or a collection, at any depth."""
        found: set[str] = set()
        latest = {key}
        while latest:
            latest = {it for source in latest for it in self._instancers.get(source, ())} - found
            found |= latest
        return found

    def of_object(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> str | None:
        if obj.type not in SURFACES:
            return None
        key = self._key(obj)
        if key not in self._checked or key not in self._mirror.meshes:
            evaluated = obj.evaluated_get(depsgraph)
            self._send(key, obj.data.name, evaluated.to_mesh())
            evaluated.to_mesh_clear()
            self._checked.add(key)
        return key

    def copies(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, depth: int = 0
    ) -> Iterator[Copies]:
        """What the object instances, by any means, relative to itself."""
        geometry = obj.evaluated_get(depsgraph).evaluated_geometry()
        return self._instances(geometry, f"{obj.session_uid}/", depsgraph, depth)

    def _instances(
        self, geometry: Any, key: str, depsgraph: bpy.types.Depsgraph, depth: int
    ) -> Iterator[Copies]:
        cloud = geometry.instances_pointcloud()
        if cloud is None or depth >= MOST_NESTING:
            return
        columns = _array(cloud.attributes["instance_transform"].data, "value", 16, np.float32)
        matrices = columns.reshape(-1, 4, 4).transpose(0, 2, 1)
        indices = _array(cloud.attributes[".reference_index"].data, "value", 1, np.int32)
        for index, source in enumerate(geometry.instance_references()):
            own = matrices[indices == index]
            for part in (
                self._parts(source, f"{key}{index}/", depsgraph, depth + 1) if len(own) else []
            ):
                yield part._replace(matrices=(own[:, None] @ part.matrices).reshape(-1, 4, 4))

    def _parts(
        self, source: Any, key: str, depsgraph: bpy.types.Depsgraph, depth: int
    ) -> Iterator[Copies]:
        once = np.identity(4, np.float32)[None]
        if isinstance(source, bpy.types.ID):
            self._instancers[str(source.original.session_uid)].add(key.partition("/")[0])
        if isinstance(source, bpy.types.Collection):
            for member in source.original.all_objects:
                matrix = np.array(member.evaluated_get(depsgraph).matrix_world, np.float32)
                matrix[:3, 3] -= source.instance_offset
                for part in (
                    [] if member.hide_render else self._parts(member, key, depsgraph, depth)
                ):
                    yield part._replace(matrices=matrix @ part.matrices)
        elif isinstance(source, bpy.types.Object):
            if mesh := self.of_object(source.original, depsgraph):
                yield Copies(source.name, mesh, once)
            if is_instancer(source):
                yield from self.copies(source.original, depsgraph, depth)
        elif source is not None:
            if source.mesh:
                self._send(key, source.name or source.mesh.name, source.mesh)
                yield Copies(source.name or source.mesh.name, key, once)
            yield from self._instances(source, key, depsgraph, depth)

    @staticmethod
    def _key(obj: bpy.types.Object) -> str:
        """Objects share a mesh unless something of their own changes it."""
        is_own = obj.modifiers or obj.type != "MESH"
        return str(obj.session_uid if is_own else obj.data.session_uid)

    def _send(self, key: str, name: str, mesh: bpy.types.Mesh | None) -> None:
        if mesh is None or not mesh.polygons:
            self._digests.pop(key, None)
            return self._mirror.put_mesh({"key": key, "name": name})
        positions = _array(mesh.attributes["position"].data, "vector", 3, np.float32)
        corners = _array(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)
        slots = mesh.attributes.get("material_index")
        by_face = _array(slots.data, "value", 1, np.int32) if slots else np.empty(0, np.int32)
        materials = [material.name if material else "" for material in mesh.materials]
        digest = (name, materials, [zlib.crc32(it.data) for it in (positions, corners, by_face)])
        if key in self._mirror.meshes and self._digests.get(key) == digest:
            return
        self._digests[key] = digest
        triangles = corners[_array(mesh.loop_triangles, "loops", 3, np.int32)]
        described = {
            "key": key,
            "name": name,
            "positions": positions.tobytes(),
            "indices": triangles.tobytes(),
            "materials": materials,
            "doubleSided": not all(
                it and it.use_backface_culling for it in mesh.materials or [None]
            ),
        }
        if by_face.any():
            faces = _array(mesh.loop_triangle_polygons, "value", 1, np.int32)
            described["materialIndices"] = by_face[faces].tobytes()
        self._mirror.put_mesh(described)

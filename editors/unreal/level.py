"""Describes the loaded levels to the server, pausing after each small step."""

import math
from array import array
from collections.abc import Iterator
from itertools import product
from typing import TypeVar

import unreal

from .connection import Json
from .mirror import Mirror

Kind = TypeVar("Kind", bound=unreal.ActorComponent)
# Landscape is sampled this many quads round whatever stands on it.
QUADS_AROUND = 1


def describe(world: unreal.World, mirror: Mirror) -> Iterator[None]:
    # The editor's own list of actors leaves out painted foliage.
    actors = unreal.GameplayStatics.get_all_actors_of_class(world, unreal.Actor.static_class())
    actors_in_game = [
        it for it in actors if not (it.hidden or it.get_editor_property("is_editor_only_actor"))
    ]
    places: list[unreal.Vector] = []
    for actor in actors_in_game:
        meshes = [it for it in _components(actor, unreal.StaticMeshComponent) if _is_scenery(it)]
        parent, name = _level(actor, mirror), actor.get_actor_label()
        if len(meshes) > 1 or isinstance(actor, unreal.InstancedFoliageActor):
            mirror.put({"key": actor.get_path_name(), "name": name, "parent": parent})
            parent, name = actor.get_path_name(), ""
        for component in meshes:
            described = {"key": component.get_path_name(), "parent": parent}
            described["name"] = name or component.static_mesh.get_name()
            yield from _describe_component(component, described, mirror, places)
    for actor in actors_in_game:
        if isinstance(actor, unreal.LandscapeProxy):
            yield from _describe_landscape(actor, mirror, places)


def _components(actor: unreal.Actor, kind: type[Kind]) -> list[Kind]:
    return [it for it in actor.get_components_by_class(kind.static_class()) if isinstance(it, kind)]


def _is_scenery(component: unreal.StaticMeshComponent) -> bool:
    is_drawn = component.is_visible() and not (component.hidden_in_game or component.is_editor_only)
    # Landscape grass is placed anew on every load.
    is_grass = isinstance(component, unreal.GrassInstancedStaticMeshComponent)
    return is_drawn and not is_grass and component.static_mesh is not None


def _level(actor: unreal.Actor, mirror: Mirror) -> str:
    level = actor.get_level()
    name = level.get_outer().get_name()
    mirror.put({"key": level.get_path_name(), "name": name, "flags": ["subLevel"]})
    return level.get_path_name()


def _planes(transform: unreal.Transform) -> list[unreal.Plane]:
    matrix = transform.to_matrix()
    return [matrix.x_plane, matrix.y_plane, matrix.z_plane, matrix.w_plane]


def _placing(transform: unreal.Transform) -> Json:
    return {"matrix": [number for it in _planes(transform) for number in (it.x, it.y, it.z, it.w)]}


def _describe_component(
    component: unreal.StaticMeshComponent,
    described: Json,
    mirror: Mirror,
    places: list[unreal.Vector],
) -> Iterator[None]:
    if isinstance(component, unreal.SplineMeshComponent):
        middle, half, _ = unreal.SystemLibrary.get_component_bounds(component)
        low, high = (
            [middle.x + way * half.x, middle.y + way * half.y, middle.z + way * half.z]
            for way in (-1, 1)
        )
        unread = {"unread": "a spline bends it", "bounds": {"min": low, "max": high}}
        mirror.put_mesh({"key": described["key"]} | unread)
        return mirror.put(described | {"mesh": described["key"]})
    transform, mesh = component.get_world_transform(), component.static_mesh
    if mesh.get_path_name() not in mirror.meshes:
        yield from _describe_mesh(mesh, mirror)
    if isinstance(component, unreal.InstancedStaticMeshComponent):
        rows = array("f")
        for index in range(component.get_instance_count()):
            instance = component.get_instance_transform(index) or unreal.Transform()
            planes = _planes(instance)
            rows.extend(getattr(plane, axis) for axis in "xyz" for plane in planes)
            places.append(transform.transform_location(instance.translation))
            yield
        described["instances"] = {"rows": rows.tobytes(), "stride": 12}
    else:
        places.append(transform.translation)
    mirror.put(described | {"mesh": mesh.get_path_name(), "transform": _placing(transform)})
    yield


def _describe_mesh(mesh: unreal.StaticMesh, mirror: Mirror) -> Iterator[None]:
    positions, indices, sections, materials = array("f"), array("I"), array("I"), list[str]()
    for section in range(mesh.get_num_sections(0)):
        vertices, corners, *_ = unreal.ProceduralMeshLibrary.get_section_from_static_mesh(
            mesh, 0, section
        )
        first, material = len(positions) // 3, mesh.get_material(section)
        for vertex in vertices:
            positions.extend((vertex.x, vertex.y, vertex.z))
            yield
        indices.extend(first + corner for corner in corners)
        sections.extend([section] * (len(corners) // 3))
        materials.append(material.get_name() if material else "")
    described: Json = {"key": mesh.get_path_name(), "name": mesh.get_name(), "materials": materials}
    described |= {"positions": positions.tobytes(), "indices": indices.tobytes()}
    mirror.put_mesh(described | {"materialIndices": sections.tobytes(), "clockwise": True})


def _describe_landscape(
    landscape: unreal.LandscapeProxy, mirror: Mirror, places: list[unreal.Vector]
) -> Iterator[None]:
    """Python cannot read its heights, so they are traced, in its own space where a quad is one unit."""
    transform = landscape.get_actor_transform()
    tiles = _components(landscape, unreal.LandscapeHeightfieldCollisionComponent)
    boxes = [(tile, *unreal.SystemLibrary.get_component_bounds(tile)[:2]) for tile in tiles]
    positions, indices = array("f"), array("I")
    vertices: dict[tuple[int, int], int | None] = {}

    def trace(x: int, y: int) -> int | None:
        at = transform.transform_location(unreal.Vector(x, y, 0))
        for tile, middle, half in boxes:
            if abs(at.x - middle.x) <= half.x + 1 and abs(at.y - middle.y) <= half.y + 1:
                top, bottom = (
                    unreal.Vector(at.x, at.y, middle.z + up * (half.z + 1)) for up in (1, -1)
                )
                if hit := tile.line_trace_component(top, bottom, True, False):
                    positions.extend((x, y, transform.inverse_transform_location(hit[0]).z))
                    return len(positions) // 3 - 1
        return None

    quads: set[tuple[int, int]] = set()
    around = range(-QUADS_AROUND, QUADS_AROUND + 1)
    for place in places if tiles else []:
        local = transform.inverse_transform_location(place)
        near = {
            (math.floor(local.x) + x, math.floor(local.y) + y) for x, y in product(around, around)
        }
        for x, y in sorted(near - quads):
            corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]
            vertices.update({it: trace(*it) for it in corners if it not in vertices})
            found = [vertex for it in corners if (vertex := vertices[it]) is not None]
            indices.extend(found[at] for at in (0, 1, 2, 0, 2, 3) if len(found) == len(corners))
        quads |= near
        yield
    key = landscape.get_path_name()
    mirror.put_mesh({"key": key, "positions": positions.tobytes(), "indices": indices.tobytes()})
    described = {
        "key": key,
        "name": landscape.get_actor_label(),
        "parent": _level(landscape, mirror),
    }
    mirror.put(described | {"mesh": key, "transform": _placing(transform)})

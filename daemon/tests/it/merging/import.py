"""Usage: blender-python import.py FILE...

Prints one JSON line per file: each mesh object that Blender makes of it, with its box's corners in the world.
"""

import json
import sys
import tempfile
from pathlib import Path

import bpy
from mathutils import Vector


def without_textures(path, folder):
    """Blender refuses a file that requires an image codec that it lacks, whatever the geometry."""
    data = path.read_bytes()
    if not data.startswith(b"glTF") or b'"KHR_texture_basisu"' not in data:
        return path
    copy = Path(folder) / path.name
    copy.write_bytes(data.replace(b'"KHR_texture_basisu"', b'"KHR_materials_ior" '))
    return copy


for name in sys.argv[1:]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.import_scene.gltf(filepath=str(without_textures(Path(name), folder)))
    bpy.context.view_layer.update()
    meshes = [
        (
            f"{len(o.data.vertices)} vertices, {len(o.data.polygons)} faces",
            [x for corner in o.bound_box for x in o.matrix_world @ Vector(corner)],
        )
        for o in bpy.context.scene.objects
        if o.type == "MESH"
    ]
    print("\n" + json.dumps(meshes), flush=True)

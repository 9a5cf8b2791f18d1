"""Times the Blender extension on a large scene: blender-python bench/blender.py ZIP [OBJECTS]

Blender runs no timers without a window, so this calls the extension's own at its usual pace.
"""

import importlib
import random
import sys
import time
from collections.abc import Callable

import bpy

MOVES = 200
SIDE = 400.0

bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
live = importlib.import_module("bl_ext.user_default.levelwright.live")
ticks: list[float] = []
updates: list[float] = []


def milliseconds_until(is_done: Callable[[], bool]) -> float:
    began = time.perf_counter()
    bpy.context.view_layer.update()
    updates.append(1e3 * (time.perf_counter() - began))
    while not is_done():
        time.sleep(live.SECONDS_BETWEEN_TICKS)
        before = time.perf_counter()
        if live.tick() is None:
            sys.exit(live.problem)
        ticks.append(1e3 * (time.perf_counter() - before))
    return 1e3 * (time.perf_counter() - began)


def report(name: str, times: list[float]) -> None:
    times.sort()
    median, p99 = times[len(times) // 2], times[len(times) * 99 // 100]
    own = sorted(updates)[len(updates) // 2]
    print(f"{name:<28}{median:8.1f}{p99:8.1f}{own:8.1f}{max(ticks):8.1f}")
    ticks.clear()
    updates.clear()


def plant(count: int) -> list[bpy.types.Object]:
    bpy.ops.mesh.primitive_cone_add(vertices=8, radius1=0.3)
    pines = [bpy.context.object]
    pines[0].name = "Pine"
    pines += [pines[0].copy() for _ in range(count - 1)]
    for pine in pines:
        pine.location = (random.uniform(0, SIDE), random.uniform(0, SIDE), 1)
    for pine in pines[1:]:
        bpy.context.scene.collection.objects.link(pine)
    return pines


def findings() -> int:
    return len(live.current.mirror.findings())


def main(count: int) -> None:
    random.seed(1)
    middle = (SIDE / 2, SIDE / 2, 0)
    bpy.ops.mesh.primitive_grid_add(
        x_subdivisions=316, y_subdivisions=316, size=SIDE + 2, location=middle
    )
    ground, pines = bpy.context.object, plant(count)
    bpy.context.view_layer.update()
    print(f"{count} objects on 200,000 triangles")
    print("milliseconds: median, p99, Blender's own update, the longest tick")
    bpy.ops.levelwright.start()
    report("start", [milliseconds_until(lambda: bool(live.current.is_current))])

    def lift(pine: bpy.types.Object) -> float:
        before = findings()
        pine.location.z += 1
        return milliseconds_until(lambda: findings() > before)

    def dig(vertex: bpy.types.MeshVertex) -> float:
        revision = live.current.mirror.revision
        vertex.co.z -= 1
        ground.data.update()
        return milliseconds_until(lambda: bool(live.current.mirror.revision > revision))

    report("a move shows its finding", [lift(pine) for pine in random.sample(pines, MOVES)])
    report("an edit of the ground", [dig(ground.data.vertices[999 * at]) for at in range(20)])
    bpy.ops.levelwright.fix()
    report("fix all", [milliseconds_until(lambda: not live.current.is_fixing)])
    live.stop()


main(int(sys.argv[2]) if len(sys.argv) > 2 else 10_000)

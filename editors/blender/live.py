"""Follows the scene from a timer, in slices too short to be felt."""

import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from . import edits, settings
from .connection import Json, ServerError, find_program
from .mirror import Mirror
from .scene import Scene, key_of

SECONDS_BETWEEN_TICKS = 0.004
SECONDS_PER_TICK = 0.006
ACCEPTABLE = ["foliage/floating", "foliage/buried"]


class Live:
    """One server, for as long as the scene and its settings stay the same."""

    def __init__(self) -> None:
        self.subject = _subject()
        chosen = settings.for_mirror(bpy.context.scene)
        self.mirror = Mirror(find_program(settings.program()), settings.file(), chosen)
        self.mirror.on_change = _redraw
        self.scene = Scene(self.mirror)
        self.is_loading = True
        # Why the latest fix left each finding, by its object's key, its instance and its rule.
        self.reasons: dict[tuple[str | None, int | None, str], str] = {}
        self.outcome = ""
        self.page = 0
        self._scan: Iterator[None] | None = None
        # Whether a scan is wanted, and if so whether a thorough one.
        self._wanted: bool | None = True
        # By key, each changed object and whether its geometry is.
        self._changed: dict[str, tuple[bpy.types.Object, bool]] = {}
        self._changes = 0
        self._fix: tuple[Json, Callable[[Json], bool] | None] | None = None
        self.is_fixing = False

    @property
    def _is_scanned(self) -> bool:
        return self._scan is None and self._wanted is None

    @property
    def is_current(self) -> bool:
        return self._is_scanned and not self._changed and self.mirror.is_current

    def note(self, depsgraph: bpy.types.Depsgraph) -> None:
        is_moved = is_other = False
        for update in depsgraph.updates:
            block = update.id.original
            if isinstance(block, bpy.types.Object):
                key, is_moved = key_of(block), is_moved or update.is_updated_transform
                was_reshaped = key in self._changed and self._changed[key][1]
                self._changed[key] = (block, was_reshaped or update.is_updated_geometry)
            elif isinstance(block, bpy.types.Collection):
                self.rescan(is_thorough=False)
            # Blender does not count a change of its source as a change of an instancer.
            if instancers := self.scene.meshes.instancers_of(key_of(block)):
                self.scene.stale |= instancers
                self.rescan(is_thorough=False)
            is_other = is_other or isinstance(block, bpy.types.Scene | bpy.types.Material)
        self._changes += 1
        # Renaming, and much else, shows only as a change of the scene.
        if is_other and not is_moved:
            self.rescan(is_thorough=False)

    def rescan(self, is_thorough: bool) -> None:
        self._wanted = is_thorough or bool(self._wanted)

    def forget_objects(self) -> None:
        """Undo frees the objects that we refer to."""
        self._scan, self._changed = None, {}
        self._changes += 1
        self.rescan(is_thorough=True)

    def fix(self, params: Json, chooses: Callable[[Json], bool] | None) -> None:
        """Repairs all findings, or those that `chooses` passes, once the server has caught up."""
        self._fix, self.is_fixing = (params, chooses), True
        self.rescan(is_thorough=True)

    def tick(self) -> None:
        deadline = time.perf_counter() + SECONDS_PER_TICK
        if not self.is_current:
            bpy.context.evaluated_depsgraph_get()
        try:
            self._describe_changes(deadline)
            # The first scan goes as a whole, so that no plant arrives before its ground.
            self.mirror.poll(may_send=not self.is_loading or self._is_scanned)
            self._go_on_scanning(deadline)
        except ReferenceError:
            self.forget_objects()
        if self.is_current and self.is_loading:
            self.is_loading = False
            _redraw()
        if self.is_current and self._fix:
            self._ask_for_fix(*self._fix)

    def _describe_changes(self, deadline: float) -> None:
        for obj, is_reshaped in self._changed.values():
            if is_reshaped:
                self.scene.meshes.doubt(obj)
        while self._changed and time.perf_counter() < deadline:
            obj, is_reshaped = self._changed.popitem()[1]
            if self.scene.has(obj):
                self.scene.describe(obj, with_instances=is_reshaped or obj.is_instancer)

    def _go_on_scanning(self, deadline: float) -> None:
        if self._scan is None and self._wanted is not None:
            self._scan, self._wanted = self.scene.scan(self._wanted), None
        for _ in self._scan or ():
            if time.perf_counter() > deadline:
                return
        self._scan = None

    def _ask_for_fix(self, params: Json, chooses: Callable[[Json], bool] | None) -> None:
        self._fix, changes = None, self._changes
        ids = [finding["id"] for finding in self.mirror.findings() if chooses and chooses(finding)]
        if chooses and not ids:
            return self._conclude("Nothing there needs a repair.")

        def answered(report: Json) -> None:
            bpy.context.evaluated_depsgraph_get()
            if changes != self._changes or bpy.context.mode != "OBJECT":
                return self._conclude("The scene changed meanwhile, so nothing was repaired.")
            self._carry_out(report, is_accepting)

        is_accepting = params["strategy"] == "accept"
        selection = {"ids": ids, "rules": ACCEPTABLE if is_accepting else []}
        asked = params | {"dryRun": True, "selection": selection}
        self.mirror.request("foliage/fix", asked, answered, self._conclude)

    def _carry_out(self, report: Json, is_accepting: bool) -> None:
        left = [finding for finding in report["findings"] if "unfixed" in finding]
        self.reasons |= {self.place_of(finding): _why_left(finding) for finding in left}
        if report["edits"]:
            edits.apply(self.scene, report["edits"])
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
                bpy.ops.ed.undo_push(message="Repair Foliage")
            self.rescan(is_thorough=False)
        why = f" Left {len(left):,}: {_why_left(left[0])}." if left else ""
        if left or report["fixed"]:
            done = "Accepted" if is_accepting else "Repaired"
            self._conclude(f"{done} {len(report['fixed']):,}.{why}")
        elif is_accepting:
            self._conclude("Only a plant that floats or is buried can be accepted.")
        else:
            self._conclude("Nothing there has an automatic repair.")

    def _conclude(self, outcome: str) -> None:
        self.outcome, self.is_fixing = outcome, False
        _redraw()

    def place_of(self, finding: Json) -> tuple[str | None, int | None, str]:
        return self.mirror.key_of(finding["id"]), finding["instance"], finding["rule"]


def _why_left(finding: Json) -> str:
    """The server words it for the command."""
    why = re.sub(r"it takes --unsafe --rule .*", "only deleting it would help", finding["unfixed"])
    return why.replace("--unsafe", "Doubtful Repairs")


current: Live | None = None
# Why it is not running, if it should be.
problem = ""


def start() -> None:
    global current, problem
    stop()
    try:
        current = Live()
        bpy.app.timers.register(tick, persistent=True)
    except ServerError as error:
        problem = str(error)


def stop(why: str = "") -> None:
    global current, problem
    if current:
        current.mirror.connection.close()
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    current, problem = None, why
    _redraw()


def tick() -> float | None:
    global current
    try:
        if current and current.subject != _subject():
            current.mirror.connection.close()
            current = Live()
        if current and not _is_playing():
            current.tick()
    except ServerError as error:
        stop(str(error))
    except Exception as error:
        stop(f"The add-on failed: {error!r}")
        raise
    return SECONDS_BETWEEN_TICKS if current else None


def _subject() -> object:
    scene = bpy.context.scene
    chosen = settings.for_mirror(scene), settings.of(scene).sub_levels
    return key_of(scene), bpy.context.view_layer.name, settings.file(), chosen


def _is_playing() -> bool:
    return any(window.screen.is_animation_playing for window in bpy.context.window_manager.windows)


def _redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else []:
                if region.type == "UI":
                    region.tag_redraw()


@bpy.app.handlers.persistent
def _updated(_: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if current and depsgraph.mode == "VIEWPORT":
        current.note(depsgraph)


@bpy.app.handlers.persistent
def _replaced(*_: Any) -> None:
    if current:
        current.forget_objects()


def _handlers() -> list[tuple[list[Any], Any]]:
    handlers = bpy.app.handlers
    replacing = [
        handlers.undo_post,
        handlers.redo_post,
        handlers.load_post,
        handlers.frame_change_post,
    ]
    return [(handlers.depsgraph_update_post, _updated), *((it, _replaced) for it in replacing)]


def listen() -> None:
    for event, handler in _handlers():
        event.append(handler)


def stop_listening() -> None:
    stop()
    for event, handler in _handlers():
        event.remove(handler)

"""What the panel's buttons do."""

from collections.abc import Callable

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from . import live, settings
from .connection import Json
from .mirror import Mirror
from .scene import key_of

METRES_IN_VIEW = 8.0


def owner_of(mirror: Mirror, target: str) -> str:
    """The key of the Blender object behind an id, which for an instance is its instancer."""
    return (mirror.key_of(target) or "").partition("/")[0]


def place_of(mirror: Mirror, target: str) -> tuple[str | None, str]:
    """The key behind an id, and the number of its instance."""
    return mirror.key_of(target), target.partition(":")[2]


def _leave_other_modes(context: bpy.types.Context) -> None:
    """Their undo steps do not hold other objects."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


class Start(bpy.types.Operator):
    """Check the foliage of this scene, and go on checking as it changes"""

    bl_idname = "levelwright.start"
    bl_label = "Check Foliage"

    def execute(self, context: bpy.types.Context) -> set[str]:
        live.start()
        return {"FINISHED"}


class Stop(bpy.types.Operator):
    """Stop checking"""

    bl_idname = "levelwright.stop"
    bl_label = "Stop"

    def execute(self, context: bpy.types.Context) -> set[str]:
        live.stop()
        return {"FINISHED"}


class Select(bpy.types.Operator):
    """Select it and look at it. Shift adds to the selection"""

    bl_idname = "levelwright.select"
    bl_label = "Select Finding"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = {
        "target": StringProperty(description="The finding's id; all findings if it is empty"),
        "extend": BoolProperty(options={"SKIP_SAVE"}),
    }

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return live.current is not None

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.extend = event.shift
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        if live.current is None:
            return {"CANCELLED"}
        mirror = live.current.mirror
        findings = [it for it in mirror.findings() if self.target in ("", it["id"])]
        owners = {owner_of(mirror, finding["id"]) for finding in findings}
        _leave_other_modes(context)
        for obj in [] if self.extend else context.selected_objects:
            obj.select_set(False)
        for obj in context.view_layer.objects:
            if key_of(obj) in owners:
                obj.select_set(True)
                context.view_layer.objects.active = obj
        if self.target and findings and isinstance(context.space_data, bpy.types.SpaceView3D):
            view = context.space_data.region_3d
            if view.view_perspective == "CAMERA":
                view.view_perspective = "PERSP"
            view.view_location = findings[0]["position"]
            active = context.view_layer.objects.active
            size = active.dimensions.length if active and findings[0]["instance"] is None else 0
            unit = context.scene.unit_settings.scale_length
            view.view_distance = max(2 * size, METRES_IN_VIEW / unit)
        return {"FINISHED"}


class Fix(bpy.types.Operator):
    """Move plants onto the ground"""

    bl_idname = "levelwright.fix"
    bl_label = "Fix Foliage"
    __annotations__ = {
        "strategy": EnumProperty(
            items=[("snap", "Snap", ""), ("accept", "Accept", "")], options={"SKIP_SAVE"}
        ),
        "target": StringProperty(
            description="Only the finding with this id", options={"SKIP_SAVE"}
        ),
        "selected": BoolProperty(description="Only selected objects", options={"SKIP_SAVE"}),
    }

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return live.current is not None and not live.current.is_fixing

    @classmethod
    def description(
        cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties
    ) -> str:
        if properties.strategy == "accept":
            return "Leave it where it is, and remember that this is on purpose"
        return "Move it onto the ground"

    def execute(self, context: bpy.types.Context) -> set[str]:
        # A setting may have changed just now, and the ids with it.
        shown = live.current
        live.tick()
        if live.current is None or (self.target and live.current is not shown):
            return {"CANCELLED"}
        mirror, target = live.current.mirror, self.target
        _leave_other_modes(context)
        chooses: Callable[[Json], bool] | None = None
        if target:
            # The scan before the fix may give its object a new id.
            place = place_of(mirror, target)
            chooses = lambda finding: place_of(mirror, finding["id"]) == place  # noqa: E731
        elif self.selected:
            keys = {key_of(obj) for obj in context.selected_objects}
            chooses = lambda finding: owner_of(mirror, finding["id"]) in keys  # noqa: E731
        params: Json = {"strategy": self.strategy, "unsafe": settings.of(context.scene).unsafe}
        live.current.fix(params, chooses)
        return {"FINISHED"}


class Turn(bpy.types.Operator):
    """Show other findings"""

    bl_idname = "levelwright.turn"
    bl_label = "Turn Page"
    bl_options = {"INTERNAL"}
    __annotations__ = {"page": IntProperty()}

    def execute(self, context: bpy.types.Context) -> set[str]:
        if live.current:
            live.current.page = self.page
        return {"FINISHED"}


CLASSES = [Start, Stop, Select, Fix, Turn]

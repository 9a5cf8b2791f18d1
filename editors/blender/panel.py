"""The Levelwright tab of the 3D view's sidebar."""

import textwrap

import bpy

from . import live, settings
from .connection import Json

ROWS = 12
PIXELS_PER_LETTER = 7
HOW_TO_NAME = "Name it under Options, in Foliage."
ICONS = {
    "foliage/floating": "SORT_DESC",
    "foliage/buried": "SORT_ASC",
    "foliage/duplicate": "DUPLICATE",
    "foliage/wrong-level": "OUTLINER_COLLECTION",
}


def _paragraph(layout: bpy.types.UILayout, text: str, icon: str) -> None:
    context = bpy.context
    letters = context.region.width / (PIXELS_PER_LETTER * context.preferences.system.ui_scale) - 6
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(int(letters), 16))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def heading_of(current: live.Live) -> tuple[str, str]:
    """With its icon."""
    mirror, count = current.mirror, len(current.mirror.findings())
    if current.is_loading:
        return "Reading the scene...", "TIME"
    if mirror.slip:
        return "A pattern matches nothing", "CANCEL"
    if count:
        return f"{count:,} finding{'s' * (count > 1)}", "ERROR"
    if mirror.summary and not mirror.summary["foliage"]:
        return "Nothing was checked", "QUESTION"
    return "No findings", "CHECKMARK"


class Findings(bpy.types.Panel):
    bl_idname = "LEVELWRIGHT_PT_findings"
    bl_label = "Foliage"
    bl_category = "Levelwright"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: bpy.types.Context) -> None:
        layout, current = self.layout, live.current
        if current is None:
            if live.problem:
                _paragraph(layout.box(), live.problem, "ERROR")
                layout.prop(settings.preferences(), "program")
            layout.operator("levelwright.start", icon="PLAY")
            return
        findings = current.mirror.findings()
        heading = layout.row()
        title, icon = heading_of(current)
        heading.label(text=title, icon=icon)
        heading.operator("levelwright.stop", text="", icon="X", emboss=False)
        if remarks := current.mirror.remarks(HOW_TO_NAME):
            _paragraph(layout, " ".join(remarks), "BLANK1")
        if findings:
            self._draw_actions()
            self._draw_page(current, findings)
        if current.outcome:
            _paragraph(layout, current.outcome, "INFO")

    def _draw_actions(self) -> None:
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.operator("levelwright.select", text="Select All").target = ""
        row.operator("levelwright.fix", text="Fix All")
        row = column.row(align=True)
        row.operator("levelwright.fix", text="Fix Selected").selected = True
        accept = row.operator("levelwright.fix", text="Accept Selected")
        accept.selected, accept.strategy = True, "accept"

    def _draw_page(self, current: live.Live, findings: list[Json]) -> None:
        last = (len(findings) - 1) // ROWS
        page = min(current.page, last)
        column = self.layout.box().column(align=True)
        for finding in findings[page * ROWS :][:ROWS]:
            # In a plain row, a long message would squeeze the buttons out.
            row, target = column.split(factor=0.8, align=True), finding["id"]
            words = row.row()
            words.alignment, words.active = "LEFT", finding["severity"] != "hint"
            words.operator(
                "levelwright.select",
                text=finding["message"],
                translate=False,
                icon=ICONS.get(finding["rule"], "QUESTION"),
                emboss=False,
            ).target = target
            buttons = row.row(align=True)
            buttons.alignment = "RIGHT"
            buttons.operator("levelwright.fix", text="", icon="SNAP_ON").target = target
            last_button = buttons.row(align=True)
            last_button.enabled = finding["rule"] in live.ACCEPTABLE
            accept = last_button.operator("levelwright.fix", text="", icon="CHECKMARK")
            accept.target, accept.strategy = target, "accept"
            if reason := current.reasons.get(current.place_of(finding)):
                _paragraph(column, f"Left: {reason}", "BLANK1")
        if last:
            row = self.layout.row()
            row.operator("levelwright.turn", text="", icon="TRIA_LEFT").page = max(page - 1, 0)
            row.label(text=f"Page {page + 1:,} of {last + 1:,}")
            row.operator("levelwright.turn", text="", icon="TRIA_RIGHT").page = min(page + 1, last)


class Options(bpy.types.Panel):
    bl_idname = "LEVELWRIGHT_PT_options"
    bl_parent_id = Findings.bl_idname
    bl_label = "Options"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        for name in ["foliage", "ground", "sub_levels", "unsafe"]:
            self.layout.prop(settings.of(context.scene), name)


CLASSES = [Findings, Options]

"""Levelwright for Unreal's editor: lists badly seated plants, and changes nothing.

Not yet run in Unreal.
"""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import unreal

from .connection import Json, ServerError, find_program
from .level import describe
from .mirror import Mirror

MENU = "LevelEditor.MainMenu.Tools"
SECTION = "Levelwright"
SECONDS_PER_TICK = 0.01
MOST_IN_MENU = 30
MOST_IN_LOG = 1000
CAMERA_DISTANCE = 800.0
CAMERA_PITCH = -20.0

findings: list[Json] = []
_program = ""
_shown = -1
_is_checking = False


def install(program: str = "") -> None:
    """Adds the commands to the Tools menu. Call it from init_unreal.py."""
    global _program
    _program = program
    _fill_menu()


def check() -> None:
    """Checks the loaded levels, a little in each frame of the editor."""
    global _is_checking
    if _is_checking:
        return
    steps, _is_checking = _check(), True

    def tick(_: float) -> None:
        global _is_checking
        deadline, _is_checking = time.perf_counter() + SECONDS_PER_TICK, False
        try:
            for is_waiting in steps:
                if is_waiting or time.perf_counter() > deadline:
                    _is_checking = True
                    return
        except ServerError as error:
            unreal.log_error(f"Levelwright: {error}")
            unreal.EditorDialog.show_message(
                unreal.Text(SECTION), unreal.Text(str(error)), unreal.AppMsgType.OK
            )
        finally:
            if not _is_checking:
                unreal.unregister_slate_post_tick_callback(handle)

    handle = unreal.register_slate_post_tick_callback(tick)


def show(index: int) -> None:
    """Moves the camera to a finding."""
    global _shown
    if not findings:
        return unreal.log("Levelwright: there are no findings to show.")
    _shown = index % len(findings)
    x, y, z = findings[_shown]["position"]
    back, up = math.cos(math.radians(CAMERA_PITCH)), -math.sin(math.radians(CAMERA_PITCH))
    _editor().set_level_viewport_camera_info(
        unreal.Vector(x - back * CAMERA_DISTANCE, y, z + up * CAMERA_DISTANCE),
        unreal.Rotator(roll=0.0, pitch=CAMERA_PITCH, yaw=0.0),
    )
    unreal.log(f"Levelwright: {_shown + 1} of {len(findings)}: {findings[_shown]['message']}")


def show_next() -> None:
    show(_shown + 1)


def _editor() -> unreal.UnrealEditorSubsystem:
    editor = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem)
    if editor is None:
        raise ServerError("This works only in the editor.")
    return editor


def _check() -> Iterator[bool]:
    """Pauses often, and says whether it is waiting for the server."""
    global findings, _shown
    world = _editor().get_editor_world()
    project = Path(unreal.Paths.convert_relative_path_to_full(unreal.Paths.project_dir()))
    settings = {"name": world.get_name(), "up": "z", "units": "cm"}
    mirror = Mirror(find_program(_program), project / "Content", settings)
    try:
        unreal.log("Levelwright: checking...")
        yield from (False for _ in describe(world, mirror))
        while not mirror.is_current:
            mirror.poll()
            yield True
    finally:
        mirror.connection.close()
    if mirror.slip:
        raise ServerError(mirror.slip)
    findings, _shown = mirror.findings(), -1
    for number, finding in enumerate(findings[:MOST_IN_LOG], 1):
        unreal.log_warning(f"Levelwright: {number}. {finding['message']} ({finding['path']})")
    for remark in mirror.remarks('Name it in levelwright.toml, as in foliage = ["SM_Pine*"].'):
        unreal.log(f"Levelwright: {remark}")
    unreal.log(f"Levelwright: {len(findings)} findings. The worst are in the Tools menu.")
    _fill_menu()


def _fill_menu() -> None:
    menus, section = unreal.ToolMenus.get(), unreal.Name(SECTION)
    menus.remove_section(unreal.Name(MENU), section)
    menu = menus.extend_menu(unreal.Name(MENU))
    menu.add_section(section, unreal.Text(SECTION))
    commands = [("Check Foliage", "check()")]
    commands += [(f"Next of {len(findings)} Findings", "show_next()")] if findings else []
    commands += [(it["message"], f"show({at})") for at, it in enumerate(findings[:MOST_IN_MENU])]
    for label, call in commands:
        entry = unreal.ToolMenuEntry(unreal.Name(call), type=unreal.MultiBlockType.MENU_ENTRY)
        entry.set_label(unreal.Text(label))
        command = f"import {__name__}; {__name__}.{call}"
        entry.set_string_command(unreal.ToolMenuStringCommandType.PYTHON, unreal.Name(""), command)
        menu.add_menu_entry(section, entry)
    menus.refresh_all_widgets()

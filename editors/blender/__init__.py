"""Levelwright for Blender: live findings on foliage, and their repairs."""

import bpy

from . import live, operators, panel, settings

CLASSES = [*settings.CLASSES, *operators.CLASSES, *panel.CLASSES]
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(CLASSES)


def register() -> None:
    _register_classes()
    settings.attach()
    live.listen()


def unregister() -> None:
    live.stop_listening()
    settings.detach()
    _unregister_classes()

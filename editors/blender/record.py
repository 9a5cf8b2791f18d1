"""The custom property that holds what was accepted.

It is the record of glTF levels, with Y up, so it survives an export and an import.
"""

from typing import Any

import bpy

from .connection import Json

PROPERTY = "levelwright"
VERSION = 1
SEAT: dict[str, Any] = {"anchor": str, "up": list, "offset": (int, float), "base": str}


def _stored(obj: bpy.types.Object) -> Json | None:
    """`None` if the property is not one that this version may change."""
    value: Any = obj.get(PROPERTY)
    if value is None:
        return {"version": VERSION}
    record: Json = value.to_dict() if hasattr(value, "to_dict") else {}
    fields = SEAT | {"id": str}
    is_sound = all(isinstance(record[it], kind) for it, kind in fields.items() if it in record)
    is_sound = is_sound and record.get("anchor", "foot") in ("foot", "pivot")
    up = record.get("up", [0, 1, 0])
    is_sound = is_sound and len(up) == 3 and any(up)
    return record if is_sound and record.get("version") == VERSION else None


def describe(obj: bpy.types.Object) -> Json:
    if PROPERTY not in obj:
        return {}
    record = _stored(obj)
    if record is None:
        return {
            "properties": {"locked": "its levelwright property is damaged, or of a newer version"}
        }
    seat = {field: record[field] for field in SEAT if field in record}
    if "up" in seat:
        x, y, z = seat["up"]
        seat["up"] = [x, -z, y]
    return {"seat": seat, "baseName": record.get("id")}


def set_seat(obj: bpy.types.Object, seat: Json) -> None:
    if "up" in seat:
        x, y, z = seat["up"]
        seat = seat | {"up": [x, z, 0.0 - y]}
    _change(obj, dict.fromkeys(SEAT) | seat)


def set_base_name(obj: bpy.types.Object, name: str | None) -> None:
    _change(obj, {"id": name})


def _change(obj: bpy.types.Object, fields: Json) -> None:
    record = (_stored(obj) or {}) | fields
    obj[PROPERTY] = {field: value for field, value in record.items() if value is not None}
    obj.update_tag()

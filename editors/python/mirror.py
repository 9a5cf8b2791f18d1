"""An editor's scene as the server has it, with its findings."""

from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

from .connection import Connection, Json, OnAnswer, OnError

SEVERITIES = ["error", "warning", "hint"]


class Mirror:
    """Describe the scene with `put` and `put_mesh`, and call `poll` often."""

    def __init__(self, program: str, path: Path | None, settings: Json) -> None:
        self.connection = Connection(program, path, self._notified)
        self.objects: dict[str, Json] = {}
        self.meshes: set[str] = set()
        self.revision = 0
        self.on_change: Callable[[], None] = lambda: None
        self._world: int | None = None
        self._is_busy = True
        self._unsent: dict[str, dict[str, Json | None]] = {"objects": {}, "meshes": {}}
        self._ids: dict[str, str] = {}
        self._keys: dict[str, str] = {}
        self._findings: dict[tuple[str, str], Json] = {}
        self._sorted: list[Json] | None = []
        located = {"path": str(path)} if path else {}
        self.connection.request("world/mirror", settings | located, self._created)

    def put(self, described: Json) -> None:
        if self.objects.get(described["key"]) != described:
            self.objects[described["key"]] = self._unsent["objects"][described["key"]] = described

    def put_mesh(self, described: Json) -> None:
        self.meshes.add(described["key"])
        self._unsent["meshes"][described["key"]] = described

    def remove(self, key: str) -> None:
        if self.objects.pop(key, None):
            self._unsent["objects"][key] = None

    def keep_only(self, keys: Container[str]) -> None:
        """Removes all other objects, and the meshes that this leaves unused."""
        for key in [key for key in self.objects if key not in keys]:
            self.remove(key)
        for key in self.meshes - {described.get("mesh") for described in self.objects.values()}:
            self.meshes.remove(key)
            self._unsent["meshes"][key] = None

    @property
    def is_current(self) -> bool:
        """Whether the findings are those of all that has been described."""
        return not (self._is_busy or any(self._unsent.values()))

    def poll(self, may_send: bool = True) -> None:
        """Every parent and mesh that has been named must have been put, unless not `may_send`."""
        self.connection.poll()
        # One sync at a time: what changes meanwhile is folded into the next.
        if may_send and not self._is_busy and not self.is_current:
            params: Json = {}
            for kind, gone in [("objects", "removed"), ("meshes", "removedMeshes")]:
                unsent, self._unsent[kind] = self._unsent[kind], {}
                params[kind] = [described for described in unsent.values() if described]
                params[gone] = [key for key, described in unsent.items() if not described]
            self._is_busy = True
            self.request(
                "world/sync", params, lambda report: self._synced(report, params["removed"])
            )

    def request(
        self, method: str, params: Json, on_answer: OnAnswer, on_error: OnError | None = None
    ) -> None:
        self.connection.request(method, {"world": self._world} | params, on_answer, on_error)

    def findings(self) -> list[Json]:
        """The worst first."""
        if self._sorted is None:
            self._sorted = sorted(
                self._findings.values(),
                key=lambda it: (SEVERITIES.index(it["severity"]), -abs(it["distance"] or 0)),
            )
        return self._sorted

    def key_of(self, target: str) -> str | None:
        """The key of the object that an id names, or whose instance it does."""
        return self._keys.get(target.partition(":")[0])

    def _created(self, listing: Json) -> None:
        self._world, self._is_busy = listing["world"], False
        self.request("world/subscribe", {}, lambda _: None)

    def _synced(self, report: Json, removed: list[str]) -> None:
        for key in [*removed, *report["ids"]]:
            self._keys.pop(self._ids.pop(key, ""), None)
        self._ids |= report["ids"]
        self._keys |= {target: key for key, target in report["ids"].items()}
        self.revision, self._is_busy = report["revision"], False
        self.on_change()

    def _notified(self, method: str, params: dict[str, Any]) -> None:
        if method == "foliage/didChange":
            for finding in params["removed"]:
                self._findings.pop((finding["id"], finding["rule"]), None)
            for finding in params["added"] + params["changed"]:
                self._findings[finding["id"], finding["rule"]] = finding
            if params["removed"] or params["added"] or params["changed"]:
                self._sorted = None

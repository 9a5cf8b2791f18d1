"""An editor's scene as the server has it, with its findings."""

import re
import time
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

from .connection import Connection, Json, OnAnswer, OnError

SEVERITIES = ["error", "warning", "hint"]
NO_GROUND = "foliage/no-ground"
# Moves seldom change the summary, so it waits until they pause.
SECONDS_OF_QUIET = 0.5


class Mirror:
    """Describe the scene with `put` and `put_mesh`, and call `poll` often."""

    def __init__(self, program: str, path: Path | None, settings: Json) -> None:
        self.connection = Connection(program, path, self._notified)
        self.objects: dict[str, Json] = {}
        self.meshes: set[str] = set()
        self.revision = 0
        self.summary: Json | None = None
        # Why there is no summary: a pattern matches nothing.
        self.slip = ""
        self.on_change: Callable[[], None] = lambda: None
        self._world: int | None = None
        self._is_busy = True
        self._unsent: dict[str, dict[str, Json | None]] = {"objects": {}, "meshes": {}}
        # Whether more than places has changed since the summary was asked for.
        self._is_rearranged = True
        self._is_summing_up = False
        self._moved_at: float | None = None
        self._ids: dict[str, str] = {}
        self._keys: dict[str, str] = {}
        self._findings: dict[tuple[str, str], Json] = {}
        self._sorted: list[Json] | None = []
        located = {"path": str(path)} if path else {}
        self.connection.request("world/mirror", settings | located, self._created)

    def put(self, described: Json) -> None:
        old = self.objects.get(described["key"], {})
        if old != described:
            self._is_rearranged |= old.get("parent") != described.get("parent")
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
        """Whether the findings and the summary are those of all that has been described."""
        return self._is_synced and not (self._is_rearranged or self._is_summing_up)

    @property
    def _is_synced(self) -> bool:
        return not (self._is_busy or any(self._unsent.values()))

    def poll(self, may_send: bool = True) -> None:
        """Every parent and mesh that has been named must have been put, unless not `may_send`."""
        self.connection.poll()
        # One sync at a time: what changes meanwhile is folded into the next.
        if may_send and not self._is_busy and not self._is_synced:
            params: Json = {}
            for kind, gone in [("objects", "removed"), ("meshes", "removedMeshes")]:
                unsent, self._unsent[kind] = self._unsent[kind], {}
                params[kind] = [described for described in unsent.values() if described]
                params[gone] = [key for key, described in unsent.items() if not described]
            self._is_busy = True
            self.request(
                "world/sync", params, lambda report: self._synced(report, params["removed"])
            )
        is_quiet = self._moved_at and time.monotonic() > self._moved_at + SECONDS_OF_QUIET
        is_due = self._is_rearranged or is_quiet
        if may_send and is_due and self._is_synced and not self._is_summing_up:
            self._is_rearranged, self._moved_at, self._is_summing_up = False, None, True
            # Few findings have this rule, so the answer is short.
            self.request(
                "foliage/check",
                {"selection": {"rules": ["level/unread"]}},
                lambda report: self._summed_up(report["summary"], ""),
                lambda why: self._summed_up(None, f"{why[:1].upper()}{why[1:]}."),
            )

    def request(
        self, method: str, params: Json, on_answer: OnAnswer, on_error: OnError | None = None
    ) -> None:
        self.connection.request(method, {"world": self._world} | params, on_answer, on_error)

    def findings(self) -> list[Json]:
        """The worst first."""
        if self._sorted is None:
            self._sorted = sorted(
                # After a slip in the ground's pattern, every plant would be listed.
                [
                    it
                    for it in self._findings.values()
                    if not (self.slip and it["rule"] == NO_GROUND)
                ],
                key=lambda it: (SEVERITIES.index(it["severity"]), -abs(it["distance"] or 0)),
            )
        return self._sorted

    def remarks(self, how_to_name: str) -> list[str]:
        """Sentences on what was checked. `how_to_name` tells the user how to name the foliage."""
        if self.summary is None:
            return [self.slip] if self.slip else []
        count, unjudged = self.summary["foliage"], self.summary["unjudged"]
        said = [f"Checked {count:,} plant{'s' * (count != 1)}."] if count else []
        if unjudged:
            said.append(f"{unjudged:,} could not be judged, for want of a size or readable ground.")
        # The advice in a note is on options of the command.
        return said + [
            re.sub(r"(?<=\.) [^.]* --.*", f" {how_to_name}" * ("--foliage" in note), note)
            for note in self.summary["notes"]
        ]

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
        # An object gets a new id when more than its place changes.
        self._is_rearranged |= bool(removed or report["ids"])
        self._moved_at = time.monotonic()
        self.on_change()

    def _summed_up(self, summary: Json | None, slip: str) -> None:
        if slip != self.slip:
            self._sorted = None
        self.summary, self.slip, self._is_summing_up = summary, slip, False
        self.on_change()

    def _notified(self, method: str, params: dict[str, Any]) -> None:
        if method == "foliage/didChange":
            for finding in params["removed"]:
                self._findings.pop((finding["id"], finding["rule"]), None)
            for finding in params["added"] + params["changed"]:
                self._findings[finding["id"], finding["rule"]] = finding
            if params["removed"] or params["added"] or params["changed"]:
                self._sorted = None

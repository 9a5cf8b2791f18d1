"""Runs `levelwright serve` and talks to it. No call waits for the server.

Answers are handed over by `poll`, on the thread that calls it, so an editor can use its own API in them.
"""

import base64
import json
import os
import queue
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]
OnAnswer = Callable[[Any], None]
OnError = Callable[[str], None]

# Bulk data beyond this goes through a file, which is quicker and has no limit of size.
MOST_INLINE_BYTES = 1 << 16
SECONDS_TO_EXIT = 2


class ServerError(Exception):
    """The server is missing, has stopped or has refused. The message is for the user."""


def find_program(chosen: str = "") -> str:
    """The program that the user chose, or else one beside the plugin, on the PATH or from Cargo."""
    chosen = chosen or os.environ.get("LEVELWRIGHT", "")
    if chosen:
        found = shutil.which(os.path.expanduser(chosen))
        problem = f"{chosen} is not a program that can be run."
    else:
        folders = [Path(__file__).parent, *os.get_exec_path(), Path.home() / ".cargo" / "bin"]
        found = shutil.which("levelwright", path=os.pathsep.join(map(str, folders)))
        problem = "The levelwright program was not found."
    if found is None:
        raise ServerError(problem)
    return found


class Connection:
    """One server of our own. Bytes among the parameters of a request are sent as bulk data."""

    def __init__(
        self, program: str, project: Path | None, on_notification: Callable[[str, Json], None]
    ) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="levelwright-"))
        # levelwright.toml may be in any folder above the project.
        roots = [self._scratch, *([project.absolute().anchor] if project else [])]
        try:
            with open(self._scratch / "log", "wb") as log:
                self.process = subprocess.Popen(
                    [program, "serve", *(f"--root={root}" for root in roots)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            shutil.rmtree(self._scratch)
            raise ServerError(f"{program} could not be started: {error.strerror}.") from error
        self._on_notification = on_notification
        self._waiting: dict[int, tuple[OnAnswer, OnError | None]] = {}
        self._last_id = 0
        self._outbox: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[Json | ServerError] = queue.SimpleQueue()
        self._files: dict[int, list[Path]] = {}
        threading.Thread(target=self._write, args=[self.process.stdin], daemon=True).start()
        threading.Thread(target=self._read, args=[self.process.stdout], daemon=True).start()
        self.request("initialize", {"capabilities": {}}, lambda _: None)
        self._outbox.put({"method": "initialized", "params": {}})

    def request(
        self, method: str, params: Json, on_answer: OnAnswer, on_error: OnError | None = None
    ) -> None:
        """Without `on_error`, a refusal is raised by `poll`."""
        self._last_id += 1
        self._waiting[self._last_id] = (on_answer, on_error)
        self._outbox.put({"id": self._last_id, "method": method, "params": params})

    def poll(self) -> None:
        """Hands over what has arrived. Raises `ServerError` if the server has stopped."""
        while not self._inbox.empty():
            message = self._inbox.get()
            if isinstance(message, ServerError):
                raise message
            if "method" in message:
                self._on_notification(message["method"], message.get("params", {}))
                continue
            on_answer, on_error = self._waiting.pop(message["id"], (None, None))
            if on_answer and "error" not in message:
                on_answer(message["result"])
            elif on_error:
                on_error(message["error"]["message"])
            else:
                raise ServerError(f"levelwright refused: {message['error']['message']}")

    def close(self) -> None:
        """The server holds nothing that the editor does not, so it is simply ended."""
        self._outbox.put(None)
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _write(self, pipe: IO[bytes]) -> None:
        try:
            with pipe:
                while message := self._outbox.get():
                    body = self._encode(message)
                    pipe.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
                    pipe.flush()
        except BrokenPipeError:
            pass  # The reader says why.
        except (OSError, ValueError) as error:
            self._inbox.put(ServerError(f"The scene could not be sent: {error}."))

    def _encode(self, message: Json) -> bytes:
        def bulk(data: bytes) -> Json:
            if len(data) <= MOST_INLINE_BYTES:
                return {"base64": base64.b64encode(data).decode()}
            files = self._files.setdefault(message["id"], [])
            files.append(self._scratch / f"{message['id']}-{len(files)}")
            files[-1].write_bytes(data)
            return {"file": str(files[-1])}

        return json.dumps({"jsonrpc": "2.0", **message}, default=bulk, allow_nan=False).encode()

    def _read(self, pipe: IO[bytes]) -> None:
        try:
            with pipe:
                while header := pipe.readline():
                    length = int(header.removeprefix(b"Content-Length:"))
                    pipe.readline()
                    message = json.loads(pipe.read(length))
                    for file in self._files.pop(message.get("id"), []):
                        file.unlink(missing_ok=True)
                    self._inbox.put(message)
            status = self.process.wait(SECONDS_TO_EXIT)
            said = (self._scratch / "log").read_text(errors="replace").strip()
            why = f"levelwright stopped with status {status}. {said[-300:]}".strip()
        except (OSError, ValueError, subprocess.TimeoutExpired):
            why = "The program does not answer as levelwright does."
        self._inbox.put(ServerError(why))

"""The host's process: `python -m copilot.model.host.server LISTENING_DESCRIPTOR IDLE_MINUTES`."""

import asyncio
import contextlib
import gc
import os
import socket
import sys
import threading
import time
from pathlib import Path

from copilot.events import Json
from copilot.model.host import calls, imports, registry
from copilot.model.host.admission import Admission
from copilot.model.host.inputs import Inputs
from copilot.model.local.process import unload
from copilot.system import daemons

SHORT_IDLE_SECONDS = 600.0  # for all but the latest host, and for a loaded embedded model
STUCK_SECONDS = 10.0  # for so long the event loop may be blocked, as by an SDK that fetches credentials
_RETIRING_SECONDS = 1  # enough for a turn's next request to arrive
_LATEST_CHECK_SECONDS = 60
_BEAT_SECONDS = 0.5


class _Heartbeat:
    """Touches the pid file while callers wait, unless the event loop is stuck. They kill a host that does not."""

    def __init__(self, pid_file: Path) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None  # none during the import, which takes as long as it takes
        self.is_wanted = threading.Event()
        self.is_wanted.set()
        self._pid_file = pid_file
        self._unheeded_beats = 0
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        while self.is_wanted.wait():
            if self.loop:
                self._unheeded_beats += 1
                self.loop.call_soon_threadsafe(self._heed)
            if self._unheeded_beats * _BEAT_SECONDS <= STUCK_SECONDS:
                _touch(self._pid_file)
            time.sleep(_BEAT_SECONDS)

    def _heed(self) -> None:
        self._unheeded_beats = 0


class _Server:
    def __init__(self, listener: socket.socket, idle_minutes: float) -> None:
        self._listener = listener
        self._path = Path(listener.getsockname())
        self._own_pid_file = registry.pid_file(self._path).stat()
        self._idle_seconds = idle_minutes * 60
        self._is_retiring = False
        self._connections: set[asyncio.Task[None]] = set()
        self._countdown: asyncio.Task[None] | None = None
        self._heartbeat = _Heartbeat(registry.pid_file(self._path))
        self._inputs = Inputs(self._path.parent)
        self._admission = Admission(self._inputs)

    def load(self) -> None:
        registry.write_pid(self._path, os.getpid())
        registry.retire_others(self._path)
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # looking for them opens every installed package's metadata
        self._inputs.watch_variables()
        try:
            imports.provider()
        except Exception:  # each waiting call meets the error again, and tells its caller
            self._is_retiring = True
        self._inputs.watch_files_and_programs()

    async def serve(self) -> None:
        self._heartbeat.loop = loop = asyncio.get_running_loop()
        daemons.on_retire(loop, self._retire)
        self._listener.setblocking(False)
        while True:
            self._review_idleness()
            connection, _ = await loop.sock_accept(self._listener)
            task = asyncio.create_task(calls.converse(connection, self._answer))
            self._connections.add(task)
            task.add_done_callback(self._ended)

    async def _answer(self, request: Json, send: calls.Send) -> None:
        self._idle_seconds = request["idle_minutes"] * 60
        if self._has_its_files() and not self._inputs.files_have_changed():
            await self._admission.answer(request, send)
        elif len(self._connections) == 1:
            self._leave()
        else:  # other calls are under way, so a fresh host must take another name
            self._retire()
            send({"type": "elsewhere", "identity": os.getpid()})

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._connections.discard(task)
        self._review_idleness()

    def _retire(self) -> None:
        self._is_retiring = True
        self._review_idleness()

    def _review_idleness(self) -> None:
        if self._countdown:
            self._countdown.cancel()
        if not self._is_retiring:
            _touch(self._path)  # tells which host was used last
        if self._connections:
            self._heartbeat.is_wanted.set()
        else:
            self._heartbeat.is_wanted.clear()
            self._countdown = asyncio.create_task(self._leave_when_idle())

    async def _leave_when_idle(self) -> None:
        allowed = _RETIRING_SECONDS if self._is_retiring else max(self._idle_seconds, _RETIRING_SECONDS)
        deadline = time.monotonic() + allowed
        await asyncio.sleep(min(allowed, SHORT_IDLE_SECONDS))
        unload()
        while (left := deadline - time.monotonic()) > 0 and self._is_latest():
            await asyncio.sleep(min(left, _LATEST_CHECK_SECONDS))
        self._leave()

    def _is_latest(self) -> bool:
        return [host.pid for host in registry.hosts_in(self._path.parent)[:1]] == [os.getpid()]

    def _has_its_files(self) -> bool:
        """False once they were removed, as by a cleaner of /tmp. Another host may have their names by now."""
        try:
            return os.path.samestat(self._own_pid_file, registry.pid_file(self._path).stat())
        except OSError:
            return False

    def _leave(self) -> None:
        if self._has_its_files():
            registry.remove_files(self._path)
        os._exit(0)  # a caller who connected just now sees that, and starts another host


def _touch(path: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(path)


def main() -> None:
    daemons.heed_stop_signals()
    daemons.allow_many_files()
    gc.disable()  # the import makes a million objects and no garbage
    server = _Server(socket.socket(fileno=int(sys.argv[1])), float(sys.argv[2]))
    server.load()
    gc.freeze()  # or each full collection would walk all of litellm
    gc.enable()
    asyncio.run(server.serve())


if __name__ == "__main__":
    main()

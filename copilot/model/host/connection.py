"""The caller's side of the host: one request a connection, then its arguments, then events, each a line of JSON."""

import _socket  # `socket` adds nothing that is needed here, and 2 ms to every start
import contextlib
import json
import os
import time
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

from copilot.cancel import CancelToken
from copilot.events import Json
from copilot.model.host import environment, registry
from copilot.model.host.argument_lines import ArgumentLines
from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.target import Target
from copilot.text import json_line

SILENCE_SECONDS = 4.0  # a host that works gives a sign of life several times in this span
LOG_EVENTS = ("sent", "host_error")  # no part of an answer: a call that has had only these can start over unseen
_HOST_TRIES = 3  # hosts that may end without a word, before the same code runs in this process
_MAX_DETOURS = 16
_START_SECONDS = 10


class Connection:
    """Any number of threads may use one at the same time."""

    def __init__(
        self, target: Target, *, use_host: bool = True, idle_minutes: float = 180, variables: Iterable[str] = ()
    ) -> None:
        """`variables` name parts of the environment that the host needs, whatever they look like."""
        named = set(variables)
        self._target = target
        self._use_host = use_host
        self._idle_minutes = idle_minutes
        self._environment = environment.for_host(target, named)
        self._identity: object = environment.identity(self._environment, named)
        self._address: Path | None = None
        self._argument_lines = ArgumentLines()

    def start(self) -> None:
        """Start a host if there is none, to load while the caller does its own work. Neither waits nor fails."""
        if self._use_host:
            with contextlib.suppress(OSError):
                registry.start(self._host_address(), self._environment, self._idle_minutes)

    def exchange(self, action: str, arguments: Json, cancel: CancelToken) -> Generator[Json, None, None]:
        """The events of `provider.ACTIONS[action]`. The reader stops at the last one, or an error is raised."""
        caller = {"environment": self._environment, "idle_minutes": self._idle_minutes}
        request = json_line({"action": action, "target": self._target._asdict()} | caller)
        request += self._argument_lines.line_of(arguments)
        lost_hosts = detours = 0
        while True:
            self._use_host &= lost_hosts < _HOST_TRIES and detours < _MAX_DETOURS
            identity, has_begun = self._identity, False
            with contextlib.closing(self._events(request, cancel)) as events:
                for event in events:
                    if event["type"] == "error":
                        raise ModelError(event["message"], ErrorKind(event["kind"]), event.get("wait"))
                    if event["type"] == "elsewhere":
                        self._identity, self._address = (identity, event["identity"]), None
                        detours += 1
                        break
                    has_begun |= event["type"] not in LOG_EVENTS
                    yield event
                else:
                    lost_hosts += 1
            if has_begun or lost_hosts > _HOST_TRIES:
                raise ModelError("The model host stopped in the middle of a reply.", ErrorKind.RETRYABLE, 0)

    def _events(self, request: bytes, cancel: CancelToken) -> Generator[Json, None, None]:
        """What one host says to `request`, until it hangs up."""
        line = self._open(cancel)
        with contextlib.closing(line), cancel.calling(line.hang_up):
            for event in line.exchange(request):
                cancel.raise_if_cancelled()
                yield event
        cancel.raise_if_cancelled()

    def _open(self, cancel: CancelToken) -> "_Line":
        cancel.raise_if_cancelled()
        if self._use_host:
            try:
                address = self._host_address()
                return _Line(self._connect(address, cancel), address)
            except OSError:
                self._use_host = False
        from copilot.model.host.calls import connect_in_process
        from copilot.system.variables import set_for_libraries

        set_for_libraries(environment.loopback_bypass(self._target))
        return _Line(connect_in_process(), None)

    def _host_address(self) -> Path:
        self._address = address = self._address or registry.address(self._identity)
        return address

    def _connect(self, address: Path, cancel: CancelToken) -> _socket.socket:
        deadline = time.monotonic() + _START_SECONDS
        while True:
            connection = _socket.socket(_socket.AF_UNIX)
            connection.settimeout(SILENCE_SECONDS)
            if connection.connect_ex(os.fspath(address)) == 0:
                return connection
            connection.close()
            if time.monotonic() > deadline:
                raise TimeoutError
            registry.private_folder()  # a cleaner of /tmp may have removed it during a long session
            if not registry.start(address, self._environment, self._idle_minutes):
                cancel.sleep(0.01)


class _Line:
    """A socket to a host, which is killed if it falls silent. `address` is None for this process's own thread."""

    def __init__(self, connection: _socket.socket, address: Path | None) -> None:
        self._socket = connection
        self._address = address
        self._pid_file = registry.pid_file(address) if address else None

    def exchange(self, request: bytes) -> Iterator[Json]:
        """Ends when either side hangs up."""
        with contextlib.suppress(OSError):
            unsent = memoryview(request)
            while unsent:
                with self._minding_silence():
                    unsent = unsent[self._socket.send(unsent) :]
            received = bytearray()
            while block := self._receive():
                received += block
                if b"\n" in block:
                    *lines, received = received.split(b"\n")
                    yield from map(json.loads, lines)

    def _receive(self) -> bytes:
        while True:
            with self._minding_silence():
                return self._socket.recv(1 << 16)

    @contextlib.contextmanager
    def _minding_silence(self) -> Iterator[None]:
        """Absorbs a timeout if the host is alive and only waits for the model."""
        last_sign = self._sign_of_life()
        try:
            yield
        except TimeoutError:
            if self._address and self._sign_of_life() == last_sign:
                if host := registry.host_at(self._address):
                    registry.stop([host])
                raise

    def _sign_of_life(self) -> int:
        return registry.modified(self._pid_file) if self._pid_file else 0

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(_socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()

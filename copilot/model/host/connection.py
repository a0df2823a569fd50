"""The caller's side of the host: one request a connection, then events, each a line of JSON."""

import contextlib
import json
import socket
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

from copilot.cancel import CancelToken
from copilot.events import Json
from copilot.model.host import environment, registry
from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.target import Target
from copilot.text import json_line

_HOST_TRIES = 3  # then the same code runs in this process
_GRACE_SECONDS = 120  # beyond the provider's timeout: the host may have to start, and load a model


class Connection:
    def __init__(
        self, target: Target, *, use_host: bool = True, idle_minutes: float = 180, variables: Iterable[str] = ()
    ) -> None:
        """`variables` name parts of the environment that the host needs, whatever they look like."""
        self._target = target
        self._use_host = use_host
        self._environment = environment.for_host(target.model)
        self._address: Path | None = None

    def start(self) -> None:
        """Have the host start, so that it loads while the caller does its own work."""
        self._connect().close()

    def exchange(self, action: str, arguments: Json, cancel: CancelToken) -> Generator[Json, None, None]:
        """The events of `provider.ACTIONS[action]`. The reader stops at the last one, or an error is raised."""
        data = json_line({"action": action, "target": self._target._asdict(), "arguments": arguments})
        for attempt in range(_HOST_TRIES + 1):
            self._use_host &= attempt < _HOST_TRIES
            heard = False
            with contextlib.closing(self._connect()) as connection, cancel.calling(lambda: _hang_up(connection)):
                for event in self._events(connection, data):
                    cancel.raise_if_cancelled()
                    if event["type"] == "error":
                        raise ModelError(event["message"], ErrorKind(event["kind"]), event.get("wait"))
                    heard = True
                    yield event
            cancel.raise_if_cancelled()
            if heard:
                break
        raise ModelError("The model host stopped in the middle of a reply.", ErrorKind.RETRYABLE, 0)

    def _events(self, connection: socket.socket, data: bytes) -> Iterator[Json]:
        connection.settimeout(self._target.timeout + _GRACE_SECONDS)
        try:
            connection.sendall(data)
            with connection.makefile("rb") as lines:
                yield from (json.loads(line) for line in lines if line.endswith(b"\n"))
        except TimeoutError:
            raise ModelError("The model host does not answer. Run `copilot host stop` and try again.") from None
        except OSError:
            return

    def _connect(self) -> socket.socket:
        if self._use_host:
            try:
                self._address = self._address or registry.address(self._environment)
                return registry.connect(self._address, self._environment)
            except OSError:
                self._use_host = False
        from copilot.model.host.server import connect_in_process

        return connect_in_process()


def _hang_up(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)

"""Finding, starting and ending hosts.

Each host has a socket and a pid file, named alike. It holds a lock on the pid file for as long as it lives, so the
lock both picks the one caller who starts it and tells a live host from a dead one's remains. The socket's time of
modification says when the host was last used, and the pid file's when it last showed that it works.
"""

import _socket
import contextlib
import os
import stat
import sys
import time
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from copilot.folders import private_opener
from copilot.model.host.environment import Environment
from copilot.named_tuple import NamedTuple
from copilot.system import daemons
from copilot.system.locks import try_lock
from copilot.text import short_digest

MAX_HOSTS = 4  # beyond this, the least recently used leave as soon as they are idle
_MAX_FOLDER_BYTES = 64  # a socket's whole path must fit in about 104
_STOP_SECONDS = 5


class Host(NamedTuple):
    pid: int
    socket: Path


def _folders() -> list[Path]:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    folders = [Path(runtime, "copilot")] if os.path.isabs(runtime) else []
    # Not TMPDIR, which scripts change from call to call.
    folders.append(Path(f"/tmp/copilot-{os.getuid()}-{digest(str(Path.home()))[:6]}"))
    return [folder for folder in folders if len(os.fsencode(folder)) <= _MAX_FOLDER_BYTES]


def _is_private(folder: Path) -> bool:
    try:
        status = folder.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077


def private_folder() -> Path:
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(0o700)
        if _is_private(folder) and os.access(folder, os.W_OK):
            return folder
    raise OSError("there is no private folder for the host's socket")


def digest(*parts: object) -> str:
    return short_digest(ascii(parts).encode(), 32)


def address(*identity: object) -> Path:
    """The socket of the host for this installation, as it is now, and for callers with this `identity`."""
    installation, version = _installation()
    return private_folder() / f"{installation}-{version}-{digest(daemons.network_namespace(), identity)[:20]}.sock"


@cache
def _installation() -> tuple[str, str]:
    """A name for where the program is installed, and one that changes with any code that a host runs."""
    package = os.path.dirname(os.path.dirname(__file__))
    litellm = PathFinder.find_spec("litellm")
    sources = [*_sources(package, nested=True), *_sources(os.path.dirname(package), nested=False)]
    sources.append((litellm and litellm.origin) or __file__)
    # Not the time of change, which moves whenever uv links the same file into another environment.
    stamps = sorted((status.st_ino, status.st_mtime_ns, status.st_size) for status in map(os.stat, sources))
    return digest(sys.prefix, package)[:6], digest(stamps)[:6]


def _sources(folder: str, *, nested: bool) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield entry.path
        elif nested and entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry.path, nested=True)


def pid_file(path: Path) -> Path:
    return path.with_suffix(".pid")


def start(path: Path, environment: Environment, idle_minutes: float) -> bool:
    """Start the host for the socket `path`. False if one lives there already, or is being started."""
    with (
        open(pid_file(path), "a", opener=private_opener) as lock,
        contextlib.closing(_socket.socket(_socket.AF_UNIX)) as listener,
    ):
        if not (try_lock(lock.fileno()) and _is_still_at(lock.fileno(), pid_file(path))):
            return False
        lock.truncate(0)
        # We listen on its behalf, so that callers queue while it imports instead of polling.
        path.unlink(missing_ok=True)
        listener.bind(os.fspath(path))
        listener.listen(1024)
        argv = [sys.executable, "-P", "-m", "copilot.model.host.server", str(listener.fileno()), str(idle_minutes)]
        write_pid(path, daemons.start(argv, environment, (listener.fileno(), lock.fileno())))
    return True


def write_pid(path: Path, pid: int) -> None:
    """Both the starter and the host write it: the one may be ended before it does, and the other may freeze."""
    with open(pid_file(path), "r+") as file:
        file.write(str(pid))


def _is_still_at(descriptor: int, path: Path) -> bool:
    """False if a host that left has removed the file since it was opened."""
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


def host_at(path: Path) -> Host | None:
    """The host that lives behind the socket `path`, if any. Clears away a dead one's files."""
    with contextlib.suppress(FileNotFoundError), open(pid_file(path)) as lock:
        if not try_lock(lock.fileno()):
            pid = lock.read()
            return Host(int(pid), path) if pid else None
        if _is_still_at(lock.fileno(), pid_file(path)):
            remove_files(path)
    return None


def remove_files(path: Path) -> None:
    path.unlink(missing_ok=True)
    pid_file(path).unlink(missing_ok=True)


def modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def running() -> list[Host]:
    return [host for folder in _folders() if _is_private(folder) for host in hosts_in(folder)]


def hosts_in(folder: Path) -> list[Host]:
    """The most recently used comes first."""
    sockets = sorted((file.with_suffix(".sock") for file in folder.glob("*.pid")), key=modified, reverse=True)
    return [host for path in sockets if (host := host_at(path))]


def stop(hosts: list[Host]) -> None:
    """A host has nothing to save, so it is killed, which works on one that is stopped or stuck too."""
    for host in hosts:
        daemons.kill(host.pid)
    deadline = time.monotonic() + _STOP_SECONDS
    for host in hosts:
        while host_at(host.socket) == host and time.monotonic() < deadline:
            time.sleep(0.005)


def retire_others(own: Path) -> None:
    """Ask this installation's outdated hosts, and any past the limit, to leave once they are idle."""
    installation, version = _installation()
    places = MAX_HOSTS - 1
    for host in hosts_in(own.parent):
        if host.socket == own:
            continue
        name = host.socket.name
        is_outdated = name.startswith(installation) and not name.startswith(f"{installation}-{version}")
        if is_outdated or not places:
            daemons.ask_to_retire(host.pid)
        else:
            places -= 1

"""Finding, starting and ending hosts.

Each host has a socket and a pid file, named alike. It holds a lock on the pid file for as long as it lives, so the
lock both picks the one caller who starts it and tells a live host from a dead one's remains.
"""

import contextlib
import fcntl
import hashlib
import os
import signal
import socket
import stat
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from copilot.folders import private_opener

MAX_HOSTS = 4  # beyond this, the least recently used leave as soon as they are idle
_MAX_FOLDER_BYTES = 64  # a socket's whole path must fit in about 104
_START_SECONDS = 10


class Host(NamedTuple):
    pid: int
    socket: Path


def _folders() -> list[Path]:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    folders = [Path(runtime, "copilot")] if os.path.isabs(runtime) else []
    # Not TMPDIR, which scripts change from call to call.
    folders.append(Path(f"/tmp/copilot-{os.getuid()}-{_digest(str(Path.home()))[:6]}"))
    return [folder for folder in folders if len(os.fsencode(folder)) <= _MAX_FOLDER_BYTES]


def _is_private(folder: Path) -> bool:
    try:
        status = folder.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def address(environment: dict[str, str]) -> Path:
    """The socket of the host for this installation, as it is now, and this environment."""
    package = Path(__file__).parent.parent
    litellm = find_spec("litellm")
    sources = [*package.rglob("*.py"), *package.parent.glob("*.py")]
    stamps = sorted(os.stat(file).st_ctime_ns for file in [*sources, Path((litellm and litellm.origin) or __file__)])
    name = f"{_digest(sys.prefix, package)[:6]}-{_digest(stamps)[:6]}-{_digest(environment)[:20]}.sock"
    return private_folder() / name


def private_folder() -> Path:
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(0o700)
        if _is_private(folder) and os.access(folder, os.W_OK):
            return folder
    raise OSError("there is no private folder for the host's socket")


def connect(path: Path, environment: dict[str, str]) -> socket.socket:
    """A connection to the host at `path`, which is started if need be."""
    deadline = time.monotonic() + _START_SECONDS
    while True:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(os.fspath(path))
        except (FileNotFoundError, ConnectionRefusedError):
            connection.close()
            if time.monotonic() > deadline:
                raise
            if not _start(path, environment):
                time.sleep(0.01)
        else:
            return connection


def _start(path: Path, environment: dict[str, str]) -> bool:
    pid_file = path.with_suffix(".pid")
    with open(pid_file, "a", opener=private_opener) as lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(lock.fileno()), pid_file.stat()):
                return False
        except (BlockingIOError, FileNotFoundError):  # another caller is starting it, or it is leaving
            return False
        lock.truncate(0)
        # We listen on its behalf, so that callers queue while it imports instead of polling.
        path.unlink(missing_ok=True)
        listener.bind(os.fspath(path))
        listener.listen(1024)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "copilot.model.host.server", str(listener.fileno())],
            env=environment,
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=(listener.fileno(), lock.fileno()),
            start_new_session=True,
        )
        lock.write(str(process.pid))
    return True


def _pid(path: Path) -> int | None:
    """The process that lives behind the socket `path`, if any. Clears away a dead one's files."""
    with contextlib.suppress(FileNotFoundError), open(path.with_suffix(".pid")) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(lock.read() or 0) or None
        if os.path.samestat(os.fstat(lock.fileno()), os.stat(lock.name)):
            remove_files(path)
    return None


def remove_files(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_suffix(".pid").unlink(missing_ok=True)


def running() -> list[Host]:
    folders = filter(_is_private, _folders())
    sockets = sorted(file.with_suffix(".sock") for folder in folders for file in folder.glob("*.pid"))
    return [Host(pid, path) for path in sockets if (pid := _pid(path))]


def _send(host: Host, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(host.pid, number)


def stop(hosts: list[Host]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        for host in hosts:
            _send(host, number)
        deadline = time.monotonic() + 2
        while (hosts := [host for host in hosts if _pid(host.socket) == host.pid]) and time.monotonic() < deadline:
            time.sleep(0.01)


def retire_others(own: Path) -> None:
    """Ask this installation's outdated hosts, and any past the limit, to leave once they are idle."""
    installation, version, _ = own.name.split("-")
    current: list[tuple[float, Host]] = []
    for host in running():
        if host.socket.name.startswith(installation) and host.socket.name.split("-")[1] != version:
            _send(host, signal.SIGHUP)
        elif host.socket != own:
            with contextlib.suppress(FileNotFoundError):
                current.append((host.socket.stat().st_mtime, host))
    for _, host in sorted(current, reverse=True)[MAX_HOSTS - 1 :]:
        _send(host, signal.SIGHUP)

"""Running other programs: with no keys, no network, a time limit, and none of their process group left behind."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

GRACE_SECONDS = 3


@dataclass(frozen=True)
class Finished:
    exit_code: int | None  # None when it ran out of time
    stdout: str
    stderr: str
    seconds: float


def clean_environment(home: Path) -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), "LANG": "C.UTF-8"}


def leave_the_network() -> None:
    """Go on in a network namespace with only loopback, since peers report home. Starts this program again there."""
    if [name for _, name in socket.if_nameindex() if _is_up(name)] == ["lo"]:
        return
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
    again = [sys.executable, *sys.orig_argv[1:]]
    os.execvp("unshare", [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *again])


def _is_up(interface: str) -> bool:
    return bool(subprocess.run(["ip", "link", "show", "up", "dev", interface], capture_output=True, check=True).stdout)


def run(argv: list[str], cwd: Path, env: dict[str, str], timeout: float) -> Finished:
    # Files rather than pipes: a stray grandchild could hold a pipe open for ever.
    with (
        tempfile.TemporaryFile("w+", errors="replace") as stdout,
        tempfile.TemporaryFile("w+", errors="replace") as stderr,
    ):
        started = time.monotonic()
        process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
            exit_code, seconds = process.returncode, time.monotonic() - started
        finally:
            _end_group(process)
        stdout.seek(0)
        stderr.seek(0)
        return Finished(exit_code, stdout.read(), stderr.read(), seconds)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    for ending in (signal.SIGTERM, signal.SIGKILL):  # asked first, so an agent can end the commands it detached
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, ending)
            process.wait(GRACE_SECONDS)

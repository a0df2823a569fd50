"""Running a program of the user's on a terminal of its own, which is joined to theirs and recorded."""

import contextlib
import fcntl
import os
import re
import select
import signal
import subprocess
import termios
import tty
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from copilot.cancel import CancelToken
from copilot.named_tuple import NamedTuple
from copilot.system import variables
from copilot.system.processes import KEPT_BYTES, Ran, output_text
from copilot.system.terminal import raw

_POLL_SECONDS = 0.05
_TIDY_SECONDS = 1
_BLOCK = 1 << 16
_LAST_BLOCKS = 64  # read after the program's end; a child that it left behind may write for ever
_FULL_SCREEN = re.compile(rb"\x1b\[\?(?:1049|1047|47)h.*?(?:\x1b\[\?(?:1049|1047|47)l|\Z)", re.DOTALL)
_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P][^\a\x1b]*(?:\a|\x1b\\)?|[ -/]*[0-~])")


class Finished(NamedTuple):
    ran: Ran
    unread: bytes  # keys that were typed meanwhile, and that the program did not read


def run_on_terminal(argv: Sequence[str], folder: Path | None, terminal: int, cancel: CancelToken) -> Finished:
    """Ctrl-C goes to the program. Raises OSError if it cannot start."""
    with contextlib.ExitStack() as stack:
        outer, inner = os.openpty()
        stack.callback(os.close, outer)
        stack.callback(os.close, inner)
        with contextlib.suppress(termios.error):
            termios.tcsetattr(inner, termios.TCSANOW, termios.tcgetattr(terminal))
        _copy_size(terminal, outer)
        os.set_blocking(outer, False)
        stack.enter_context(raw(terminal))
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=variables.of_the_user() | {"GPG_TTY": os.ttyname(inner)},  # where a signed commit asks for a password
            stdin=inner,
            stdout=inner,
            stderr=inner,
            start_new_session=True,
            preexec_fn=partial(fcntl.ioctl, 0, termios.TIOCSCTTY, 0),
        )
        try:
            output, unsent = _relay(process, terminal, outer, cancel)
        finally:
            code = _end(process)
        shown = _ESCAPE.sub(b"", _FULL_SCREEN.sub(b"", output))
        if shown and not shown.endswith((b"\n", b"\r")):
            _write_all(terminal, b"\r\n")
        ending = f"exited with {code}" if code >= 0 else f"was ended by signal {-code}"
        return Finished(Ran(code == 0, ending, _as_left_on_screen(shown, output)), _unread(inner) + unsent)


def _relay(process: "subprocess.Popen[bytes]", terminal: int, outer: int, cancel: CancelToken) -> tuple[bytes, bytes]:
    """Pass keys in and output out. Returns the end of the output, and the keys that were not passed on."""
    output, keys = bytearray(), b""

    def pass_output() -> bool:
        try:
            block = os.read(outer, _BLOCK)
        except OSError:
            return False
        _write_all(terminal, block)
        output.extend(block)
        del output[:-KEPT_BYTES]
        return bool(block)

    while process.poll() is None:
        cancel.raise_if_cancelled()
        _copy_size(terminal, outer)
        readable, writable, _ = select.select([terminal, outer], [outer] if keys else [], [], _POLL_SECONDS)
        if outer in readable:
            pass_output()
        if terminal in readable:
            keys += os.read(terminal, _BLOCK)
        if writable:
            with contextlib.suppress(BlockingIOError):
                keys = keys[os.write(outer, keys) :]
    for _ in range(_LAST_BLOCKS):
        if not pass_output():
            break
    return bytes(output), keys


def _end(process: "subprocess.Popen[bytes]") -> int:
    """Its exit code. One that still runs is first told that its terminal has closed, so that it can tidy up."""
    for number in (signal.SIGHUP, signal.SIGKILL):
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(_TIDY_SECONDS)
    return process.wait()


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _copy_size(source: int, target: int) -> None:
    """The system tells the program only of a size that differs."""
    with contextlib.suppress(termios.error):
        termios.tcsetwinsize(target, termios.tcgetwinsize(source))


def _unread(inner: int) -> bytes:
    with contextlib.suppress(OSError, termios.error):  # macOS closes a terminal when its session ends
        tty.setcbreak(inner, termios.TCSANOW)  # or a line without its Enter could not be read
        os.set_blocking(inner, False)
        return os.read(inner, _BLOCK).replace(b"\n", b"\r")
    return b""


def _as_left_on_screen(shown: bytes, output: bytes) -> str:
    """Of a line that was written over, such as a progress bar, only the last state counts."""
    lines = [line.rstrip(b"\r").rpartition(b"\r")[2] for line in shown.split(b"\n")]
    if len(output) >= KEPT_BYTES and len(lines) > 1:
        del lines[0]  # it may start inside a character
    return output_text(b"\n".join(lines))

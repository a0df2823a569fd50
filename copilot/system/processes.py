"""Running a command of the user's own, such as `--check`. The model never chooses one."""

import contextlib
import os
import re
import select
import signal
import subprocess
import time
from pathlib import Path

from copilot.cancel import CancelToken
from copilot.encoding import decode
from copilot.named_tuple import NamedTuple
from copilot.system import variables

KEPT_BYTES = 256 << 10  # of the output's end
_POLL_SECONDS = 0.05


class Ran(NamedTuple):
    passed: bool
    ending: str  # in words
    output: str


def run_command(command: str, root: Path, *, seconds: float, cancel: CancelToken) -> Ran:
    # Its own session keeps it off the terminal, where it could answer the y/N, and lets us end all its children.
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=root,
        env=variables.of_the_user(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    deadline, output, is_open = time.monotonic() + seconds, b"", True
    try:
        while time.monotonic() < deadline:
            cancel.raise_if_cancelled()
            has_ended = process.poll() is not None
            if is_open and select.select([process.stdout], [], [], 0 if has_ended else _POLL_SECONDS)[0]:
                block = os.read(process.stdout.fileno(), 1 << 16)
                output, is_open = (output + block)[-KEPT_BYTES:], bool(block)
            elif has_ended:  # a child that it left behind may hold the pipe for ever
                break
            elif not is_open:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
    finally:
        if (code := process.poll()) is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        process.stdout.close()
    ending = f"was stopped after {seconds:g} s" if code is None else f"exited with {code}"
    return Ran(code == 0, ending, output_text(output))


def output_text(output: bytes) -> str:
    """The last `KEPT_BYTES` of a program's output as text, without its colours."""
    if len(output) >= KEPT_BYTES:  # it may start inside a character
        output = output.partition(b"\n")[2] or output
    output = re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]", b"", output)
    if (text := decode(output)) is not None:
        return text
    try:  # a failing test may well print a null byte
        return output.replace(b"\0", b"").decode()
    except UnicodeDecodeError:
        return "[binary output]"

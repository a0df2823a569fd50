"""Finding and running the two programs that we may run, git and rg."""

import os
import select
import selectors
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import PIPE, Popen

from copilot.named_tuple import NamedTuple

_MAX_ERROR_BYTES = 4000


class Result(NamedTuple):
    output: bytes
    failure: str | None = None  # why it failed, in the program's own words where it gave any
    is_cut: bool = False  # it was stopped at the limit of output, which is no failure
    code: int | None = None  # its exit status, if it ran to its end


def find_program(name: str, project: Path) -> str | None:
    """`name` on PATH, but never a copy that the project supplies, as an active virtual environment might."""
    for folder in filter(os.path.isabs, os.get_exec_path()):  # importing `shutil.which` takes 2 ms
        path = os.path.join(folder, name)
        is_program = os.access(path, os.X_OK) and os.path.isfile(path)
        if is_program and (project == Path(project.root) or not Path(folder).is_relative_to(project)):
            return path
    return None


def run_program(
    command: Sequence[str], *, folder: Path, environment: Mapping[str, str], stdin: bytes, limit: int, seconds: float
) -> Result:
    """Run `command` until it ends, has written more than `limit` bytes, or has taken `seconds`."""
    try:
        process = Popen(command, cwd=folder, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0)
    except (OSError, ValueError) as error:
        return Result(b"", f"{os.path.basename(command[0])} could not be started: {error}")
    with process:
        try:
            output, errors, is_late = _exchange(process, stdin, limit, time.monotonic() + seconds)
        except BaseException:
            process.kill()
            raise
        if is_late or len(output) > limit:
            process.kill()
    if is_late:
        return Result(bytes(output[:limit]), f"{os.path.basename(command[0])} took more than {seconds:g} s")
    if len(output) > limit:
        return Result(bytes(output[:limit]), is_cut=True)
    if process.returncode == 0:
        return Result(bytes(output), code=0)
    failure = errors.decode(errors="replace").strip() or f"it exited with {process.returncode}"
    return Result(bytes(output), failure, code=process.returncode)


def _exchange(process: "Popen[bytes]", stdin: bytes, limit: int, deadline: float) -> tuple[bytearray, bytearray, bool]:
    """The output, the start of the error output, and whether time ran out."""
    assert process.stdin
    assert process.stdout
    assert process.stderr
    output, errors, unsent = bytearray(), bytearray(), memoryview(stdin)
    with selectors.PollSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, output)
        selector.register(process.stderr, selectors.EVENT_READ, errors)
        while selector.get_map() and len(output) <= limit:
            if (seconds_left := deadline - time.monotonic()) <= 0:
                return output, errors, True
            for key, _ in selector.select(seconds_left):
                if key.fileobj is process.stdin:
                    unsent = _send(key.fd, unsent)
                    if not unsent:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif block := os.read(key.fd, 1 << 18):
                    key.data.extend(block)
                    del errors[_MAX_ERROR_BYTES:]
                else:
                    selector.unregister(key.fileobj)
    return output, errors, False


def _send(descriptor: int, data: memoryview) -> memoryview:
    """Write as much as a ready pipe takes without waiting. Returns the rest."""
    try:
        return data[os.write(descriptor, data[: select.PIPE_BUF]) :]
    except BrokenPipeError:
        return data[:0]

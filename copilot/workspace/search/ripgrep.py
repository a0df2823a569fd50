"""Letting rg, where there is one, rule files out. Visibility and the search itself stay ours."""

import os
import subprocess
from collections import deque
from collections.abc import Iterator
from itertools import islice

from copilot.workspace.files import Workspace
from copilot.workspace.programs import find_program
from copilot.workspace.search.pattern import Pattern

_UNAIDED_FILES = 500  # searched before rg is worth starting; a common pattern fills its result within them
_BATCH_FOLDERS = 250
_BATCH_SECONDS = 2
_OPTIONS = "--no-config --no-messages --no-ignore --hidden --text --no-unicode --no-mmap --max-depth=1 -j1 -l -0"

_Batch = tuple[list[str], "subprocess.Popen[bytes]"]


def candidates(workspace: Workspace, top: str, pattern: Pattern) -> Iterator[str]:
    """The files of `workspace.walk(top)` that might match, in the same order."""
    program = find_program("rg", workspace.visibility.top)
    if not (program and pattern.loose_source):
        yield from workspace.walk(top)
        return
    folders, searched = workspace.folders(top), 0
    while searched < _UNAIDED_FILES and (folder := next(folders, None)) is not None:
        yield from (files := workspace.files_in(folder))
        searched += len(files)
    command = [program, *_OPTIONS.split(), *["-i"] * pattern.ignore_case, "-e", pattern.loose_source, "--"]
    running: deque[_Batch] = deque()
    try:
        while batch := list(islice(folders, _BATCH_FOLDERS)):
            process = subprocess.Popen(
                command + [f"./{folder}" for folder in batch],
                cwd=workspace.root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            running.append((batch, process))
            if len(running) > (os.cpu_count() or 1):
                yield from _survivors(workspace, *running.popleft())
        while running:
            yield from _survivors(workspace, *running.popleft())
    finally:
        for _, process in running:
            process.kill()
            process.communicate()


def _survivors(workspace: Workspace, batch: list[str], process: "subprocess.Popen[bytes]") -> Iterator[str]:
    try:
        listed = os.fsdecode(process.communicate(timeout=_BATCH_SECONDS)[0]).split("\0")
    except subprocess.TimeoutExpired:  # probably on a file of gigabytes, which we skip
        process.kill()
        process.communicate()
    if process.returncode not in (0, 1):  # it read the pattern differently, or could not read something
        yield from (file for folder in batch for file in workspace.files_in(folder))
        return
    found = {name.removeprefix("./") for name in listed if name} | workspace.staged.keys()
    holding = {file.rpartition("/")[0] for file in found}
    yield from (file for folder in batch if folder in holding for file in workspace.files_in(folder) if file in found)

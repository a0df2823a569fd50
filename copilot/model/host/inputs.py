"""What a host has taken from its surroundings, and may still hold in some library's cache.

litellm and the cloud SDKs read hundreds of variables and several credential files, and each release reads more. So the
host notes each one as it is read, and serves only callers for whom all of them are still the same.
"""

import builtins
import functools
import io
import os
import platform
import stat
import subprocess
import sys
from collections.abc import Callable, ItemsView
from pathlib import Path
from typing import Any

from copilot.model.host.environment import Environment, without_noise

# Not settings: the kernel's files, and installed code, of which the socket's name holds a stamp.
_UNWATCHED_FOLDERS = ("/proc/", "/sys/", f"{sys.prefix}/lib/", f"{sys.base_prefix}/lib/")


class Inputs:
    def __init__(self, own_folder: Path) -> None:
        self._unwatched = (*_UNWATCHED_FOLDERS, f"{own_folder}/")
        self._environment = without_noise(os.environ)
        self._variables: set[str] = set()
        self._has_run_program = False
        self._files: dict[str, tuple[int, ...] | None] = {}
        self.on_new_variable: Callable[[], None] = lambda: None  # called on the reader's thread, before it reads

    def differences(self, theirs: Environment) -> list[tuple[str, str | None]]:
        """A caller's value for each variable that has been read here with another."""
        names = {name for name, _ in without_noise(theirs).items() ^ self._environment.items()}
        if not self._has_run_program:  # a credential helper may have read any of them
            names &= self._variables
        return [(name, theirs.get(name)) for name in sorted(names)]

    def files_have_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._files.copy().items())

    def watch_variables(self) -> None:
        platform.processor()  # OpenAI's SDK asks for this, and only the first time runs `uname` from PATH
        plain: Any = type(os.environ)
        note = self._note_variable

        class WatchedEnvironment(plain):  # type: ignore[misc]
            def __getitem__(self, name: str) -> Any:
                note(name)
                return super().__getitem__(name)

            # Going through all variables, as the search for proxies does, is not reading each of them.
            def copy(self) -> Environment:
                return {name: plain.__getitem__(self, name) for name in self}

            def items(self) -> ItemsView[str, str]:
                return self.copy().items()

        os.environ.__class__ = WatchedEnvironment

    def watch_files_and_programs(self) -> None:
        """An audit hook would miss the look for a file that is not there yet, and would slow every `deepcopy`."""
        for owner, name in ((builtins, "open"), (io, "open"), (os.path, "isfile"), (os.path, "exists")):
            _call_before(owner, name, self._note_file)
        _call_before(subprocess.Popen, "__init__", self._note_program)

    def _note_variable(self, name: str) -> None:
        if name not in self._variables:
            self._variables.add(name)
            if os.path.isabs(value := self._environment.get(name, "")):  # C code opens some files, such as a CA bundle
                self._note_file(value)
            self.on_new_variable()

    def _note_program(self, *_: object, **__: object) -> None:
        if not self._has_run_program:
            self._has_run_program = True
            self.on_new_variable()

    def _note_file(self, file: object = None, mode: str = "r", *_: object, **__: object) -> None:
        if not isinstance(file, str | os.PathLike) or "r" not in mode:
            return
        path = os.fsdecode(file)
        if path not in self._files and not path.startswith(self._unwatched):
            self._files[path] = _stamp(path)


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    is_file = stat.S_ISREG(status.st_mode)  # of a folder or a device, it only counts that it is there
    return (status.st_ino, status.st_size, status.st_mtime_ns) if is_file else ()


def _call_before(owner: object, name: str, note: Callable[..., None]) -> None:
    """From now on, `note` gets the arguments of each call of the function `owner.name`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def noted(*arguments: object, **options: object) -> object:
        note(*arguments, **options)
        return original(*arguments, **options)

    setattr(owner, name, noted)

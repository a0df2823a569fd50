"""Where the tool keeps its own files. They follow the XDG variables on every system, macOS too."""

import os
from pathlib import Path

from copilot.errors import UsageError
from copilot.text import short_digest


def xdg_home(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    # A relative value would point into the project.
    return Path(value) if os.path.isabs(value) else Path.home() / default


def config_dir() -> Path:
    return xdg_home("XDG_CONFIG_HOME", ".config") / "copilot"


def state_dir() -> Path:
    return xdg_home("XDG_STATE_HOME", ".local/state") / "copilot"


def cache_dir() -> Path:
    return xdg_home("XDG_CACHE_HOME", ".cache") / "copilot"


def existing_folder(given: str | Path, option: str = "-C") -> Path:
    """The real path of a folder that the user named."""
    folder = Path(os.path.realpath(given))
    if not os.path.isdir(folder):
        raise UsageError(f"There is no directory {given}. Check {option}.")
    return folder


def project_key(root: Path) -> str:
    return short_digest(os.fsencode(root), 16)


def project_state(root: Path, kind: str) -> Path:
    """The folder for one kind of stored thing of the project at `root`."""
    return state_dir() / "projects" / project_key(root) / kind


def all_projects_state(kind: str) -> list[Path]:
    return list((state_dir() / "projects").glob(f"*/{kind}"))


def make_private(folder: Path) -> None:
    """Create `folder`, and any missing parents, for the user alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


def private_opener(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

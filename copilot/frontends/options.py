"""The command line's options, each written once."""

import os
from pathlib import Path
from typing import Annotated

from copilot import config
from copilot.folders import existing_folder
from copilot.named_tuple import NamedTuple


class Flag(NamedTuple):
    usage: str  # its names, then that of its value if it takes one
    help: str

    @property
    def names(self) -> list[str]:
        return [word for word in self.usage.split() if word.startswith("-")]

    @property
    def value_name(self) -> str | None:
        return next((word for word in self.usage.split() if not word.startswith("-")), None)


class Options(NamedTuple):
    """A field that is named like a setting overrides it, unless it is None."""

    model: Annotated[str | None, Flag("-m --model NAME", "Any litellm name, or `local`.")] = None
    api_base: Annotated[str | None, Flag("--api-base URL", "The model's endpoint.")] = None
    profile: Annotated[str | None, Flag("--profile NAME", "The settings of [profiles.NAME].")] = None
    log: Annotated[str | None, Flag("--log FILE", "Record requests and replies.")] = None
    directory: Annotated[Path | None, Flag("-C --directory DIR", "The project root.")] = None
    added: Annotated[list[Path] | None, Flag("--add-dir DIR", "Another folder to read.")] = None
    yes: Annotated[bool | None, Flag("-y --yes", "Approve every patch.")] = None
    read_only: Annotated[bool | None, Flag("--read-only", "Allow no patch. Wins over --yes.")] = None
    check: Annotated[str | None, Flag("--check COMMAND", "Run this after edits.")] = None
    max_steps: Annotated[int | None, Flag("--max-steps N", "Requests with tools a turn (50).")] = None
    max_cost: Annotated[float | None, Flag("--max-cost USD", "The most that a turn costs.")] = None
    context_window: Annotated[int | None, Flag("--context-window N", "In tokens.")] = None
    reasoning_effort: Annotated[str | None, Flag("--reasoning-effort LEVEL", f"{', '.join(config.EFFORTS)}.")] = None

    files: Annotated[list[Path] | None, Flag("-f --file PATH", "Attach text or an image.")] = None
    latest: Annotated[bool, Flag("-c --continue", "Go on with this project's latest session.")] = False
    resume: Annotated[str | None, Flag("--resume ID", "Go on with the session of this id.")] = None

    json: Annotated[bool, Flag("--json", "Print JSON.")] = False
    events: Annotated[bool, Flag("--events", "Print JSON Lines as things happen.")] = False
    schema: Annotated[Path | None, Flag("--schema FILE", "Answer in JSON of this schema.")] = None
    diff: Annotated[bool, Flag("--diff", "Write nothing; print a patch for `git apply`.")] = False
    tool_choice: Annotated[str | None, Flag("--tool-choice CHOICE", "The first call: auto, any, none or a tool.")] = (
        None
    )
    quiet: Annotated[bool, Flag("-q --quiet", "Only errors and questions on stderr.")] = False
    no_stdin: Annotated[bool, Flag("-n --no-stdin", "Do not read stdin.")] = False
    extract: Annotated[bool, Flag("-x --extract", "Print only the answer's first fenced block.")] = False
    no_save: Annotated[bool, Flag("--no-save", "Save no session.")] = False

    force: Annotated[bool, Flag("--force", "Also if you have edited the files since.")] = False

    @property
    def root(self) -> Path:
        return existing_folder(self.directory or ".")

    @property
    def settings(self) -> config.Settings:
        return config.load(self._asdict())

    @property
    def added_folders(self) -> list[Path]:
        return [existing_folder(self.path_of(given), "--add-dir") for given in self.added or ()]

    @property
    def attachments(self) -> list[Path]:
        return [self.path_of(given) for given in self.files or ()]

    def path_of(self, given: Path) -> Path:
        """A path as the shell means it or, if there is nothing there, from the project root."""
        in_project = self.root / given
        return in_project if os.path.exists(in_project) and not os.path.exists(given) else given


OF_MODEL = ("model", "api_base", "profile", "log")
OF_AGENT = (
    *OF_MODEL,
    "directory",
    "added",
    "yes",
    "read_only",
    "check",
    "max_steps",
    "max_cost",
    "context_window",
    "reasoning_effort",
)
OF_CONVERSATION = (*OF_AGENT, "files", "latest", "resume")
OF_ASK = (
    *OF_CONVERSATION,
    "json",
    "events",
    "schema",
    "diff",
    "tool_choice",
    "quiet",
    "no_stdin",
    "extract",
    "no_save",
)
OF_FIND = ("directory", "json", "no_stdin")

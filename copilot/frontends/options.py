"""The command line's options, each written once."""

import os
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Option

from copilot import config
from copilot.folders import existing_folder


class Options(NamedTuple):
    """A field that is named like a setting overrides it, unless it is None."""

    model: Annotated[str | None, Option("-m", "--model", metavar="NAME", help="Any litellm name, or `local`.")] = None
    api_base: Annotated[str | None, Option("--api-base", metavar="URL", help="The model's endpoint.")] = None
    profile: Annotated[str | None, Option("--profile", metavar="NAME", help="The settings of [profiles.NAME].")] = None
    log: Annotated[str | None, Option("--log", metavar="FILE", help="Record requests and replies.")] = None
    directory: Annotated[Path | None, Option("-C", "--directory", metavar="DIR", help="The project root.")] = None
    added: Annotated[list[Path] | None, Option("--add-dir", metavar="DIR", help="Another folder to read.")] = None
    yes: Annotated[bool | None, Option("-y", "--yes", help="Approve every patch.")] = None
    read_only: Annotated[bool | None, Option("--read-only", help="Allow no patch. Wins over --yes.")] = None
    check: Annotated[str | None, Option("--check", metavar="COMMAND", help="Run this after edits.")] = None
    max_steps: Annotated[int | None, Option("--max-steps", metavar="N", help="Requests with tools a turn (50).")] = None
    max_cost: Annotated[float | None, Option("--max-cost", metavar="USD", help="The most that a turn costs.")] = None
    context_window: Annotated[int | None, Option("--context-window", metavar="N", help="In tokens.")] = None
    reasoning_effort: Annotated[
        str | None, Option("--reasoning-effort", metavar="LEVEL", help=f"{', '.join(config.EFFORTS)}.")
    ] = None

    files: Annotated[list[Path] | None, Option("-f", "--file", metavar="PATH", help="Attach text or an image.")] = None
    latest: Annotated[bool, Option("-c", "--continue", help="Go on with this project's latest session.")] = False
    resume: Annotated[str | None, Option("--resume", metavar="ID", help="Go on with the session of this id.")] = None

    json: Annotated[bool, Option("--json", help="Print JSON.")] = False
    events: Annotated[bool, Option("--events", help="Print JSON Lines as things happen.")] = False
    schema: Annotated[Path | None, Option("--schema", metavar="FILE", help="Answer in JSON of this schema.")] = None
    diff: Annotated[bool, Option("--diff", help="Write nothing; print a patch for `git apply`.")] = False
    tool_choice: Annotated[
        str | None, Option("--tool-choice", metavar="CHOICE", help="The first call: auto, any, none or a tool.")
    ] = None
    quiet: Annotated[bool, Option("-q", "--quiet", help="Only errors and questions on stderr.")] = False
    no_stdin: Annotated[bool, Option("-n", "--no-stdin", help="Do not read stdin.")] = False
    extract: Annotated[bool, Option("-x", "--extract", help="Print only the answer's first fenced block.")] = False
    no_save: Annotated[bool, Option("--no-save", help="Save no session.")] = False

    force: Annotated[bool, Option("--force", help="Also if you have edited the files since.")] = False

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

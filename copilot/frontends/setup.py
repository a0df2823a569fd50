"""Getting the chosen model ready, which may mean asking to download it."""

import sys
from pathlib import Path

from copilot.cancel import CancelToken
from copilot.config import Settings
from copilot.errors import UsageError
from copilot.frontends.streams import tell
from copilot.model.choose import Choice, choose
from copilot.model.client import HostedModel
from copilot.model.local import is_local

_WAYS = """Choose a model in one of these ways:
  set a key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY
  start Ollama with a model that calls tools
  pass --model NAME, with --api-base URL for your own server
  pass --model local to download the embedded model"""


def open_model(
    settings: Settings, cancel: CancelToken | None = None, *, quiet: bool = False, may_ask: bool = True
) -> tuple[HostedModel, list[str]]:
    """The model, and what the user should be told about it. Unless it `may_ask`, it leaves the terminal alone."""
    choice = choose(settings)
    weights = (
        _weights(choice, cancel or CancelToken(), quiet=quiet or not may_ask, may_ask=may_ask)
        if is_local(choice.model)
        else None
    )
    remarks = [] if choice.named else [f"Using {choice.model}: {choice.why}."]
    if weights and choice.model == "local":
        remarks.append(f"{weights.stem} is a small model for trying the tool and for offline use. Expect mistakes.")
    return HostedModel(choice, settings, str(weights) if weights else None), remarks


def _weights(choice: Choice, cancel: CancelToken, *, quiet: bool, may_ask: bool) -> Path:
    from copilot.model.local.weights import DOWNLOAD_SIZE, installed

    if path := installed(choice.model):
        return path
    if not choice.named:
        from copilot.frontends.terminal.question import confirm

        if not (may_ask and confirm(f"No model is set up. Download the embedded one, {DOWNLOAD_SIZE}?")):
            raise UsageError(f"No model is set up. {_WAYS}")
    return _download(cancel, quiet=quiet)


def _download(cancel: CancelToken, *, quiet: bool) -> Path:
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

    from copilot.frontends.terminal.styles import console_for
    from copilot.model.local.weights import download

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=console_for(sys.stderr), disable=quiet or not sys.stderr.isatty()) as progress:

        def report(what: str, done: int, total: int) -> None:
            cancel.raise_if_cancelled()
            if what not in tasks:
                tasks[what] = progress.add_task(what, total=total)
                if progress.disable and not quiet:
                    tell(what)
            progress.update(tasks[what], completed=done)

        return download(report)

"""`copilot doctor`: which model, why, and whether it can call a tool."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from copilot import __version__
from copilot.agent.calls import checked
from copilot.cancel import CancelToken
from copilot.config import Settings
from copilot.errors import CopilotError
from copilot.folders import config_dir, state_dir
from copilot.frontends.setup import open_model
from copilot.model.choose import choose
from copilot.model.host.environment import without_secrets
from copilot.model.protocol import Request
from copilot.model.text_calls import written_as_text
from copilot.tools import toolbox

_TRIAL = [
    {"role": "system", "content": "You are a coding assistant. Use your tools."},
    {"role": "user", "content": "Read the file hello.txt."},
]


def report(settings: Settings, root: Path) -> Iterator[str]:
    config = config_dir() / "config.toml"
    yield f"copilot    {__version__}, on Python {sys.version.split()[0]}"
    yield f"project    {root}"
    yield f"settings   {config}{'' if config.exists() else ' (not there)'}"
    for key, origin in settings.origins.items():
        yield without_secrets(f"           {key} = {getattr(settings, key)}, from {origin.removesuffix(f': {key}')}")
    yield f"state      {state_dir()}"
    choice = choose(settings)
    yield f"model      {choice.model} ({choice.why})"
    model, _ = open_model(settings)
    traits = model.fetch_traits(CancelToken())
    if model.target.weights:
        yield f"weights    {model.target.weights}"
    yield f"window     {traits.window:,} tokens; price {'known' if traits.priced else 'unknown'}"
    started = time.monotonic()
    stream = model.stream(Request(_TRIAL, [toolbox(envelope=False)["read_file"].schema("read_file")]), CancelToken())
    try:
        while True:
            next(stream)
    except StopIteration as end:
        calls = checked(written_as_text(end.value, ["read_file"]), set())
    if not any(call.name == "read_file" and not call.fault for call in calls):
        raise CopilotError(f"{model.name} answers, but made no tool call. Choose a model that supports tools.")
    yield f"tool call  works ({time.monotonic() - started:.1f} s)"

"""`copilot doctor`: which model, why, and whether it can call a tool."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from copilot import __version__
from copilot.agent.calls import checked
from copilot.cancel import CancelToken
from copilot.config import Settings, settings_file
from copilot.errors import CopilotError
from copilot.events import Json, Notice, Retry
from copilot.folders import state_dir
from copilot.frontends.setup import open_model
from copilot.model.choose import choose
from copilot.model.client import HostedModel
from copilot.model.protocol import Request
from copilot.model.secrecy import without_keys
from copilot.model.target import Target
from copilot.model.text_calls import written_as_text
from copilot.tools import toolbox

_TRIAL = [
    {"role": "system", "content": "You are a coding assistant. Use your tools."},
    {"role": "user", "content": "Read the file hello.txt."},
]


def report(settings: Settings, root: Path) -> Iterator[str]:
    """Each line comes as soon as it is known, so that an error stands below the last thing that worked."""
    secrets = Target("", api_key_env=settings.api_key_env)
    return (without_keys(line, secrets) for line in _lines(settings, root))


def _lines(settings: Settings, root: Path) -> Iterator[str]:
    yield f"copilot    {__version__}, on Python {sys.version.split()[0]}"
    yield f"project    {root}"
    yield f"settings   {settings_file()}{'' if settings_file().exists() else ' (not there)'}"
    for key, origin in settings.origins.items():
        value = f"{', '.join(settings.headers)} (values not shown)" if key == "headers" else getattr(settings, key)
        yield f"           {key} = {value}, from {origin.removesuffix(f': {key}')}"
    yield f"state      {state_dir()}"
    choice = choose(settings)
    yield f"model      {choice.model} ({choice.why})"
    model, _ = open_model(settings)
    traits = model.fetch_traits(CancelToken())
    if model.target.weights:
        yield f"weights    {model.target.weights}"
    else:
        yield from _way(model.way)
    yield f"window     {traits.window:,} tokens; price {'known' if traits.priced else 'unknown'}"
    yield from _trial(model)


def _way(way: Json) -> Iterator[str]:
    interface = ", by the Responses API" if way["uses_responses_api"] else ""
    yield f"endpoint   {way['endpoint'] or 'the usual one of its service'}{interface}"
    if way["is_key_withheld"]:
        yield f"key        none: {way['key_variable']} is the vendor's own, and api_key_env does not name it"
    else:
        yield f"key        {way['key_variable'] or way['sign_in'] or 'none'}"


def _trial(model: HostedModel) -> Iterator[str]:
    started = time.monotonic()
    stream = model.stream(Request(_TRIAL, [toolbox(envelope=False)["read_file"].schema("read_file")]), CancelToken())
    try:
        while True:
            match next(stream):
                case Retry(remark) | Notice(remark):
                    yield f"           {remark}"
    except StopIteration as end:
        calls = checked(written_as_text(end.value, ["read_file"]), set())
    if not any(call.name == "read_file" and not call.fault for call in calls):
        raise CopilotError(f"{model.name} answers, but made no tool call. `copilot models` lists those that can.")
    yield f"tool call  works ({time.monotonic() - started:.1f} s)"

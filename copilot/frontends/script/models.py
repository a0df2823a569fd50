"""`copilot models`: the models that the keys in hand can reach and that call tools."""

import os
from collections.abc import Iterator

from copilot.cancel import CancelToken
from copilot.config import Settings
from copilot.errors import CopilotError, ExitCode
from copilot.events import Json
from copilot.frontends.streams import tell
from copilot.model.choose import Choice, choose, ollama_url
from copilot.model.client import HostedModel
from copilot.model.local import is_local
from copilot.model.protocol import ModelError
from copilot.model.services import SERVICES
from copilot.model.target import provider_prefix
from copilot.text import printable

_HEADINGS = ("model", "window", "$/M in", "$/M out")


def list_models(settings: Settings, text: str) -> int:
    rows: dict[str, Json] = {}
    for model, is_expected in _one_of_each_service(settings):
        try:
            answer = model.listed(CancelToken())
        except ModelError as error:
            tell(str(error))
            continue
        if answer["is_unanswered"] and is_expected:
            instead = " These are the models that litellm knows for it." if answer["rows"] else ""
            tell(f"The endpoint for {model.name.partition('/')[0]} did not list its models.{instead}")
        rows = {row["name"]: row for row in answer["rows"]} | rows
    words = text.lower().split()
    found = [row for name, row in sorted(rows.items()) if all(word in name.lower() for word in words)]
    if not rows:
        raise CopilotError(
            "No model was found. Set a key such as ANTHROPIC_API_KEY, start Ollama, or use --model local."
        )
    if not found:
        raise CopilotError(f"None of the {len(rows)} models has {text} in its name.")
    print(printable(_table(found)))
    return ExitCode.OK


def _one_of_each_service(settings: Settings) -> Iterator[tuple[HostedModel, bool]]:
    """A model of each service that is set up, and whether its silence is worth a word."""
    if settings.model and not is_local(settings.model):
        yield HostedModel(choose(settings), settings), True
    elif settings.api_base:
        yield HostedModel(Choice("openai/any", settings.api_base, ""), settings), True
    named = provider_prefix(settings.model or ("openai/any" if settings.api_base else ""))
    others = settings._replace(api_key_env=None, headers={})  # these are for the named endpoint alone
    for provider, service in SERVICES.items():
        is_set_up = any(os.environ.get(name) for name in (*service.keys, *service.bases, *service.signs_of_use))
        if provider == "ollama_chat" != named:
            yield HostedModel(Choice("ollama_chat/any", ollama_url(), ""), others), is_set_up
        elif is_set_up and provider != named:
            yield HostedModel(Choice(f"{provider}/any", None, ""), others), True


def _table(rows: list[Json]) -> str:
    lines = [_HEADINGS, *map(_cells, rows)]
    width = max(len(line[0]) for line in lines)
    return "\n".join(name.ljust(width) + "".join(cell.rjust(11) for cell in cells) for name, *cells in lines)


def _cells(row: Json) -> tuple[str, ...]:
    prices = ["?" if price is None else f"{price * 1e6:.2f}" for price in (row["input_price"], row["output_price"])]
    return (" ".join(row["name"].split()), f"{row['window']:,}" if row["window"] else "?", *prices)

"""Plainly written `ask`, `find` and REPL command lines, read without typer, whose import is a third of a short run.

This only ever agrees with typer. Help, completion, every mistake and every other form are left to it.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, get_args

from copilot.frontends.options import OF_ASK, OF_CONVERSATION, OF_FIND, Options


def recognise(arguments: list[str]) -> Callable[[], int] | None:
    """The command, ready to run."""
    if any(name.endswith("_COMPLETE") for name in os.environ):
        return None
    if arguments[:1] == ["ask"] and (given := parse(arguments[1:], OF_ASK)):
        from copilot.frontends.script.ask import ask

        return partial(ask, *given)
    if arguments[:1] == ["find"] and (given := parse(arguments[1:], OF_FIND)):
        from copilot.frontends.script.find import find

        return partial(find, *given)
    if (given := parse(arguments, OF_CONVERSATION)) and not given[1]:
        from copilot.frontends.converse import converse

        return partial(converse, *given)
    return None


def parse(arguments: list[str], allowed: tuple[str, ...]) -> tuple[Options, list[str]] | None:
    """The options and the other words, if each option is one of `allowed` and is apart from its value."""
    hints = {field: get_args(Options.__annotations__[field]) for field in allowed}
    fields = {name: field for field, (_, flag) in hints.items() for name in flag.names}
    values: dict[str, Any] = {}
    words = []
    remaining = iter(arguments)
    for argument in remaining:
        if not argument.startswith("-"):
            words.append(argument)
            continue
        if not (field := fields.get(argument)):
            return None
        kind, flag = hints[field]
        try:
            values[field] = _converted(next(remaining), kind, values.get(field, [])) if flag.value_name else True
        except (StopIteration, ValueError):
            return None
    return Options(**values), words


def _converted(text: str, optional_kind: Any, earlier: Any) -> Any:
    kind, _ = get_args(optional_kind)
    return [*earlier, Path(text)] if kind == list[Path] else kind(text)

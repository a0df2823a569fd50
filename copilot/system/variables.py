"""Environment variables that are set only for our libraries, and that the user's own commands must not inherit."""

import os
from collections.abc import Mapping

_replaced: dict[str, str | None] = {}


def set_for_libraries(variables: Mapping[str, str]) -> None:
    for name, value in variables.items():
        _replaced.setdefault(name, os.environ.get(name))
        os.environ[name] = value


def of_the_user() -> dict[str, str]:
    return {name: value for name, value in {**os.environ, **_replaced}.items() if value is not None}

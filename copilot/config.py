"""The settings: what there is, and where their values come from. Nothing here reads the project."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from copilot.encoding import decode
from copilot.errors import UsageError
from copilot.folders import config_dir
from copilot.named_tuple import NamedTuple
from copilot.text import with_lf

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_SMALLEST_WINDOW = 2000
_LARGEST_AMOUNT = 1e9


class _Kind(NamedTuple):
    expected: str
    types: tuple[type, ...]
    from_text: Callable[[str], Any]
    holds: Callable[[Any], object] = lambda _: True
    is_secret: bool = False


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _are_headers(table: dict[str, Any]) -> bool:
    return all(
        re.fullmatch(r"[\w.-]+", name, re.ASCII) and isinstance(value, str) and value.isascii() and value.isprintable()
        for name, value in table.items()
    )


def _inline_table(text: str) -> Any:
    import tomllib

    return tomllib.loads(f"table = {text}")["table"]


_SWITCH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)
_TEXT = _Kind("text that is not empty", (str,), str, lambda value: value and "\0" not in value)
_FLAG = _Kind("true or false", (bool,), lambda text: _SWITCH.get(text.lower()))
_AMOUNT = _Kind("a number above 0", (int, float), float, lambda value: 0 < value < _LARGEST_AMOUNT)
_COUNT = _Kind("a whole number above 0", (int,), int, lambda value: value > 0)
_URL = _Kind("an http:// or https:// URL", (str,), str, _is_url)
_WINDOW = _Kind("a whole number of tokens, 2000 or more", (int,), int, lambda value: value >= _SMALLEST_WINDOW)
_EFFORT = _Kind(f"one of {', '.join(EFFORTS)}", (str,), str, EFFORTS.__contains__)
_VARIABLE = _Kind("the name of an environment variable", (str,), str, str.isidentifier, is_secret=True)
_HEADERS = _Kind('a table of text, such as { X-Team = "search" }', (dict,), _inline_table, _are_headers, is_secret=True)


class Settings(NamedTuple):
    """A field with a kind is a setting: a key of the file, a `COPILOT_*` variable, and perhaps an option."""

    model: Annotated[str | None, _TEXT] = None
    api_base: Annotated[str | None, _URL] = None
    api_key_env: Annotated[str | None, _VARIABLE] = None
    headers: Annotated[Mapping[str, str], _HEADERS] = {}
    profile: Annotated[str | None, _TEXT] = None
    yes: Annotated[bool, _FLAG] = False
    read_only: Annotated[bool, _FLAG] = False
    check: Annotated[str | None, _TEXT] = None
    check_timeout: Annotated[float, _AMOUNT] = 600
    max_steps: Annotated[int, _COUNT] = 50
    max_cost: Annotated[float | None, _AMOUNT] = None
    context_window: Annotated[int | None, _WINDOW] = None
    reasoning_effort: Annotated[str | None, _EFFORT] = None
    timeout: Annotated[float, _AMOUNT] = 600
    host: Annotated[bool, _FLAG] = True
    host_idle: Annotated[float, _AMOUNT] = 180  # minutes
    mask_secrets: Annotated[bool, _FLAG] = True
    assist: Annotated[bool | None, _FLAG] = None  # None: on for the embedded model
    log: Annotated[str | None, _TEXT] = None
    origins: Mapping[str, str] = {}  # for each key that was set, where
    profiles: tuple[str, ...] = ()  # the names that the file defines
    other_key_variables: tuple[str, ...] = ()  # each `api_key_env` of the file, in use or not

    @property
    def writes_unasked(self) -> bool:
        return self.yes and not self.read_only

    @property
    def key_variables(self) -> list[str]:
        """The environment variables that are known to hold keys."""
        return list(filter(None, [self.api_key_env, *self.other_key_variables]))


KINDS: dict[str, _Kind] = {
    name: hint.__metadata__[0] for name, hint in Settings.__annotations__.items() if hasattr(hint, "__metadata__")
}
# These describe one endpoint, so they must not outlive the model that they were set for.
ENDPOINT_KEYS = ("model", "api_base", "api_key_env", "headers", "context_window")


class _Given(NamedTuple):
    value: Any
    origin: str


def settings_file() -> Path:
    return config_dir() / "config.toml"


def load(flags: Mapping[str, Any]) -> Settings:
    """The settings file, overridden by its chosen profile, then by `COPILOT_*` variables, then by `flags`."""
    from_file, profiles = _read_file()
    from_caller = dict(_from_variables()) | dict(_from_flags(flags))
    chosen = (from_file | from_caller).get("profile")
    variables = [table["api_key_env"].value for table in (from_file, *profiles.values()) if "api_key_env" in table]
    if chosen:
        from_file = _overridden(from_file, _profile(profiles, chosen))
    return _settings(from_file | from_caller)._replace(profiles=tuple(profiles), other_key_variables=tuple(variables))


def with_profile(settings: Settings, name: str) -> Settings:
    """`settings` as they are now, with a profile in the place of the last. The endpoint stays, unless it names one."""
    chosen = _Given(name, "/model")
    from_file, profiles = _read_file()
    current = {key: _Given(getattr(settings, key), settings.origins.get(key, "")) for key in KINDS}
    for key, given in profiles.get(settings.profile or "", {}).items():
        if key not in ENDPOINT_KEYS and current[key] == given:
            current[key] = from_file.get(key, _Given(Settings._field_defaults[key], ""))
    switched = _settings(_overridden(current, _profile(profiles, chosen)) | {"profile": chosen})
    return switched._replace(profiles=settings.profiles, other_key_variables=settings.other_key_variables)


def _settings(given: dict[str, _Given]) -> Settings:
    values = {key: value for key, (value, _) in given.items()}
    origins = {key: origin for key, (_, origin) in given.items() if origin}
    return Settings(**values, origins=origins)


def _profile(profiles: dict[str, dict[str, _Given]], chosen: _Given) -> dict[str, _Given]:
    if chosen.value not in profiles:
        known = f"It has {', '.join(profiles)}." if profiles else "It has none."
        raise UsageError(f"{chosen.origin} names [profiles.{chosen.value}], which {settings_file()} lacks. {known}")
    return profiles[chosen.value]


def _overridden(base: dict[str, _Given], profile: dict[str, _Given]) -> dict[str, _Given]:
    """A profile that leads elsewhere takes along none of what was set for the other service."""
    if "api_base" in profile and "api_base" in base and profile["api_base"].value != base["api_base"].value:
        left_behind: tuple[str, ...] = ("api_key_env", "headers")
    elif "model" in profile and "model" in base and _provider(profile["model"].value) != _provider(base["model"].value):
        left_behind = ENDPOINT_KEYS
    else:
        left_behind = ()
    return {key: given for key, given in base.items() if key not in left_behind} | profile


def _provider(model: str | None) -> str | None:
    return model and model.partition("/")[0]


def _from_variables() -> Iterator[tuple[str, _Given]]:
    for key in KINDS:
        variable = f"COPILOT_{key.upper()}"
        if text := os.environ.get(variable, "").strip():
            yield key, checked(key, text, variable)


def _from_flags(flags: Mapping[str, Any]) -> Iterator[tuple[str, _Given]]:
    for key in KINDS:
        if flags.get(key) is not None:
            yield key, checked(key, flags[key], f"--{key.replace('_', '-')}")


def _read_file() -> tuple[dict[str, _Given], dict[str, dict[str, _Given]]]:
    """The file's own settings, and its profiles by name."""
    path = settings_file()
    table = _toml(path)
    profiles = table.pop("profiles", {})
    if not (isinstance(profiles, dict) and all(isinstance(profile, dict) for profile in profiles.values())):
        raise UsageError(f"{path}: profiles must hold tables, each headed [profiles.NAME].")

    def all_checked(values: dict[str, Any], prefix: str) -> dict[str, _Given]:
        return {key: checked(key, value, f"{path}: {prefix}{key}") for key, value in values.items()}

    return all_checked(table, ""), {name: all_checked(values, f"profiles.{name}.") for name, values in profiles.items()}


def _toml(path: Path) -> dict[str, Any]:
    try:
        text = decode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    if text is None:
        raise UsageError(f"{path} is not a text file.")
    import tomllib

    try:
        return tomllib.loads(with_lf(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None


def checked(key: str, value: Any, origin: str) -> _Given:
    """`value` as the setting `key` takes it, or an error that names `origin`."""
    if key not in KINDS:
        raise UsageError(f"{origin} is not a setting. The settings are {', '.join(KINDS)}.")
    kind = KINDS[key]
    try:
        parsed = kind.from_text(value.strip()) if isinstance(value, str) else value
    except ValueError:
        parsed = None
    if type(parsed) not in kind.types or not kind.holds(parsed):
        found = "" if kind.is_secret else f", not {value!r}"
        raise UsageError(f"{origin} must be {kind.expected}{found}.")
    return _Given(parsed, origin)

"""Which model to use, and why."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

from copilot.config import ENDPOINT_KEYS, Settings, checked, with_profile
from copilot.errors import UsageError
from copilot.model.target import provider_prefix
from copilot.named_tuple import NamedTuple


class Choice(NamedTuple):
    model: str
    api_base: str | None
    why: str
    named: bool = False


def choose(settings: Settings) -> Choice:
    if model := settings.model:
        api_base = settings.api_base or (ollama_url() if provider_prefix(model) == "ollama_chat" else None)
        return Choice(model, api_base, f"named by {settings.origins['model']}", named=True)
    for key in ("api_base", "api_key_env", "headers"):
        if getattr(settings, key):  # they must not go to whichever service happens to be found
            raise UsageError(f"{settings.origins[key]} is for an endpoint, but no model is named. Add --model NAME.")
    return _first_at_hand()


def _first_at_hand() -> Choice:
    from copilot.model.services import DEFAULTS, SERVICES

    for usual, model in DEFAULTS.items():
        for variable in (usual, *SERVICES[provider_prefix(model)].bearer_keys):
            if os.environ.get(variable, "").strip():
                return Choice(model, None, f"{variable} is set")
    url = ollama_url()
    if pulled := _ollama_model(url):
        return Choice(f"ollama_chat/{pulled}", url, f"Ollama runs at {url}")
    return Choice("local", None, "no key is set and no Ollama model was found")


def ollama_url() -> str:
    """litellm's variable, or else OLLAMA_HOST as Ollama reads it, where the scheme, host or port may be left out."""
    value = (os.environ.get("OLLAMA_API_BASE") or os.environ.get("OLLAMA_HOST", "")).strip().rstrip("/")
    if "://" in value:
        return value
    try:
        parts = urlsplit(f"//{value}")
        host = "127.0.0.1" if parts.hostname in (None, "0.0.0.0", "::") else parts.hostname
        return f"http://{f'[{host}]' if ':' in str(host) else host}:{parts.port or 11434}{parts.path}"
    except ValueError:
        raise UsageError(f"OLLAMA_HOST must be a host, host:port or URL, not {value!r}.") from None


def _ollama_model(url: str) -> str | None:
    """The most recently pulled model that calls tools and runs here. Ollama also lists its cloud's models."""
    from http.client import HTTPException
    from urllib.request import HTTPRedirectHandler, ProxyHandler, build_opener

    class NoRedirects(HTTPRedirectHandler):
        def redirect_request(self, *_: Any) -> None:
            return None

    def ask(path: str, body: dict[str, str] | None = None) -> Any:
        data = json.dumps(body).encode() if body else None
        with build_opener(ProxyHandler({}), NoRedirects).open(url + path, data, timeout=2) as reply:
            return json.load(reply)

    try:
        names: list[str] = [entry["name"] for entry in ask("/api/tags")["models"] if not entry.get("remote_host")]
        return next((n for n in names if "tools" in ask("/api/show", {"model": n}).get("capabilities", ())), None)
    except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
        return None


def switched(settings: Settings, name: str, api_base: str | None = None) -> Settings:
    """The settings after `/model NAME [API_BASE]`. What was set for one endpoint does not follow to another."""
    given = {"api_base": checked("api_base", api_base, "The endpoint after /model").value} if api_base else {}
    if name in settings.profiles:
        settings = with_profile(settings, name)
        name = settings.model or name
    else:
        given["model"] = checked("model", name, "The name after /model").value
    if name != settings.model and not _is_same_service(name, settings.model or ""):
        left_behind = set(ENDPOINT_KEYS)
    elif api_base and given["api_base"] != settings.api_base:
        left_behind = set(ENDPOINT_KEYS) - {"model"}
    else:
        left_behind = set() if name == settings.model else {"context_window"}
    values: dict[str, Any] = {key: Settings._field_defaults[key] for key in left_behind} | given
    origins = {key: origin for key, origin in settings.origins.items() if key not in left_behind}
    return settings._replace(**values, origins=origins | dict.fromkeys(["model", *given], "/model"))


def _is_same_service(first: str, second: str) -> bool:
    return _service_of(first) == _service_of(second) not in ("", "local")


def _service_of(model: str) -> str:
    """Most names with no provider in front may be any service's, and so are taken for none."""
    usual = "anthropic" if model.startswith("claude-") else "openai" if model.startswith("gpt-") else ""
    return provider_prefix(model) or usual

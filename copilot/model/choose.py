"""Which model to use, and why."""

import json
import os
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from copilot.config import Settings, with_profile
from copilot.errors import UsageError

DEFAULTS = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai/gpt-6.2-sol",
    "GEMINI_API_KEY": "gemini/gemini-flash-latest",
    "GROQ_API_KEY": "groq/openai/gpt-oss-120b",
    "OPENROUTER_API_KEY": "openrouter/openai/gpt-6.2-sol",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-flash",
    "MISTRAL_API_KEY": "mistral/mistral-large-latest",
    "XAI_API_KEY": "xai/grok-4.7",
}


class Choice(NamedTuple):
    model: str
    api_base: str | None
    why: str
    named: bool = False


def choose(settings: Settings) -> Choice:
    if model := settings.model:
        api_base = settings.api_base
        if not api_base and model.startswith(("ollama/", "ollama_chat/")) and "OLLAMA_API_BASE" not in os.environ:
            api_base = _ollama_url()
        return Choice(model, api_base, f"named by {settings.origins['model']}", named=True)
    if settings.api_base:
        raise UsageError(f"{settings.origins['api_base']} names an endpoint, but no model. Add --model openai/NAME.")
    for variable, model in DEFAULTS.items():
        if os.environ.get(variable):
            return Choice(model, None, f"{variable} is set")
    url = _ollama_url()
    if model := _ollama_model(url):
        return Choice(f"ollama_chat/{model}", url, f"Ollama runs at {url}")
    return Choice("local", None, "no key is set and no Ollama model was found")


def _ollama_url() -> str:
    """OLLAMA_HOST as Ollama reads it, where the scheme, the host or the port may be left out."""
    value = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/")
    if "://" in value:
        return value
    try:
        parts = urlsplit(f"//{value}")
        host = "127.0.0.1" if parts.hostname in (None, "0.0.0.0", "::") else parts.hostname
        return f"http://{f'[{host}]' if ':' in str(host) else host}:{parts.port or 11434}{parts.path}"
    except ValueError:
        raise UsageError(f"OLLAMA_HOST must be a host, host:port or URL, not {value!r}.") from None


def _ollama_model(url: str) -> str | None:
    """The most recently pulled model that calls tools."""
    from http.client import HTTPException
    from urllib.request import ProxyHandler, build_opener

    def ask(path: str, body: dict[str, str] | None = None) -> Any:
        data = json.dumps(body).encode() if body else None
        with build_opener(ProxyHandler({})).open(url + path, data, timeout=2) as reply:
            return json.load(reply)

    try:
        names: list[str] = [entry["name"] for entry in ask("/api/tags")["models"]]
        return next((n for n in names if "tools" in ask("/api/show", {"model": n}).get("capabilities", ())), None)
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return None


def switched(settings: Settings, name: str, api_base: str | None = None) -> Settings:
    """The settings after `/model NAME [API_BASE]`. An endpoint must not be sent another provider's key."""
    if name in settings.profiles and not api_base:
        return with_profile(settings, name)
    same_provider = name.rpartition("/")[0].split("/")[0] == (settings.model or "").rpartition("/")[0].split("/")[0]
    api_base = api_base or (settings.api_base if same_provider else None)
    return settings._replace(model=name, api_base=api_base, origins={**settings.origins, "model": "/model"})

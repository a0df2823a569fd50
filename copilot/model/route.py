"""From a model's name to its service, and to what litellm knows of it."""

import difflib
import re
from functools import lru_cache

from copilot.events import Json
from copilot.model import local
from copilot.model.endpoint import Endpoint, endpoint_for, require_login
from copilot.model.library import litellm, needs_responses_api
from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.services import EMBEDDED, IGNORE_API_BASE, SERVICES
from copilot.model.services.record import Service, Thinking
from copilot.model.target import Target, provider_prefix
from copilot.named_tuple import NamedTuple

UNKNOWN_WINDOW = 128_000
OLLAMA_WINDOW = 32_768
_ALSO_SPEAK_OPENAI = ("openai_like", "custom_openai")  # litellm's list lacks them
_needs_responses_api = lru_cache(maxsize=64)(needs_responses_api)


class Route(NamedTuple):
    target: Target
    provider: str  # as litellm names it
    name: str  # what follows the provider
    service: Service
    endpoint: Endpoint
    facts: Json  # the model's row in litellm's table, and over it what the service has told

    @property
    def plain_name(self) -> str:
        return _plain(self.name)

    @property
    def is_in_table(self) -> bool:
        return "litellm_provider" in self.facts

    @property
    def is_openai(self) -> bool:
        """Whether it is a model of OpenAI's, perhaps behind a gateway, and not just reached in OpenAI's way."""
        return self.provider == "openai" and (self.endpoint.is_home or self.facts.get("litellm_provider") == "openai")

    @property
    def is_claude(self) -> bool:
        return self.provider == "anthropic" or (self.provider != "openai" and "claude" in self.name)

    @property
    def is_free(self) -> bool:
        return self.service.is_own_server and not self.facts.get("is_remote")

    @property
    def uses_responses_api(self) -> bool:
        if self.facts.get("mode") == "responses" and self.provider in ("openai", "azure"):
            return True
        if self.provider == "openai" and self.endpoint.is_home and self.facts.get("supports_reasoning"):
            return True  # Chat Completions neither shows reasoning nor keeps it from one call to the next
        return _needs_responses_api(self.provider, self.name, self.target.reasoning_effort, self.endpoint.base)

    @property
    def is_plain_server(self) -> bool:
        """Whether it speaks Chat Completions, with a model for which litellm has nothing to adapt."""
        return self.service.takes_history_as_is and not (self.is_openai or self.uses_responses_api)

    @property
    def model(self) -> str:
        """The name to give litellm."""
        if self.is_plain_server:
            # The `openai/` route goes through OpenAI's SDK, which is slow to load and hides the closing `[DONE]`.
            return f"hosted_vllm/{self.name}"
        if self.uses_responses_api and not self.name.startswith("responses/"):
            return f"{self.provider}/responses/{self.name}"
        return f"{self.provider}/{self.name}"

    @property
    def thinking(self) -> Thinking:
        if self.uses_responses_api:
            return Thinking.SUMMARY
        is_in_a_cloud = self.is_claude and self.provider in ("bedrock", "vertex_ai", "azure_ai")
        return Thinking.CLAUDE if is_in_a_cloud else self.service.thinking

    @property
    def window(self) -> int:
        known, wanted = self.facts.get("max_input_tokens"), self.target.context_window
        if self.provider == "ollama_chat":  # it would cut, silently, what passes the length that it was trained for
            wanted = wanted or (known if self.facts.get("is_remote") else None) or OLLAMA_WINDOW
            return int(min(wanted, known or wanted))
        return wanted or known or UNKNOWN_WINDOW

    def knowing(self, facts: Json) -> "Route":
        return self._replace(facts=self.facts | facts)


def route_to(target: Target) -> Route:
    """Raises if the model is unknown, or if its key or its endpoint is missing."""
    if local.is_local(target.model):
        facts = {"max_input_tokens": local.WINDOW, "supports_vision": False}
        return Route(target, "hosted_vllm", "local", EMBEDDED, Endpoint(None, None), facts)
    require_login(target)
    provider, name = _parsed(target.model, has_base=bool(target.api_base))
    if target.api_base and provider in IGNORE_API_BASE:
        cure = "For a gateway, name the model as openai/NAME."
        raise ModelError(
            f"litellm sends {target.model} to its vendor whatever --api-base says. {cure}", ErrorKind.USAGE
        )
    service = SERVICES.get(provider) or _unlisted_service(provider, name)
    facts = {} if service.is_own_server else _table_row(provider, _plain(name))
    return Route(target, provider, name, service, endpoint_for(target, service), facts)


@lru_cache(maxsize=64)
def _parsed(model: str, *, has_base: bool) -> tuple[str, str]:
    """A model's provider and its own name."""
    if (prefix := provider_prefix(model)) in SERVICES:
        return prefix, model.partition("/")[2]
    try:
        name, provider, _, _ = litellm.get_llm_provider(model)
    except Exception:
        if has_base:
            return "openai", model
        cure = "Put its provider in front, as in anthropic/NAME, openai/NAME or ollama_chat/NAME, or use `local`."
        raise ModelError(f"The model {model} is unknown. {suggestion(model)}{cure}", ErrorKind.USAGE) from None
    return provider, name


def _unlisted_service(provider: str, name: str) -> Service:
    """A record for one of litellm's many other providers, from what litellm says that it needs."""
    model, stem = f"{provider}/{name}", provider.upper()
    _, _, found_key, home = litellm.get_llm_provider(model)
    missing = [key for key in litellm.validate_environment(model)["missing_keys"] if key.endswith("_API_KEY")]
    speaks_openai = bool(home) or provider in (*litellm.openai_compatible_providers, *_ALSO_SPEAK_OPENAI)
    return Service(
        keys=tuple(dict.fromkeys([*missing, f"{stem}_API_KEY"])),
        # If it has none to complain of, litellm has found the credentials, under whatever name.
        sign_in=f"the credentials for {provider}" if found_key or not (missing or speaks_openai) else "",
        bases={f"{stem}_API_BASE": "", f"{stem}_BASE_URL": ""},
        home=home,
        needs_base=speaks_openai and not home,  # litellm would send the request to OpenAI
        may_lose_tools=speaks_openai,
    )


def _table_row(provider: str, name: str) -> Json:
    """Not litellm's `get_model_info`, which asks some providers over the network."""
    row: Json = litellm.model_cost.get(f"{provider}/{name}") or litellm.model_cost.get(name) or {}
    return row


def _plain(name: str) -> str:
    """A model's name without the word that chooses one of its service's interfaces."""
    return re.sub("^(responses|converse|invoke)/", "", name)


@lru_cache(maxsize=1)
def tool_callers() -> dict[str, Json]:
    """The rows of the models in litellm's table that call tools, by their names with the provider in front."""
    rows = {}
    for name, row in litellm.model_cost.items():
        if row.get("supports_function_calling") and row.get("mode") in ("chat", "responses"):
            provider = row["litellm_provider"].removesuffix("_converse").partition("-")[0]
            rows[f"{provider}/{name.removeprefix(f'{provider}/')}"] = row
    return rows


def suggestion(model: str) -> str:
    """A sentence that names the known model nearest to `model`, if one is near."""
    known = tool_callers()
    names = [name for name in known if name.partition("/")[0] in SERVICES]
    spellings = {name if "/" in model else name.partition("/")[2]: name for name in reversed(names)}
    near = [] if model in known else difflib.get_close_matches(model, spellings, 1, 0.8)
    return f"Did you mean {spellings[near[0]]}? " if near else ""

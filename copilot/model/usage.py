"""What a reply took, in tokens and in money."""

import contextlib
import json
from typing import Any

from copilot.events import Json, Usage
from copilot.model.library import litellm
from copilot.model.route import Route
from copilot.text import tokens_in


def usage_of(route: Route, reports: list[Any], messages: list[Json], reply: Json) -> Usage:
    """What the service counted or, if it sent no counts, an estimate."""
    if any(report.prompt_tokens for report in reports):
        counted = max(reversed(reports), key=lambda report: report.prompt_tokens or 0)
        counted.completion_tokens = max(report.completion_tokens or 0 for report in reports)
    else:
        said = [reply["text"], reply["private"].get("reasoning_content", ""), *(c["arguments"] for c in reply["calls"])]
        counted = litellm.Usage(prompt_tokens=_estimate(messages), completion_tokens=sum(map(tokens_in, said)))
    cached = getattr(counted.prompt_tokens_details, "cached_tokens", None) or 0
    return Usage(counted.prompt_tokens, cached, counted.completion_tokens, _cost(route, counted, cached))


def _estimate(messages: list[Json]) -> int:
    parts = [message["content"] or "" for message in messages]
    texts = [part if isinstance(part, str) else part[-1].get("text", "") for part in parts]
    calls = [json.dumps(message["tool_calls"]) for message in messages if "tool_calls" in message]
    return sum(map(tokens_in, [*texts, *calls]))


def _cost(route: Route, counted: Any, cached: int) -> float | None:
    facts, reported = route.facts, getattr(counted, "cost", None)
    if isinstance(reported, int | float) and (reported or route.service.reports_cost):
        return float(reported)
    if route.is_free:
        return 0.0
    if (price := facts.get("input_cost_per_token")) is None:
        return None
    if route.is_in_table:
        # litellm knows of tiers and of writing to a cache, but not of one vendor's model under another's name.
        with contextlib.suppress(Exception):
            usage = counted if isinstance(counted, litellm.Usage) else litellm.Usage(**counted.model_dump())
            return float(sum(litellm.cost_per_token(f"{route.provider}/{route.plain_name}", usage_object=usage)))
    cached_price = facts.get("cache_read_input_token_cost") or price
    spent = (counted.prompt_tokens - cached) * price + cached * cached_price
    return float(spent + counted.completion_tokens * facts.get("output_cost_per_token", 0))

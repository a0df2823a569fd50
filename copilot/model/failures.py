"""A provider's failure as a short message with its cause and cure."""

import re
import time
from email.utils import parsedate_to_datetime
from typing import Any

from copilot.model.host.environment import without_secrets
from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.target import Target
from copilot.text import one_line

MAX_WAIT_SECONDS = 60
_OVERFLOW = (
    r"context.{0,12}(length|window|size|limit)|prompt is too long|input is too long|too many (input )?tokens"
    r"|maximum (prompt length|number of tokens)|reduce the length|request.too.large"
)
_SPENT = (
    r"insufficient.(quota|balance|credits|funds)|credit balance"
    r"|(budget|quota).{0,12}exceeded|exceeded your .{0,12}quota"
)
_BAD_KEY = r"api.key.(not valid|invalid)|(invalid|incorrect|missing).{0,12}api.key|api.key.{0,40}must be set"
_UNREACHABLE = ("ClientConnectorError", "ConnectError", "ConnectionRefusedError", "gaierror", "SSLError", "InvalidURL")


def explain(error: BaseException, target: Target, key_variable: str, *, streaming: bool) -> ModelError:
    causes = _causes(error)
    status = next((code for cause in causes if isinstance(code := getattr(cause, "status_code", None), int)), None)
    whole = str(error)
    said = _said(whole)
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    where = without_secrets(target.api_base or f"the endpoint of {target.model}")

    def mentions(pattern: str) -> bool:
        return bool(re.search(pattern, whole, re.IGNORECASE))

    if kinds.intersection(_UNREACHABLE):
        reason = _said(str(causes[-1]))
        return ModelError(f"Cannot connect to {where} ({reason}). Check that it runs, and --api-base and any proxy.")
    if kinds & {"TimeoutError", "TimeoutException"}:
        return ModelError(f"No word from {where} for {target.timeout:g} s. The `timeout` setting allows more.")
    if status in (401, 403) or mentions(_BAD_KEY):
        return ModelError(f"{target.model} refused the key: {said} Check {key_variable}.")
    # Gemini words its per-minute limit as spent quota, but then says when to come back.
    if status == 402 or (mentions(_SPENT) and not mentions("retry.?(in|delay|after)|per.(minute|second)")):
        return ModelError(f"The quota for {target.model} is spent: {said} Check the account behind {key_variable}.")
    may_overflow = status != 429 and ((status or 0) < 500 or mentions("exceed|too long"))
    if may_overflow and (status == 413 or "ContextWindowExceededError" in kinds or mentions(_OVERFLOW)):
        return ModelError(f"The request is too large for {target.model}: {said}", ErrorKind.OVERFLOW)
    if status == 404:
        return ModelError(f"{target.model} was not found at {where}: {said} Check --model and --api-base.")
    if status in (400, 422) and mentions("tool.choice"):
        return ModelError(f"{target.model} refused the request: {said}", ErrorKind.CANNOT_FORCE)
    if status in (408, 429) or (status or 0) >= 500 or (streaming and status is None):
        what = "is rate limited" if status == 429 else "broke off its reply" if streaming else f"failed ({status})"
        return ModelError(f"{target.model} {what}: {said}", ErrorKind.RETRYABLE, _retry_after(causes))
    return ModelError(f"{target.model} refused the request: {said}")


def _causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def _said(text: str) -> str:
    """The provider's own words, out of litellm's wrapping."""
    text = without_secrets(text).partition("Traceback")[0].partition(" Original exception:")[0]
    if inner := re.search(r"""["'](?:message|error)["']: ?(["'])((?:\\.|(?!\1).)+)\1""", text):
        text = inner[2]
    text = one_line(re.sub(r"litellm\.\w+: |\b\w+(Exception|Error)( -|:) ", "", text), 300)
    return text.rstrip(".") + "." if text else "no reason given."


def _retry_after(causes: list[BaseException]) -> float | None:
    for cause in causes:
        headers: Any = getattr(cause, "litellm_response_headers", None) or getattr(cause, "headers", None) or {}
        if value := next((value for name, value in headers.items() if name.lower() == "retry-after"), None):
            try:
                seconds = float(value) if value[0].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
            except ValueError:
                return None
            return min(max(seconds, 0), MAX_WAIT_SECONDS)
    return None

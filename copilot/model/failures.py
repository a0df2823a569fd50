"""A service's failure as a short message with its cause and cure."""

import re
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from typing import Any

from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.route import Route, suggestion
from copilot.model.secrecy import without_keys
from copilot.model.transport import RedirectError
from copilot.text import one_line

MAX_WAIT_SECONDS = 60
_MAX_TEXT = 20_000  # of an error, which may echo the whole request
_OVERFLOW = (
    r"context.{0,12}(length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens"
    r"|maximum (prompt length|number of tokens|model length)|reduce the length|input tokens exceed"
)
_SURE_OVERFLOW = r"context_length_exceeded|exceed.{0,40}context|context.{0,40}exceed|(prompt|input) is too long"
_TOO_LARGE = r"(request|payload|entity|body).too.(large|big)|payload size exceeds"
_SPENT = (
    r"insufficient.(quota|balance|credits|funds)|credit balance|(budget|quota).{0,12}exceeded"
    r"|exceeded your .{0,12}quota|(usage|spending) limits?\b"
)
_SPENT_FOR_TODAY = r"per.?day|daily|limit: 0\b"
_PASSING_LIMIT = r"retry.?(in|delay|after)|try again in|per.?(minute|second|base_model)"
_BAD_KEY = (
    r"api.key.(not valid|invalid|expired)|(invalid|incorrect|missing).{0,12}api.key|api.key.{0,40}must be set"
    r"|(locate|missing|default|load|resolve|no) .{0,20}credentials|security token|(sso|token).{0,30}expired"
)
_IMAGE = r"image|\bvision|multi.?modal|mmproj|content.{0,20}must be a string"
_BOTCHED_CALL = r"tool_use_failed|output_parse_failed|(parsing|parse) (the )?tool.call|failed to call a function"
_FORCING = r"tool.?choice"
_AGAINST_POLICY = r"invalid_prompt|content.?(policy|filter)"
_ECHO = r"""\\*["'](input|failed_generation)\\*["']:"""  # what follows is our words or the model's, not the service's
_UNREACHABLE = {
    "ClientHttpProxyError",
    "ProxyError",
    "ClientConnectorError",
    "ConnectError",
    "ConnectionRefusedError",
    "gaierror",
    "SSLError",
    "InvalidURL",
}
_NO_CREDENTIALS = {"GoogleAuthError", "NoCredentialsError", "ProfileNotFound", "SSOError", "TokenRetrievalError"}
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


class Failure:
    """What can be read from an exception of litellm's and from those that led to it."""

    def __init__(self, error: BaseException, route: Route, *, is_streaming: bool, has_images: bool) -> None:
        self._route, self._is_streaming, self._has_images = route, is_streaming, has_images
        self._model = route.target.model
        self._causes = _causes(error)
        self._kinds = {kind.__name__ for cause in self._causes for kind in type(cause).__mro__}
        # The first cause has the service's own status, which litellm changes: 413 to 429, for one.
        self._status = next(filter(None, map(_status_of, reversed(self._causes))), 0)
        self.text = without_keys("\n".join(map(_text_of, self._causes)), route.target)

    @property
    def may_blame_a_field(self) -> bool:
        return self._status in (400, 404, 413, 422) and not self._mentions(f"{_BOTCHED_CALL}|{_FORCING}")

    def explained(self) -> ModelError:
        rules: list[Callable[[], ModelError | None]] = [
            self._of_redirect,
            self._of_connection,
            self._of_botched_call,  # it quotes the model's words, which may look like any other failure
            self._of_credentials,
            self._of_quota,
            self._of_size,
            self._of_request,
            self._of_load,
        ]
        found = next(filter(None, (rule() for rule in rules)), None)
        what = "cannot be asked" if self._is_ours else "refused the request"
        return found or ModelError(f"{self._model} {what}: {self._said}")

    def _mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    @property
    def _is_ours(self) -> bool:
        """Whether it arose here, before any request. litellm calls that a 500 too."""
        first = self._causes[-1]
        return type(first).__module__ == "builtins" and not isinstance(first, OSError)

    @property
    def _said(self) -> str:
        return _own_words(self.text)

    @property
    def _where(self) -> str:
        base = self._route.endpoint.base or self._route.service.home
        return without_keys(base or f"the endpoint of {self._model}", self._route.target)

    @property
    def _credentials(self) -> str:
        endpoint = self._route.endpoint
        ways = [endpoint.key_variable] if endpoint.key else [self._route.service.sign_in, endpoint.key_variable]
        return ", or ".join(filter(None, ways))

    def _of_redirect(self) -> ModelError | None:
        if not (redirect := next((cause for cause in self._causes if isinstance(cause, RedirectError)), None)):
            return None
        location = one_line(without_keys(redirect.location, self._route.target), 200)
        return ModelError(
            f"{self._where} redirects to {location}, and the request was not sent on. "
            "If that is the service's new address, put it in --api-base. If it is a page to sign in, check the key."
        )

    def _of_connection(self) -> ModelError | None:
        if self._kinds & _NO_CREDENTIALS:  # looking for them may well have failed to connect
            return ModelError(f"Cannot sign in for {self._model}: {self._said} Check {self._credentials}.")
        if self._kinds & _UNREACHABLE:
            reason = _own_words(without_keys(str(self._causes[-1]), self._route.target)).rstrip(".")
            is_untrusted = "SSLCertVerificationError" in self._kinds
            cure = (
                "SSL_CERT_FILE can name its authority"
                if is_untrusted
                else "Check that it runs, and --api-base and any proxy"
            )
            return ModelError(f"Cannot connect to {self._where} ({reason}). {cure}.")
        if self._kinds & {"TimeoutError", "TimeoutException"}:
            silence = self._route.target.timeout
            return ModelError(f"No word from {self._where} for {silence:g} s. The `timeout` setting allows more.")
        return None

    def _of_credentials(self) -> ModelError | None:
        is_unpaid = self._status == 403 and self._mentions(_SPENT)
        if is_unpaid or not (self._status in (401, 403) or (self._status != 429 and self._mentions(_BAD_KEY))):
            return None
        if self._route.endpoint.is_key_withheld:
            variable = self._route.endpoint.key_variable
            return ModelError(
                f"{self._where} wants a key: {self._said} {variable} was not sent, as it is the vendor's own. "
                "Name the variable to send in the setting api_key_env."
            )
        if self._status == 403:
            cure = f"Check {self._credentials}, and that the account may use this model."
            return ModelError(f"{self._model} denied access: {self._said} {cure}")
        return ModelError(f"{self._model} refused the key: {self._said} Check {self._credentials}.")

    def _of_quota(self) -> ModelError | None:
        is_for_today = self._status == 429 and self._mentions(_SPENT_FOR_TODAY)
        # Gemini words its limit for a minute as spent quota, but then says when to come back.
        if self._status == 402 or is_for_today or (self._mentions(_SPENT) and not self._mentions(_PASSING_LIMIT)):
            cure = f"Check the account behind {self._credentials}, or choose another --model."
            return ModelError(f"The quota for {self._model} is spent: {self._said} {cure}")
        return None

    def _of_size(self) -> ModelError | None:
        is_refusal = 400 <= self._status < 500 and self._status != 429 and not self._mentions("throttl")
        if self._mentions(_SURE_OVERFLOW) and not self._mentions("deadline exceeded"):
            kind = ErrorKind.OVERFLOW
        elif self._status == 413 or self._mentions(_TOO_LARGE):
            kind = ErrorKind.TOO_LARGE
        elif is_refusal and ("ContextWindowExceededError" in self._kinds or self._mentions(_OVERFLOW)):
            kind = ErrorKind.OVERFLOW
        else:
            return None
        return ModelError(f"The request is too large for {self._model}: {self._said}", kind)

    def _of_botched_call(self) -> ModelError | None:
        if not self._mentions(_BOTCHED_CALL):
            return None
        return ModelError(f"{self._model} made a malformed tool call: {self._said}", ErrorKind.RETRYABLE, 0)

    def _of_request(self) -> ModelError | None:
        if self._has_images and self._status in (400, 404, 415, 422, 500) and self._mentions(_IMAGE):
            return ModelError(f"{self._model} refused an image: {self._said}", ErrorKind.IMAGE_REFUSED)
        if self._status in (400, 404, 422) and self._mentions(_FORCING):
            return ModelError(f"{self._model} refused the request: {self._said}", ErrorKind.CANNOT_FORCE)
        if self._status in (400, 404) and self._mentions("support.{0,10} (tool|function.call)"):
            return ModelError(f"{self._model} cannot call tools: {self._said} `copilot models` lists those that can.")
        if self._status == 404 or (self._status == 400 and self._mentions(r"(invalid|unknown|valid) model|model not")):
            return ModelError(f"{self._model} was not found at {self._where}: {self._said} {self._cure_for_name()}")
        return None

    def _cure_for_name(self) -> str:
        route = self._route
        if route.provider == "ollama_chat":
            return f"Run `ollama pull {route.name}`, or choose a --model from `copilot models`."
        near = "" if route.service.is_own_server else suggestion(f"{route.provider}/{route.plain_name}")
        return f"{near}Check --model and --api-base."

    def _of_load(self) -> ModelError | None:
        if self._status == 429 or self._mentions("throttl|rate.limit"):
            what = "is rate limited"
        elif self._mentions(_AGAINST_POLICY) or (self._is_ours and not self._is_streaming):
            return None
        elif self._is_streaming:
            what = "broke off its reply"
        elif self._status in (408, 409, 424, 498) or self._status >= 500:
            what = f"failed ({self._status})"
        else:
            return None
        waits = [*map(_wait_in_headers, self._causes), _wait_in_text(self.text)]
        wait = next((min(max(wait, 0), MAX_WAIT_SECONDS) for wait in waits if wait is not None), None)
        return ModelError(f"{self._model} {what}: {self._said}", ErrorKind.RETRYABLE, wait)


def _causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def _status_of(cause: BaseException) -> int | None:
    status = getattr(cause, "status_code", None) or getattr(getattr(cause, "response", None), "status_code", None)
    return status if isinstance(status, int) and status >= 400 else None


def _text_of(cause: BaseException) -> str:
    """An exception's message, and the body of the response, which has the codes that the message leaves out."""
    message = "" if type(cause).__name__.endswith("HTTPStatusError") else str(cause).partition("Traceback")[0]
    parts = [message, str(getattr(cause, "body", None) or "")]
    return "\n".join(re.split(_ECHO, part[:_MAX_TEXT], maxsplit=1)[0] for part in parts).strip()


def _own_words(text: str) -> str:
    """The service's own words, out of litellm's wrapping."""
    # A router passes on another service's error, as text inside its own.
    for field in ("raw", "message|error|detail|msg"):
        if inner := re.search(rf"""["'](?:{field})["']: ?(["'])((?:\\.|(?!\1).)+)\1""", text):
            return _own_words(re.sub(r"\\(.)", lambda escape: escape[1], re.sub(r"\\+n", " ", inner[2])))
    if title := re.search("<title>(.*?)</title>", text):  # a proxy's page
        text = title[1]
    else:
        text = text.strip().partition("\n")[0].partition(" Original exception:")[0]
    text = one_line(re.sub(r"litellm\.\w+: |\b\w+(Exception|Error)( -|:) |\b\w+Exception ", "", text), 300)
    return text.rstrip(".") + "." if text else "no reason given."


def _wait_in_headers(cause: BaseException) -> float | None:
    given: Any = getattr(cause, "litellm_response_headers", None) or getattr(cause, "headers", None) or {}
    headers = {name.lower(): str(value) for name, value in given.items()}
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return int(float(milliseconds)) / 1000
        if value := headers.get("retry-after"):
            return float(value) if value[0].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        pass
    return None


def _wait_in_text(text: str) -> float | None:
    """As in `try again in 1m2.5s`, `retry after 20 seconds` or `"retryDelay": "4s"`."""
    part = r"(\d+(?:\.\d+)?) ?(ms|[hms])"
    found = re.search(rf"(?:retry|try again)(?: in| after|Delay\W+) ?((?:{part})+)", text, re.IGNORECASE)
    if not found:
        return None
    return sum(float(number) * _SECONDS_IN[unit] for number, unit in re.findall(part, found[1].lower()))

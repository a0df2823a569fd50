"""Two rules for the HTTP requests that litellm makes for a reply. It has an option for neither.

It makes clients in many places, so the rules sit in httpx. They hold only inside `held_to`: the same process may
download weights, which takes redirects.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import httpx
from httpx._client import BaseClient

from copilot.named_tuple import NamedTuple

_REPEATS_THE_REQUEST = (307, 308)  # the other redirects turn it into a GET with no body


class RedirectError(Exception):
    def __init__(self, location: httpx.URL) -> None:
        super().__init__("redirected")
        self.location = str(location.copy_with(query=None, fragment=None))


class _Destination(NamedTuple):
    url: httpx.URL
    authorization: str | None  # from the user's own headers


_destination: ContextVar[_Destination | None] = ContextVar("destination", default=None)


@contextmanager
def held_to(base: str | None, headers: Mapping[str, str]) -> Iterator[None]:
    authorization = next((value for name, value in headers.items() if name.lower() == "authorization"), None)
    token = _destination.set(_Destination(httpx.URL(base or ""), authorization))
    try:
        yield
    finally:
        _destination.reset(token)


def _is_same_server(old: httpx.URL, new: httpx.URL) -> bool:
    is_upgrade = (old.scheme, old.port, new.scheme, new.port) == ("http", None, "https", None)
    return old.host == new.host and (is_upgrade or (old.scheme, old.port) == (new.scheme, new.port))


def _build_redirect(self: BaseClient, request: httpx.Request, response: httpx.Response) -> httpx.Request:
    """A redirect would take the user's code, and every header but `Authorization`, to wherever it points."""
    following = _usual_redirect(self, request, response)
    is_harmless = response.status_code in _REPEATS_THE_REQUEST and _is_same_server(request.url, following.url)
    if _destination.get() and request.method == "POST" and not is_harmless:
        raise RedirectError(following.url)
    return following


def _build_request(self: BaseClient, *arguments: Any, **options: Any) -> httpx.Request:
    """For many providers, litellm writes a key over the user's `Authorization` header, even when there is none."""
    request, destination = _usual_request(self, *arguments, **options), _destination.get()
    if destination and destination.authorization and _is_same_server(destination.url, request.url):
        request.headers["Authorization"] = destination.authorization
    return request


_usual_redirect, _usual_request = BaseClient._build_redirect_request, BaseClient.build_request
BaseClient._build_redirect_request = _build_redirect  # type: ignore[method-assign]
BaseClient.build_request = _build_request  # type: ignore[method-assign]

"""A model that is reached through the host."""

import contextlib
import itertools
from collections.abc import Generator
from typing import TYPE_CHECKING

from copilot.cancel import Background, CancelToken
from copilot.config import Settings
from copilot.events import CallPiece, Event, Json, Notice, Retry, Text, Thinking, Usage, Waiting
from copilot.model.choose import Choice
from copilot.model.host.connection import LOG_EVENTS, Connection
from copilot.model.protocol import ErrorKind, ModelError, RawCall, Reply, Request, Traits
from copilot.model.target import Target

if TYPE_CHECKING:
    from copilot.model.log import Log

RETRIES = 4


class HostedModel:
    def __init__(self, choice: Choice, settings: Settings, weights: str | None = None) -> None:
        self.target = _target(choice, settings, weights)
        self.known_traits: Traits | None = None
        self.way: Json = {}  # how it is reached; known along with the traits
        self._learned: Json = {}
        self._early_fetch: Background[Traits] | None = None
        self._log = _open_log(settings.log, self.target) if settings.log else None
        variables = [self.target.api_key_env] if self.target.api_key_env else []
        self._connection = Connection(
            self.target, use_host=settings.host, idle_minutes=settings.host_idle, variables=variables
        )

    @property
    def name(self) -> str:
        return self.target.model

    def start(self) -> None:
        self._connection.start()
        self._early_fetch = Background(lambda: self._fetch(CancelToken()))

    def fetch_traits(self, cancel: CancelToken) -> Traits:
        if self.known_traits or not (early := self._early_fetch):
            return self._fetch(cancel)
        try:
            return early.result(cancel)
        except Exception:
            self._early_fetch = None  # the next call asks anew, since the user may have cured the fault
            raise

    def _fetch(self, cancel: CancelToken) -> Traits:
        if not self.known_traits:
            answer = self._ask("describe", cancel)
            self._learned, self.way = answer["learned"], answer["way"]
            self.known_traits = Traits(**answer["traits"])
        return self.known_traits

    def listed(self, cancel: CancelToken) -> Json:
        """The models of this one's service, as `provider.models` gives them."""
        return self._ask("models", cancel)

    def stream(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        self.fetch_traits(cancel)
        if self._log:
            self._log.request(request)
        retries = itertools.count(1)
        while True:
            try:
                yield Waiting("Thinking")
                return (yield from self._attempt(request, cancel))
            except ModelError as error:
                if error.kind is not ErrorKind.RETRYABLE:
                    raise
                if (retry := next(retries)) > RETRIES:
                    cure = "try later, or another --model"
                    raise ModelError(f"{error} Gave up after {RETRIES} retries: {cure}.") from None
                wait = _backoff(retry) if error.wait is None else error.wait
                yield Retry(f"{error} Retry {retry} of {RETRIES} in {wait:.0f} s.")
                cancel.sleep(wait)

    def _attempt(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        arguments = request._asdict() | {"learned": self._learned}
        with contextlib.closing(self._exchange("complete", arguments, cancel)) as events:
            while (event := next(events))["type"] != "reply":
                match event["type"]:
                    case "text":
                        yield Text(event["text"])
                    case "thinking":
                        yield Thinking(event["text"])
                    case "call":
                        yield CallPiece(event["position"], event["name"], event["arguments"])
                    case "learned":
                        self._learned = event["learned"]
                        yield from map(Notice, event["notices"])
        calls = [RawCall(**call) for call in event["calls"]]
        return Reply(event["text"], calls, event["private"], event["truncated"], Usage(*event["usage"]))

    def _ask(self, action: str, cancel: CancelToken) -> Json:
        with contextlib.closing(self._exchange(action, {}, cancel)) as events:
            return next(event for event in events if event["type"] not in LOG_EVENTS)

    def _exchange(self, action: str, arguments: Json, cancel: CancelToken) -> Generator[Json, None, None]:
        try:
            with contextlib.closing(self._connection.exchange(action, arguments, cancel)) as events:
                for event in events:
                    if self._log and event["type"] not in ("text", "thinking", "call"):  # the reply has them whole
                        self._log.write(event["type"], event)
                    yield event
        except ModelError as error:
            if self._log:
                self._log.write("error", {"kind": error.kind, "message": str(error)})
            raise


def _target(choice: Choice, settings: Settings, weights: str | None) -> Target:
    target = Target(
        choice.model,
        context_window=settings.context_window,
        reasoning_effort=settings.reasoning_effort,
        timeout=settings.timeout,
        weights=weights,
        is_logged=bool(settings.log),
    )
    if weights:
        return target
    return target._replace(api_base=choice.api_base, api_key_env=settings.api_key_env, headers=dict(settings.headers))


def _open_log(path: str, target: Target) -> "Log":
    from copilot.model.log import Log

    return Log(path, target)


def _backoff(retry: int) -> float:
    import random  # the jitter keeps parallel callers from coming back together

    return 2.0 ** (retry - 1) * random.uniform(0.75, 1.25)

"""A model that is reached through the host."""

import contextlib
from collections.abc import Generator

from copilot.cancel import CancelToken
from copilot.config import Settings
from copilot.events import CallPiece, Event, Retry, Text, Thinking, Usage, Waiting
from copilot.model.choose import Choice
from copilot.model.host.connection import Connection
from copilot.model.protocol import ErrorKind, ModelError, RawCall, Reply, Request, Traits
from copilot.model.target import Target

RETRIES = 4


class HostedModel:
    def __init__(self, choice: Choice, settings: Settings, weights: str | None = None) -> None:
        self.target = Target(
            choice.model,
            None if weights else choice.api_base,
            settings.context_window,
            settings.reasoning_effort,
            settings.timeout,
            weights,
        )
        self._connection = Connection(self.target, use_host=settings.host, idle_minutes=settings.host_idle)
        self.known_traits: Traits | None = None

    @property
    def name(self) -> str:
        return self.target.model

    def start(self) -> None:
        self._connection.start()

    def fetch_traits(self, cancel: CancelToken) -> Traits:
        if not self.known_traits:
            with contextlib.closing(self._connection.exchange("describe", {}, cancel)) as events:
                self.known_traits = Traits(**next(events)["traits"])
        return self.known_traits

    def stream(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        for retry in range(1, RETRIES + 2):
            try:
                yield Waiting("Thinking")
                return (yield from self._attempt(request, cancel))
            except ModelError as error:
                if error.kind is not ErrorKind.RETRYABLE:
                    raise
                if retry > RETRIES:
                    cure = "try later, or another --model"
                    raise ModelError(f"{error} Gave up after {RETRIES} retries: {cure}.") from None
                import random  # the jitter keeps parallel callers from coming back together

                wait = 2 ** (retry - 1) * random.uniform(0.75, 1.25) if error.wait is None else error.wait
                yield Retry(f"{error} Retry {retry} of {RETRIES} in {wait:.0f} s.")
                cancel.sleep(wait)
        raise AssertionError

    def _attempt(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        with contextlib.closing(self._connection.exchange("complete", request._asdict(), cancel)) as events:
            while (event := next(events))["type"] != "reply":
                if event["type"] == "call":
                    yield CallPiece(event["position"], event["name"], event["arguments"])
                else:
                    yield (Text if event["type"] == "text" else Thinking)(event["text"])
        calls = [RawCall(**call) for call in event["calls"]]
        return Reply(event["text"], calls, event["private"], event["truncated"], Usage(*event["usage"]))

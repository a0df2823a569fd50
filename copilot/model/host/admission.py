"""Which callers a host may serve: those for whom all that it has read is the same. The others are sent elsewhere."""

import asyncio
from contextvars import ContextVar

from copilot.events import Json
from copilot.model.host import calls, registry
from copilot.model.host.connection import LOG_EVENTS
from copilot.model.host.inputs import Inputs


class _WrongHost(BaseException):
    """Stops a call at the very read of a variable that its caller has set otherwise. Libraries catch `Exception`."""


class _Call:
    def __init__(self, request: Json, send: calls.Send) -> None:
        self.environment = request["environment"]
        self.is_unanswered = True
        self._is_sent_on = False
        self._send = send
        self._loop = asyncio.get_running_loop()
        self._task = asyncio.current_task()

    def send(self, event: Json) -> None:
        if event["type"] not in LOG_EVENTS:
            self.is_unanswered = False
        if not self._is_sent_on:
            self._send(event)

    def send_elsewhere(self, reason: object) -> None:
        """Callers with the same `reason` meet at the same host. Any thread may call this."""
        assert self._task
        self.is_unanswered = False
        self._is_sent_on = True
        self._loop.call_soon_threadsafe(self._send, {"type": "elsewhere", "identity": registry.digest(reason)})
        self._loop.call_soon_threadsafe(self._task.cancel)


_current_call: ContextVar[_Call | None] = ContextVar("call", default=None)


class Admission:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._calls: set[_Call] = set()
        inputs.on_new_variable = self._review

    async def answer(self, request: Json, send: calls.Send) -> None:
        call = _Call(request, send)
        _current_call.set(call)
        self._calls.add(call)
        try:
            if differences := self._inputs.differences(call.environment):
                call.send_elsewhere(differences)
            else:
                await calls.answer(request, call.send)
        except _WrongHost:
            pass
        finally:
            self._calls.discard(call)

    def _review(self) -> None:
        """A variable is about to be read for the first time, which may disqualify calls that were let in."""
        is_reader_sent_on = False
        for call in self._calls.copy():
            if call.is_unanswered and (differences := self._inputs.differences(call.environment)):
                call.send_elsewhere(differences)
                is_reader_sent_on |= call is _current_call.get()
        if is_reader_sent_on:
            raise _WrongHost

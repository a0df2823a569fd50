"""These tests run litellm in their own process, which is quicker than a host for each set of keys."""

from typing import NamedTuple

import pytest

from copilot import config
from copilot.cancel import CancelToken
from copilot.events import Notice, Retry, Text, Thinking
from copilot.frontends.setup import open_model
from copilot.model.protocol import Reply, Request
from tests.services.fake import Fake

MESSAGES = [{"role": "system", "content": "Help."}, {"role": "user", "content": "Go."}]
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "look",
            "description": "Look.",
            "parameters": {"type": "object", "properties": {"path": {"type": "string"}}},
        },
    }
]


class Streamed(NamedTuple):
    reply: Reply
    events: list

    def _joined(self, kind):
        return "".join(event[0] for event in self.events if isinstance(event, kind))

    text = property(lambda self: self._joined(Text))
    thinking = property(lambda self: self._joined(Thinking))
    notices = property(lambda self: self._joined(Notice))
    retries = property(lambda self: self._joined(Retry))


class Impatient(CancelToken):
    """Notes each wait, and does not make it."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def sleep(self, seconds):
        self.waits.append(seconds)


def streamed(model, messages=MESSAGES, tools=TOOLS, cancel=None, **fields):
    stream, events = model.stream(Request(messages, tools, **fields), cancel or Impatient()), []
    try:
        while True:
            events.append(next(stream))
    except StopIteration as end:
        return Streamed(end.value, events)


def settings_for(fake, **flags):
    return config.load({"model": fake.kind.model, "api_base": fake.url, "host": False} | flags)


def model_of(fake, **flags):
    return open_model(settings_for(fake, **flags))[0]


@pytest.fixture
def serve(project, tmp_path, monkeypatch):
    """Starts a strict fake and sets its credentials. `project` closes it, and fails the test on any fault."""

    def start(name, script=()):
        project.opened.append(fake := Fake(name, script))
        for variable, value in fake.environment(tmp_path).items():
            monkeypatch.setenv(variable, value)
        return fake

    return start

"""What a message wants, in the model's own judgement, so that it may be in any human language."""

import json
from collections.abc import Generator
from enum import StrEnum, auto
from typing import NamedTuple

from copilot.agent.requester import Requester
from copilot.assist.replies import TEXT, fitting, record
from copilot.events import Event, Json
from copilot.model.protocol import ErrorKind, ModelError, Request
from copilot.text import one_line

_MESSAGE_CHARS, _EARLIER_CHARS = 600, 200


class Kind(StrEnum):
    ANSWER = auto()
    EDIT = auto()


class Intent(NamedTuple):
    keywords: str = ""  # in English, as most code is
    kind: Kind = Kind.ANSWER
    rename: tuple[str, ...] = ()  # an identifier and its new name


_SCHEMA = record(
    {
        "keywords": TEXT | {"maxLength": 80},
        "kind": TEXT | {"enum": [kind.value for kind in Kind]},
        "rename": {"type": "array", "items": TEXT, "maxItems": 2},
    }
)
_TASK = (
    "Sort a programmer's message about their project. Reply in JSON. keywords: a few English words to search the code "
    'for. kind: "answer" if they ask for information or text, "edit" if they want files changed or report a bug or a '
    "new requirement. rename: the old and the new name, only if they want a function, class or variable renamed."
)
_EXAMPLES = {
    "¿Cuánto dura una sesión?": Intent("session duration timeout"),
    "parse_date fails on empty input, can you fix it?": Intent("parse date empty", Kind.EDIT),
    "getUsr 应该叫 getUser": Intent("get user", Kind.EDIT, ("getUsr", "getUser")),
    "Write a commit message for this": Intent(),
    "Die Warteschlange fasst jetzt 50 Aufträge statt 20.": Intent("queue size capacity jobs", Kind.EDIT),
    "what do I change to get more logs": Intent("log level verbose"),
}


def intent_of(requester: Requester, message: str, earlier: str) -> Generator[Event, None, Intent | None]:
    """None if the server does not keep to schemas. Both texts must be masked.

    The request holds no code, and all but its end is constant, so a server's cache makes it quick.
    """
    messages: list[Json] = [{"role": "system", "content": _TASK}]
    for example, intent in _EXAMPLES.items():
        messages.append({"role": "user", "content": example})
        messages.append({"role": "assistant", "content": json.dumps(intent._asdict())})
    before = f"(Their message before, already dealt with: {one_line(earlier, _EARLIER_CHARS)})\n" if earlier else ""
    messages.append({"role": "user", "content": before + one_line(message, _MESSAGE_CHARS)})
    try:
        reply = yield from requester.aside(Request(messages, [], reply_schema=_SCHEMA))
    except ModelError as error:
        if error.kind is ErrorKind.RETRYABLE:  # it has had all its retries
            raise
        return None  # if the schema was not to blame, the next request meets the same error
    found = fitting(reply, _SCHEMA)
    return Intent(found["keywords"], Kind(found["kind"]), tuple(found["rename"])) if found else None

"""What a message wants, in the model's own judgement, so that it may be in any human language."""

import json
from collections.abc import Generator
from enum import StrEnum
from typing import NamedTuple

from copilot.agent.requester import Requester
from copilot.assist.replies import TEXT, fitting, record
from copilot.events import Event, Json
from copilot.model.protocol import ErrorKind, ModelError, Request
from copilot.text import one_line

_MESSAGE_CHARS, _EARLIER_CHARS = 600, 200


class Kind(StrEnum):
    """As the model says it. Given the word "question", it takes "Explain this" for a change."""

    QUESTION = "just_reply"
    CHANGE = "edit_code"


class Intent(NamedTuple):
    kind: Kind
    keywords: str  # in English, as most code is
    rename: tuple[str, ...] = ()  # an identifier and its new name


_SCHEMA = record(
    {
        "kind": TEXT | {"enum": [kind.value for kind in Kind]},
        "keywords": TEXT | {"maxLength": 80},
        "rename": {"type": "array", "items": TEXT, "maxItems": 2},
    }
)
_TASK = (
    "Sort a programmer's message about their project. Reply in JSON. "
    'kind: "edit_code" if any code or file must be added, changed, fixed or removed; "just_reply" if they want an '
    "answer, an explanation, a review or a summary. keywords: a few English words to search the code for. "
    "rename: the old and the new name, only if they want a function, class or variable renamed."
)
_EARLIER = "(Their message before: {})\n"
_EXAMPLES = {
    "¿Cuánto dura una sesión?": Intent(Kind.QUESTION, "session duration timeout"),
    "parse_date fails on empty input, can you fix it?": Intent(Kind.CHANGE, "parse date empty"),
    "Write a commit message for this": Intent(Kind.QUESTION, ""),
    "getUsr 应该叫 getUser": Intent(Kind.CHANGE, "get user", ("getUsr", "getUser")),
    "Add is_even(n) beside is_odd. It returns true for even n.": Intent(Kind.CHANGE, "is odd even"),
    "Describe the login flow": Intent(Kind.QUESTION, "login password"),
    "Die Warteschlange fasst jetzt 50 Aufträge statt 20.": Intent(Kind.CHANGE, "queue size capacity jobs"),
    _EARLIER.format("/plan cache the avatars") + "OK, go ahead.": Intent(Kind.CHANGE, "cache avatar"),
    _EARLIER.format("Raise the timeout to 30") + "who reads it?": Intent(Kind.QUESTION, "timeout"),
    "Exports only hold published posts. Which function drops the drafts?": Intent(Kind.QUESTION, "export draft"),
}


def intent_of(requester: Requester, message: str, earlier: str) -> Generator[Event, None, Intent | None]:
    """None if the server does not keep to schemas. Both texts must be masked.

    The request holds no code, and all but its end is constant, so a server's cache makes it quick.
    """
    messages: list[Json] = [{"role": "system", "content": _TASK}]
    for example, intent in _EXAMPLES.items():
        messages.append({"role": "user", "content": example})
        messages.append({"role": "assistant", "content": json.dumps(intent._asdict())})
    before = _EARLIER.format(one_line(earlier, _EARLIER_CHARS)) if earlier else ""
    messages.append({"role": "user", "content": before + one_line(message, _MESSAGE_CHARS)})
    try:
        reply = yield from requester.aside(Request(messages, [], reply_schema=_SCHEMA))
    except ModelError as error:
        if error.kind is ErrorKind.RETRYABLE:  # it has had all its retries
            raise
        return None  # if the schema was not to blame, the next request meets the same error
    found = fitting(reply, _SCHEMA)
    return Intent(Kind(found["kind"]), found["keywords"], tuple(found["rename"])) if found else None

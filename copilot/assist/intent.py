"""What a message wants, in the model's own judgement, so that it may be in any human language."""

import json
import re
from collections.abc import Generator
from enum import StrEnum

from copilot.agent.requester import Requester
from copilot.assist.replies import TEXT, fitting, record
from copilot.events import Event, Json
from copilot.model.protocol import ErrorKind, ModelError, Request
from copilot.named_tuple import NamedTuple
from copilot.text import one_line

ENGLISH_CHARS = 240  # a longer message is translated only in part
_MESSAGE_CHARS, _EARLIER_CHARS = 600, 200
_POLITE_REQUEST = re.compile(r"(?i)\b(?:(?:can|could|would|will|shall) (?:you|we)|please|(?:how|what) about)\b")


class Kind(StrEnum):
    """As the model says it. Given the word "question", it takes "Explain this" for a change."""

    QUESTION = "just_reply"
    CHANGE = "edit_code"


class Intent(NamedTuple):
    english: str  # the message, in the language of most code and of the model's best judgement
    kind: Kind
    rename: tuple[str, ...] = ()  # an identifier and its new name


_SCHEMA = record(
    {
        "english": TEXT | {"maxLength": ENGLISH_CHARS},
        "kind": TEXT | {"enum": [kind.value for kind in Kind]},
        "rename": {"type": "array", "items": TEXT, "maxItems": 2},
    }
)
_TASK = (
    "Sort a programmer's message about their project. Reply in JSON. english: the message in English. "
    'kind: "edit_code" if they report a bug, or if any code or file must be added, changed or removed; "just_reply" '
    "if they ask a question, or want an explanation, a review or a summary. "
    "rename: the old and the new name, only if they want a function, class or variable renamed."
)
_EARLIER = "(Their message before: {})\n"


def _as_is(message: str, kind: Kind, earlier: str = "") -> tuple[str, Intent]:
    return (earlier and _EARLIER.format(earlier)) + message, Intent(message, kind)


_SWITCH = "cnt says nothing. Switch to open_orders everywhere."
_EXAMPLES = [
    ("sendMail 最多重试几次", Intent("How many times does sendMail retry at most?", Kind.QUESTION)),
    _as_is("parse_date fails on empty input, can you fix it?", Kind.CHANGE),
    _as_is("Write a commit message for this", Kind.QUESTION),
    ("getUsr deve chamar-se getUser", Intent("getUsr should be called getUser", Kind.CHANGE, ("getUsr", "getUser"))),
    _as_is("Add is_even(n) beside is_odd. It returns true for even n.", Kind.CHANGE),
    _as_is("Describe the login flow", Kind.QUESTION),
    ("Die Liste fasst jetzt 50 Einträge statt 20.", Intent("The list now holds 50 entries, not 20.", Kind.CHANGE)),
    _as_is("OK, go ahead.", Kind.CHANGE, earlier="/plan cache the avatars"),
    _as_is("who reads it?", Kind.QUESTION, earlier="Raise the timeout to 30"),
    _as_is("Valid coupons are refused on their last day: expired says yes too early.", Kind.CHANGE),
    (_SWITCH, Intent(_SWITCH, Kind.CHANGE, ("cnt", "open_orders"))),
    _as_is("latest shows the oldest post on top, though the newest is wanted there", Kind.CHANGE),
    _as_is("I sometimes save a draft twice. What comes back the second time", Kind.QUESTION),
    _as_is("Exports only hold published posts. Which function drops the drafts?", Kind.QUESTION),
]


def intent_of(requester: Requester, message: str, earlier: str) -> Generator[Event, None, Intent | None]:
    """None if the server does not keep to schemas. Both texts must be masked.

    The request holds no code, and all but its end is constant, so a server's cache makes it quick.
    """
    messages: list[Json] = [{"role": "system", "content": _TASK}]
    for example, intent in _EXAMPLES:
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
    if not (found := fitting(reply, _SCHEMA)):
        return None
    kind = Kind.QUESTION if _only_asks(message, found["english"]) else Kind(found["kind"])
    return Intent(found["english"], kind, tuple(found["rename"]))


def _only_asks(message: str, english: str) -> bool:
    """A small model takes many a question for a bug report, and the worse mistake is to edit unasked."""
    has_question_mark = any(text.rstrip().endswith(("?", "？", "؟")) for text in (message, english))
    return has_question_mark and not _POLITE_REQUEST.search(f"{message} {english}")

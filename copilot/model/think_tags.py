"""Thinking that a server has left in a reply's text, between `<think>` and `</think>` at its start."""

import re
from enum import Enum, auto

from copilot.events import Json

_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
_MENTION = re.compile(r"(think|thinking|thought)(>|\]|\W{1,3}(tag|token|block))", re.IGNORECASE)
_LONE_END = "\n</think>\n\n"
_SENTENCE_ENDS = (
    ".",
    "!",
    "?",
    "\N{IDEOGRAPHIC FULL STOP}",
    "\N{FULLWIDTH EXCLAMATION MARK}",
    "\N{FULLWIDTH QUESTION MARK}",
)


class _Place(Enum):
    START = auto()
    INSIDE = auto()
    AFTER = auto()  # in the white space that follows the closing tag
    TEXT = auto()


class ThinkTags:
    """Splits streamed text into thinking and the rest, holding back only what may turn out to be part of a tag."""

    def __init__(self, *, expected: bool) -> None:
        self._place = _Place.START if expected else _Place.TEXT
        self._held = ""
        self._closing = ""
        self._since_opening: list[str] = []

    @property
    def unclosed(self) -> str:
        """All of the text, if it opened a tag and has not closed it."""
        return "".join(self._since_opening) if self._place is _Place.INSIDE else ""

    def split(self, piece: str) -> tuple[str, str]:
        """The thinking and the text that are certain, now that `piece` has come."""
        if self._place is _Place.TEXT:
            return "", piece
        self._held += piece
        self._since_opening.append(piece)
        if self._place is _Place.START:
            self._look_for_opening()
        thinking = self._take_thinking() if self._place is _Place.INSIDE else ""
        if self._place is _Place.AFTER:
            self._held = self._held.lstrip()
            self._place = _Place.TEXT if self._held else _Place.AFTER
        return thinking, self._take(len(self._held)) if self._place is _Place.TEXT else ""

    def finish(self) -> tuple[str, str]:
        rest = self._take(len(self._held))
        return (rest, "") if self._place is _Place.INSIDE else ("", rest)

    def _look_for_opening(self) -> None:
        start = self._held.lstrip()
        if opening := next((tag for tag in _TAGS if start.startswith(tag)), None):
            self._place, self._closing, self._held = _Place.INSIDE, _TAGS[opening], start.removeprefix(opening)
        elif not any(tag.startswith(start) for tag in _TAGS):
            self._place = _Place.TEXT

    def _take_thinking(self) -> str:
        thinking, closing, rest = self._held.partition(self._closing)
        if not closing:
            return self._take(max(len(self._held) - len(self._closing), 0))
        self._place, self._held = _Place.AFTER, rest
        return thinking

    def _take(self, length: int) -> str:
        taken, self._held = self._held[:length], self._held[length:]
        return taken


def split_at_lone_end(text: str) -> tuple[str, str]:
    """Thinking and text, where the chat template had put the opening tag in the prompt.

    A wrong split loses part of an answer, so only the very shape that such models write is taken for one.
    """
    thinking, _, rest = text.partition(_LONE_END)
    is_fenced = any(thinking.count(fence) % 2 for fence in ("```", "~~~"))
    is_quoted = is_fenced or _MENTION.search(thinking) or "</think>" in rest
    if rest.strip() and thinking.rstrip().endswith(_SENTENCE_ENDS) and not is_quoted:
        return thinking, rest.lstrip()
    return "", text


def mentions_tags(messages: list[Json]) -> bool:
    """Whether the user or a file has spoken of such tags, so that a reply may well quote one."""
    return any(_MENTION.search(str(message["content"])) for message in messages if message["role"] in ("user", "tool"))

"""Thinking that a server has left in a reply's text, between `<think>` and `</think>` at its start."""

from enum import Enum, auto

_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
_LONE_END = "\n</think>\n"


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

    def split(self, piece: str) -> tuple[str, str]:
        """The thinking and the text that are certain, now that `piece` has come."""
        if self._place is _Place.TEXT:
            return "", piece
        self._held += piece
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
    """Thinking and text, where the chat template had put the opening tag in the prompt."""
    thinking, end, rest = text.partition(_LONE_END)
    is_quoted = "<think>" in thinking or thinking.count("```") % 2
    return (thinking, rest.lstrip()) if end and rest.strip() and not is_quoted else ("", text)

"""How the prompt looks: queued messages, the text, a list of choices, and a status line."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import has_focus, is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.controls import SearchBufferControl
from prompt_toolkit.layout.processors import BeforeInput, HighlightIncrementalSearchProcessor, TabsProcessor
from prompt_toolkit.utils import get_cwidth

from copilot.frontends.terminal.picker import SHOWN_ROWS, Choice
from copilot.named_tuple import NamedTuple
from copilot.text import printable

PROMPT = "› "
_SHOWN_WAITING = 3


class Surroundings(NamedTuple):
    prompt: str
    status: str
    waiting: Sequence[str]  # what was typed and has not been used yet
    choices: Sequence[Choice]
    selected: int | None
    is_question: bool = False


def prompt_layout(draft: Buffer, answer: Buffer, describe: Callable[[], Surroundings]) -> Layout:
    describe_frame = lru_cache(maxsize=1)(lambda _: describe())  # each part of the layout asks several times a frame

    def surroundings() -> Surroundings:
        return describe_frame(get_app().render_counter)

    search = SearchBufferControl(ignore_case=True, input_processors=[BeforeInput("Search back: ", "class:quiet")])

    def text_of(buffer: Buffer, search: SearchBufferControl | None) -> Window:
        prompt = BeforeInput(lambda: printable(surroundings().prompt), "class:prompt")
        processors = [HighlightIncrementalSearchProcessor(), TabsProcessor(char1=" ", char2=" "), prompt]
        return Window(
            BufferControl(buffer, processors, search_buffer_control=search, preview_search=True),
            height=lambda: Dimension(max=max(_rows() // 2 - _SHOWN_WAITING - 3, 1)),
            get_line_prefix=lambda line, wraps: "  " if line or wraps else "",
            wrap_lines=True,
            dont_extend_height=True,
        )

    def lines(make: Callable[[Surroundings], list[StyleAndTextTuples]]) -> Window:
        def fragments() -> StyleAndTextTuples:
            return [fragment for line in make(surroundings()) for fragment in (*line, ("", "\n"))][:-1]

        return Window(FormattedTextControl(fragments), height=lambda: len(make(surroundings())))

    draft_window = text_of(draft, search)
    rows = [
        lines(_above),
        ConditionalContainer(draft_window, ~has_focus(answer)),
        ConditionalContainer(text_of(answer, None), has_focus(answer)),
        ConditionalContainer(Window(search, height=1), is_searching),
        lines(_below),
    ]
    return Layout(HSplit(rows, align=VerticalAlign.TOP), draft_window)


def _rows() -> int:
    return get_app().output.get_size().rows


def _fitted(text: str, used: int = 0) -> str:
    """One line that stays short of the right edge, where a resize would wrap it."""
    room = max(get_app().output.get_size().columns - used - 1, 1)
    text = printable(text[: room + 1]).replace("\n", " ").replace("\t", " ")
    if get_cwidth(text) <= room:
        return text
    while get_cwidth(text) >= room:
        text = text[:-1]
    return text + "…"


def _above(shown: Surroundings) -> list[StyleAndTextTuples]:
    waiting: list[StyleAndTextTuples] = [
        [("class:quiet", _fitted(f"  {text}"))] for text in shown.waiting[-_SHOWN_WAITING:]
    ]
    return waiting if shown.is_question else [[], *waiting]


def _below(shown: Surroundings) -> list[StyleAndTextTuples]:
    count = max(min(SHOWN_ROWS, _rows() // 3), 1)
    first = max((shown.selected or 0) - count + 1, 0)
    choices = shown.choices[first : first + count]
    labels = [_fitted(choice.label, 2 + min(get_cwidth(choice.remark) + 2, 20)) for choice in choices]
    width = max(map(get_cwidth, labels), default=0)
    lines: list[StyleAndTextTuples] = []
    for position, (choice, label) in enumerate(zip(choices, labels, strict=True), first):
        line: StyleAndTextTuples = [("", "  "), ("class:chosen" if position == shown.selected else "", label)]
        if choice.remark:
            line += [("", " " * (width - get_cwidth(label) + 2)), ("class:quiet", _fitted(choice.remark, width + 4))]
        lines.append(line)
    return [*lines, [("class:quiet", _fitted(shown.status))]]

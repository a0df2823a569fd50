"""Text that is being written, and what is known of how it got there."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History

from copilot.folders import make_private, private_opener
from copilot.named_tuple import NamedTuple
from copilot.text import counted, with_lf

_FOLDED_LINES, _FOLDED_CHARS = 20, 2000  # a longer paste shows as a label
_MAX_MENTION = 300
_MAX_STORED_CHARS = 100_000


class Entry(NamedTuple):
    """What Enter sent."""

    text: str
    shown: str  # with labels in the place of long pastes
    has_paste: bool = False
    typed_mentions: frozenset[str] = frozenset()  # each `@word` that was typed key by key, and its beginnings
    is_hurried: bool = False  # it came at once with its Enter, so it may have been pasted

    @property
    def message(self) -> str:
        """The text, without a space that only keeps it from being a command."""
        bare = self.text.lstrip()
        return bare if as_text(bare) != bare else self.text.lstrip("\n")


def as_text(text: str) -> str:
    """`text` behind a space if it would start a command. The space stays with it in the history."""
    return f" {text}" if text.startswith(("!", "/")) else text


class PromptHistory(FileHistory):
    """Private to the user, and with secrets masked. A history that cannot be saved lasts for this run."""

    def __init__(self, path: Path, mask: Callable[[str], str]) -> None:
        super().__init__(path)
        self._path, self._mask = path, mask

    def load_history_strings(self) -> list[str]:
        try:
            return list(super().load_history_strings())
        except OSError:
            return []

    def store_string(self, string: str) -> None:
        if len(string) <= _MAX_STORED_CHARS:
            with contextlib.suppress(OSError):
                make_private(self._path.parent)
                open(self._path, "a", opener=private_opener).close()
                super().store_string(self._mask(string))


class Draft:
    def __init__(self, history: History | None = None, completer: Completer | None = None) -> None:
        self.buffer = Buffer(
            history=history,
            completer=completer,
            complete_while_typing=True,
            on_text_insert=self._note_key,
            on_text_changed=self._note_change,
        )
        self._folded: dict[str, str] = {}  # by label
        self._typed_mentions: set[str] = set()
        self._pastes: list[str] = []

    @property
    def text(self) -> str:
        text = self.buffer.text
        for label, pasted in self._folded.items():
            text = text.replace(label, pasted)
        return text

    def paste(self, data: str) -> None:
        text = pasted = with_lf(data)
        if not self.buffer.cursor_position:
            text = as_text(text)
        lines = text.rstrip("\n").count("\n") + 1
        if lines > _FOLDED_LINES or len(text) > _FOLDED_CHARS:
            size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
            label = f"[paste {len(self._folded) + 1}: {size}]"
            self._folded[label], text = text, label
        self.buffer.insert_text(text, fire_event=False)
        self._pastes.append(pasted)

    def replace(self, text: str) -> None:
        self.buffer.document = Document(text)

    def put_back(self, entries: list[Entry]) -> None:
        """Put what was sent, but not used, before what is here. Joined texts are never a command."""
        if not entries:
            return
        texts = [text for text in (*(entry.text for entry in entries), self.buffer.text) if text]
        if len(texts) > 1:
            texts[0] = as_text(texts[0])
        self.replace("\n".join(texts))
        self._typed_mentions.update(*(entry.typed_mentions for entry in entries))

    def take(self, *, is_hurried: bool = False) -> Entry:
        """Empty the draft into the history."""
        # Typing `@.env.example` passes through `@.env`, which must not vouch for the same word in a paste.
        unpasted = (word for word in self._typed_mentions if not any(word in paste for paste in self._pastes))
        typed_mentions = frozenset(() if is_hurried else unpasted)
        entry = Entry(self.text.rstrip(), self.buffer.text.rstrip(), bool(self._pastes), typed_mentions, is_hurried)
        self.remember(entry.text)
        self._folded, self._typed_mentions, self._pastes = {}, set(), []
        return entry

    def remember(self, text: str) -> None:
        """Add to the history, and start afresh."""
        if text and self.buffer.history.get_strings()[-1:] != [text]:
            self.buffer.history.append_string(text)
        self.buffer.reset()

    def _note_key(self, buffer: Buffer) -> None:
        end = buffer.cursor_position
        recent = buffer.text[max(end - _MAX_MENTION, 0) : end]
        self._typed_mentions.update(recent[at:] for at, char in enumerate(recent) if char == "@")

    def _note_change(self, buffer: Buffer) -> None:
        if not buffer.text:
            self._typed_mentions, self._pastes = set(), []

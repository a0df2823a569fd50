"""A list that is searched by typing, and that may still be growing."""

from itertools import islice

from copilot.named_tuple import NamedTuple

SHOWN_ROWS = 8


class Choice(NamedTuple):
    value: str
    label: str
    remark: str = ""


class Picker:
    def __init__(self) -> None:
        self._choices: list[tuple[str, Choice]] = []  # each behind all its text in lower case
        self._query = ""
        self._position = 0

    def __len__(self) -> int:
        return len(self._choices)

    def add(self, choice: Choice) -> None:
        self._choices.append((" ".join(choice).casefold(), choice))

    def move(self, steps: int) -> None:
        self._position = max(self._position + steps, 0)

    def matches(self, query: str) -> tuple[list[Choice], int]:
        """The choices that hold every word of `query`, as far as they can show, and which of them is selected."""
        if query != self._query:
            self._query, self._position = query, 0
        first, *others = query.casefold().split() or [""]
        found = (choice for text, choice in self._choices if first in text and all(word in text for word in others))
        choices = list(islice(found, self._position + SHOWN_ROWS))
        self._position = max(min(self._position, len(choices) - 1), 0)
        return choices, self._position

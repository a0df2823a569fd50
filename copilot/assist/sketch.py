"""A change as a small model writes it best: some reasoning, then code in a block. Inside JSON, its code is worse."""

import contextlib
from textwrap import dedent

from copilot.assist.draft import Draft
from copilot.assist.excerpts import without_numbers
from copilot.assist.merging import Block, NoPlace, Source
from copilot.errors import Refusal
from copilot.text import bare_lines, fenced_blocks


class Sketch:
    hint = (
        "Say what the code does now and what it should do instead. Then give only the changed or new code in one code "
        "block, keeping the rest of its behaviour."
    )
    schema = None

    def __init__(self, paths: list[str], shown: str) -> None:
        """`paths` start with the likeliest. `shown` is the text in which the model saw parts of them."""
        self._paths = paths
        self._shown = {line.strip() for line in bare_lines(without_numbers(shown))}

    def fill(self, draft: Draft, reply: str) -> None:
        for given in self._paths:
            with contextlib.suppress(Refusal):  # it may be one that can only be read
                draft.open(given)
        for code in map(dedent, fenced_blocks(reply) if draft.texts else ()):
            pairs = [(Source(path, text, self._shown), Block(path, code)) for path, text in draft.texts.items()]
            source, block = max(pairs, key=lambda pair: pair[0].kinship(pair[1]))
            with contextlib.suppress(NoPlace):  # such as an example of use, or of output
                source.merge(block)
                draft.texts[source.path] = source.text

"""Putting the secrets that the user supplied back into what the model says, so that a filter's output is whole."""

import json
from collections.abc import Iterable, Iterator

from copilot.events import Done, Event, Text
from copilot.masking.masker import Masker
from copilot.text import map_strings


def unmasked(events: Iterable[Event], masker: Masker) -> Iterator[Event]:
    held = ""  # the end of the text so far, where that may be the start of a placeholder
    for event in events:
        if isinstance(event, Text):
            text = held + event.text
            end = len(text) - masker.unfinished_length(text)
            held = text[end:]
            if end:
                yield Text(masker.unmask_answer(text[:end]))
            continue
        if held:
            yield Text(masker.unmask_answer(held))
            held = ""
        yield _unmasked_outcome(event, masker) if isinstance(event, Done) else event


def _unmasked_outcome(done: Done, masker: Masker) -> Done:
    if done.data is None:
        return done._replace(answer=masker.unmask_answer(done.answer))
    data = map_strings(masker.unmask_answer, done.data)
    return done._replace(data=data, answer=json.dumps(data))

"""`copilot find`: the places in the code that a text is about, with no model."""

import os
from collections.abc import Generator

from copilot.cancel import CancelToken
from copilot.context.finding.corpus import THOROUGH
from copilot.context.finding.places import Place, places_of
from copilot.context.finding.query import parse_query
from copilot.context.finding.ranking import Ranking, rank
from copilot.errors import ExitCode, UsageError
from copilot.events import Event, Notice
from copilot.frontends.options import Options
from copilot.frontends.script.stdin import read_stdin
from copilot.frontends.streams import emit, emit_json, tell
from copilot.masking.masker import Masker
from copilot.system import signals
from copilot.text import printable
from copilot.workspace.files import Workspace


def find(options: Options, words: list[str]) -> int:
    workspace = Workspace(options.root, Masker(enabled=options.settings.mask_secrets))
    piped = "" if options.no_stdin or os.isatty(0) else read_stdin(quiet=False)[0]
    text = f"{' '.join(words)}\n{piped}".strip()
    if not text:
        raise UsageError(
            'There is nothing to find. Write it after the command, as in copilot find "...", or pipe it in.'
        )
    cancel = CancelToken()
    with signals.calling_on_stop(cancel.cancel):
        places = places_of(
            _telling_notices(rank(workspace, parse_query(workspace.masker.mask(text)), cancel, THOROUGH))
        )
    if options.json:
        emit_json([_as_json(place) for place in places])
    elif places:
        emit("".join(map(_as_line, places)).encode())
    if not places:
        tell("Nothing matches. Try other words, or names that the code may use.")
    return ExitCode.OK if places else ExitCode.FAILED


def _telling_notices(work: Generator[Event, None, Ranking]) -> Ranking:
    while True:
        try:
            event = next(work)
        except StopIteration as end:
            ranking: Ranking = end.value
            return ranking
        if isinstance(event, Notice):
            tell(event.text)


def _as_json(place: Place) -> dict[str, str | int]:
    return {"path": place.path, "start_line": place.first, "end_line": place.last, "name": place.name or place.heading}


def _as_line(place: Place) -> str:
    return printable(f"{place.path}:{place.line}: {place.heading}").replace("\n", "\\n") + "\n"

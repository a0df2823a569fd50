"""Running `grep`, and saying truthfully why it found nothing."""

import re
from contextlib import suppress
from itertools import chain, islice

from copilot.encoding import decode
from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.text import counted, shorten, weight_of
from copilot.tools.grep_report import files_report, hits_report
from copilot.tools.tool import Context, Result
from copilot.workspace.globs import path_and_glob
from copilot.workspace.search.hits import Search
from copilot.workspace.search.pattern import Readings, as_text, readings_of
from copilot.workspace.search.scope import Scope

_MAX_PATTERN_CHARS = 2000
_NOTES_CHARS = 450
_SAMPLED_FILES = 200
_NEEDS_RETURN = r"(?<!\\)(?:\\\\)*\\r(?![?*]|\\n)"  # `\r\n` is read as `\n`
_UNSEARCHED = " Hidden and binary files, links and unnamed dependencies are not searched."


class Query(NamedTuple):
    pattern: str
    path: str = "."
    glob: str = ""
    ignore_case: bool = False
    context: int = 0
    files_only: bool = False
    output_mode: str = "content"
    case_sensitive: bool = True
    multiline: bool = False
    literal: bool = False


def search(where: Context, query: Query) -> Result:
    if not query.pattern or len(query.pattern) > _MAX_PATTERN_CHARS or "\0" in query.pattern:
        raise Refusal(f"pattern must be 1 to {_MAX_PATTERN_CHARS:,} characters. To find file names, use list_dir.")
    path, glob = path_and_glob(where.workspace, query.path, query.glob)
    notes = []
    if glob and not where.workspace.is_folder(path):
        glob, notes = None, ["[Ignored: glob, since path is one file.]"]
    scope = Scope(where.workspace, path, glob, where.cancel)
    readings = readings_of(
        as_text(query.pattern) if query.literal else query.pattern,
        ignore_case=query.ignore_case or not query.case_sensitive,
        multiline=query.multiline,
    )
    searching = Search(scope, readings.tried)
    found = searching.run()
    if (first := next(found, None)) is None:
        result = _nothing_found(scope, readings, query.pattern)
    elif query.files_only or query.output_mode != "content":
        result = files_report(chain([first], found), where.budget - _NOTES_CHARS)
    else:
        result = hits_report(chain([first], found), query.context, where.budget - _NOTES_CHARS)
    if searching.reading and searching.reading.note:
        notes.append(searching.reading.note)
    if scope.skipped:
        names = ", ".join(scope.skipped)
        names = shorten(names, 200 if weight_of(names) == len(names) else 60)
        notes.append(f"[{counted(len(scope.skipped), 'path')} too large or unreadable to search: {names}]")
    # The totals stay last.
    return result._replace(content="\n".join([*notes, result.content]))


def _nothing_found(scope: Scope, readings: Readings, source: str) -> Result:
    """The pattern is not quoted: masking a guess at a secret would tell the model that the guess was right."""
    from copilot.workspace.search.near_names import near_names

    _refuse_if_nothing_was_searched(scope)
    place = scope.top or "the project"
    if scope.glob:
        place = f"{shorten(scope.glob.source, 100)} in {place}"
    if readings.fault:
        lines = [
            f"The pattern is not a valid RE2 regex ({readings.fault}), so it was searched as plain text, which does "
            f"not occur in {place}. RE2 has no lookaround or backreferences."
        ]
    elif re.search(_NEEDS_RETURN, source):
        lines = [f"Nothing found in {place}, but a search sees every line ending as \\n, so \\r cannot match."]
    elif scope.guessed and not source.isascii():
        lines = [
            f"Nothing found in {place}, but the encoding of {counted(len(scope.guessed), 'file')} is only a guess, as "
            f"of {next(iter(scope.guessed))}. If it is wrong, only ASCII can match there."
        ]
    elif scope.skipped:
        lines = [f"Nothing found in the rest of {place}."]
    else:
        lines = [f"No matches in {place}.{'' if scope.is_one_file else _UNSEARCHED}"]
    if near := near_names(scope, source):
        lines.append(f"Similar names that do occur: {', '.join(near)}.")
    return Result("\n".join(lines), "no hits")


def _refuse_if_nothing_was_searched(scope: Scope) -> None:
    if scope.is_one_file or scope.skipped:
        return
    count = 0
    for path in islice(scope.files(), _SAMPLED_FILES):
        count += 1
        with suppress(OSError, Refusal):
            if decode(scope.workspace.read_bytes(path)) is not None:
                return
    if not count and scope.glob:
        raise scope.glob.fits_nothing()
    if not count:
        raise Refusal(f"nothing was searched: {scope.top or 'the project'} holds no visible file.")
    if count < _SAMPLED_FILES:
        raise Refusal(f"nothing was searched: the {counted(count, 'file')} there hold no text, only binary data.")

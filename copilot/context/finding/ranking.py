"""The one ranking: the places in a project that a text is about."""

import math
from collections.abc import Generator

from copilot.cancel import CancelToken
from copilot.context.finding import file_scores, piece_scores
from copilot.context.finding.confidence import Confidence, confidence_in
from copilot.context.finding.corpus import QUICK, Effort, Reader, current_index, files_to_index, list_files
from copilot.context.finding.file_scores import FileEvidence, FileScorer, weighed
from copilot.context.finding.piece_scores import PieceEvidence, PieceScorer
from copilot.context.finding.pieces import Outline, Piece, outline_of
from copilot.context.finding.pointers import Pointer, pointers_of
from copilot.context.finding.query import Query
from copilot.events import Event
from copilot.named_tuple import NamedTuple
from copilot.workspace.files import Workspace

EXAMINED_FILES = 12
_LEADS = 20  # further files, known from the index alone
_SHORT_FILE_CHARS = 1000
_JUDGED_PIECES = 5
# How a file's score is made anew once its pieces are known: a share of the first, and the best that its pieces have.
_FIRST_PASS_SHARE, _BEST_TEXT, _BEST_NAME, _BEST_TITLE_PAIRS = 0.75, 2.2, 0.5, 0.45
_FILE_SHARE, _CROWDING = 0.65, 0.4  # in a piece's score: its file's score, less for a file of many pieces


class Scored(NamedTuple):
    path: str
    piece: Piece
    score: float  # a logarithm: one more is e times as likely to be wanted
    evidence: PieceEvidence


class Ranking(NamedTuple):
    files: list[str]  # best first; those with an outline come before those without
    outlines: dict[str, Outline]
    pieces: list[Scored]  # best first
    pointers: list[Pointer]
    confidence: Confidence
    query: Query


def rank(
    workspace: Workspace, query: Query, cancel: CancelToken, effort: Effort = QUICK
) -> Generator[Event, None, Ranking]:
    """It yields word of its progress when that is slow."""
    listed = list_files(workspace, query, effort, cancel)
    pointers = pointers_of(workspace, query, listed.files)
    shelves = files_to_index(workspace, listed, query, effort)
    if shelves is None:
        from copilot.context.finding.narrowing import narrowed_index

        index = yield from narrowed_index(workspace, listed.files, query, effort, cancel)
    else:
        index = yield from current_index(workspace, shelves, cancel)

    scorer = FileScorer(index, query)
    of_files = scorer.evidence(pointers)
    order = sorted(of_files, key=lambda path: -weighed(of_files[path], file_scores.WEIGHTS))
    cited = [pointer.path for pointer in pointers[: 2 if query.is_report else EXAMINED_FILES // 2]]
    order = list(dict.fromkeys(cited + order))
    outlines = _examine(Reader(workspace), order, effort, cancel)
    pointers = [_corrected(pointer, outlines[pointer.path]) for pointer in pointers if pointer.path in outlines]
    piece_scorer = PieceScorer(query, scorer, outlines, [pointer for pointer in pointers if pointer.first])
    of_pieces = piece_scorer.evidence()

    scores = {path: _file_score(of_files[path], of_pieces[path]) for path in outlines}
    pieces = [
        Scored(path, piece, _piece_score(scores[path], len(found), evidence), evidence)
        for path, found in of_pieces.items()
        for piece, evidence in zip(outlines[path].pieces, found, strict=True)
    ]
    pieces.sort(key=lambda scored: -scored.score)
    best = list(dict.fromkeys(_subjects(query, pointers) + sorted(scores, key=lambda path: -scores[path])))
    leads = [path for path in order if path not in outlines and of_files[path].text][:_LEADS]
    judged = [(path, outlines[path], piece) for path, piece, *_ in pieces[:_JUDGED_PIECES]]
    confidence = Confidence.SURE if pointers else confidence_in(query, scorer, judged)
    return Ranking(best + leads, outlines, pieces, pointers, confidence, query)


def _subjects(query: Query, pointers: list[Pointer]) -> list[str]:
    """The files that come first whatever their scores."""
    if query.is_report:
        return []
    return [one.path for one in pointers if one.namesakes == 1 and (query.opens_with_line or not one.first)]


def _file_score(evidence: FileEvidence, pieces: list[PieceEvidence]) -> float:
    return (
        _FIRST_PASS_SHARE * weighed(evidence, file_scores.WEIGHTS)
        + _BEST_TEXT * max(piece.text for piece in pieces)
        + _BEST_NAME * max(piece.name_terms for piece in pieces)
        + _BEST_TITLE_PAIRS * max(piece.title_pairs for piece in pieces)
    )


def _piece_score(of_file: float, pieces_in_file: int, evidence: PieceEvidence) -> float:
    return _FILE_SHARE * of_file - _CROWDING * math.log(pieces_in_file) + weighed(evidence, piece_scores.WEIGHTS)


def _examine(reader: Reader, order: list[str], effort: Effort, cancel: CancelToken) -> dict[str, Outline]:
    outlines: dict[str, Outline] = {}
    room = effort.examined_bytes
    for path in order[: EXAMINED_FILES * 2]:
        cancel.raise_if_cancelled()
        if len(outlines) == EXAMINED_FILES or room <= 0:
            break
        if text := reader.text(path):
            is_parsed = effort.parses_short_files or len(text) > _SHORT_FILE_CHARS  # loading the parser takes a while
            outlines[path] = outline_of(path, text, is_parsed=is_parsed)
            room -= len(text)
    return outlines


def _corrected(pointer: Pointer, outline: Outline) -> Pointer:
    """A traceback may be of another version. Where its line is not in the function that it names, the name wins."""
    named = [found for found in outline.definitions if found.name == pointer.function]
    if named and not any(found.first <= pointer.first <= found.last for found in named):
        line = min((found.line for found in named), key=lambda line: abs(line - pointer.first))
        return pointer._replace(first=line, last=line)
    size = len(outline.lines)
    return pointer._replace(first=0, last=0) if pointer.first > size else pointer._replace(last=min(pointer.last, size))

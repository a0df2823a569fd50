"""Hunks applied to a text."""

from itertools import groupby

from copilot.patch.locate import locate
from copilot.patch.match import Match
from copilot.patch.operations import NO_LIMITS, Hunk, Limits, PatchError
from copilot.patch.rewriting import ending_near, ending_of, rewritten
from copilot.patch.slips import refuse_elision, refuse_line_numbers
from copilot.text import bare_lines, split_lines


def apply_hunks(text: str, hunks: list[Hunk], limits: Limits = NO_LIMITS, *, verbatim: bool = False) -> str:
    """`verbatim`: the hunks' line endings are meant, so long as their old lines have the file's."""
    lines, bare = split_lines(text), bare_lines(text)
    hunks = [_without_mark(hunk) for hunk in hunks]
    placed = sorted(zip(locate(bare, hunks), hunks, strict=True), key=lambda pair: pair[0].line)
    _refuse_slips(bare, placed, limits)
    verbatim = verbatim and all(_matches_exactly(lines, match, hunk) for match, hunk in placed)
    had_final_newline = final_newline = not lines or bool(ending_of(lines[-1]))
    out: list[str] = []
    done = 0
    for match, hunk in placed:
        if match.line < done:
            raise PatchError(f"two hunks overlap at line {match.line + 1}. Join them into one.")
        out += lines[done : match.line]
        out += hunk.side("+") if verbatim else _new_lines(lines, bare, match, hunk)
        done = match.line + len(hunk.side("-"))
        if done == len(lines) and any(not ending_of(line) for sign, line in hunk.lines if sign != " "):
            final_newline = not hunk.side("+") or bool(ending_of(hunk.side("+")[-1]))
    out += lines[done:]
    if verbatim or not had_final_newline:  # a line with no ending may no longer be the last
        out = [line if ending_of(line) else line + ending_near(lines, len(lines)) for line in out]
    if out and not final_newline:
        out[-1] = out[-1].rstrip("\r\n")
    return "".join(out)


def _matches_exactly(lines: list[str], match: Match, hunk: Hunk) -> bool:
    old = hunk.side("-")
    return lines[match.line : match.line + len(old)] == old


def _new_lines(lines: list[str], bare: list[str], match: Match, hunk: Hunk) -> list[str]:
    out: list[str] = []
    at = match.line
    for is_context, group in groupby(hunk.lines, key=lambda signed: signed[0] == " "):
        old, new = _bare_sides(Hunk(list(group)))
        if is_context:
            out += lines[at : at + len(old)]
        else:
            changed = rewritten(old, bare[at : at + len(old)], new, match.shift)
            out += [line.text + ending_near(lines, max(at + line.beside, match.line)) for line in changed]
        at += len(old)
    return out


def _bare_sides(hunk: Hunk) -> tuple[list[str], list[str]]:
    return [line.rstrip("\r\n") for line in hunk.side("-")], [line.rstrip("\r\n") for line in hunk.side("+")]


def _refuse_slips(bare: list[str], placed: list[tuple[Match, Hunk]], limits: Limits) -> None:
    refuse_elision([_bare_sides(hunk) for _, hunk in placed], is_prose=limits.is_prose)
    for match, hunk in () if limits.is_table else placed:
        refuse_line_numbers(*_bare_sides(hunk), bare, match.line)


def _without_mark(hunk: Hunk) -> Hunk:
    """A diff made by a program shows the byte order mark on line 1, where it is no part of the text."""
    if hunk.position != 0:
        return hunk
    return hunk._replace(lines=[(sign, line.removeprefix("\ufeff")) for sign, line in hunk.lines])

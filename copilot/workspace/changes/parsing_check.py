"""Whether a change makes a file unparsable."""

import json
import os
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from copilot.patch.diff import changed_spans
from copilot.patch.notebook import is_notebook, sections_of
from copilot.text import bare_lines, one_line, well_formed, with_lf
from copilot.workspace.syntax import language_of

_LONG_CHARS = 100_000  # in a longer file, the changed blocks are tried alone first
_MAX_CHARS = 8_000_000
_CONTINUES_BLOCK = r"(?:else|elif|except|finally)\b"


def broken_by(path: str, before: str, after: str) -> str | None:
    """What is wrong with `after`, if it does not parse although `before` did.

    The answer can quote the text, so what is meant for the model must be masked first.
    """
    if is_notebook(path) and (fault := _broken_cell(before, after)):
        return fault
    if len(after) > _LONG_CHARS and _changed_blocks_parse(path, before, after):
        return None
    fault = _fault(path, after)
    return fault if fault and not (before and _fault(path, before)) else None


def _broken_cell(before: str, after: str) -> str | None:
    old, new = sections_of(before) or [], sections_of(after) or []
    if not re.search(r'"(?:name|language)": ?"python', after):
        return None
    old_sources, new_sources = {cell.text for cell in old}, {cell.text for cell in new}
    replaced = [cell.text for cell in old if cell.kind == "code" and cell.text not in new_sources]
    if any(_fault("cell.py", source) for source in replaced):
        return None
    for cell in new:
        has_magic = re.search(r"(?m)^[ \t]*[%!?]|= *[%!]|\?$|\bawait\b|\basync\b", cell.text)  # IPython's own syntax
        is_new_code = cell.kind == "code" and cell.text not in old_sources
        if is_new_code and not has_magic and (fault := _fault("cell.py", cell.text)):
            return f"cell {cell.number}, {fault}"
    return None


def _changed_blocks_parse(path: str, before: str, after: str) -> bool:
    """Whether both versions of each changed top-level block parse alone. If so, the whole need not be parsed."""
    if not before or language_of(path) in (None, "php"):  # without its opening tag, any PHP parses as text
        return False
    old, new = bare_lines(before), bare_lines(after)
    spans = list(changed_spans(old, new))
    blocks = [
        *_blocks_around(new, [(c, d) for _, _, c, d in spans]),
        *_blocks_around(old, [(a, b) for a, b, _, _ in spans]),
    ]
    saves_time = sum(map(len, blocks)) < len(after)
    return saves_time and not any(_fault(path, block) for block in blocks)


def _blocks_around(lines: list[str], ranges: list[tuple[int, int]]) -> Iterator[str]:
    """The top-level blocks that hold or touch `ranges`. No line is in two of them."""
    done = 0
    for first, last in ranges:
        if last < done:
            continue
        start = next((n for n in range(first - 1, done, -1) if _opens_block(lines[n])), done)
        done = next((n for n in range(last + 1, len(lines)) if _opens_block(lines[n])), len(lines))
        yield "\n".join([*lines[start:done], ""])


def _opens_block(line: str) -> bool:
    return line[:1].isalpha() and not re.match(_CONTINUES_BLOCK, line)


def _fault(path: str, text: str) -> str | None:
    if len(text) > _MAX_CHARS:
        return None
    text = well_formed(text)
    try:
        if parser := _PARSERS.get(os.path.splitext(path)[1].lower()):
            parser(text)
        elif language := language_of(path):
            _parse_with_grammar(text, language)
    except SyntaxError as error:
        return f"syntax error at line {error.lineno}: {one_line(error.msg)}"
    except (ValueError, RecursionError, MemoryError) as error:
        return f"syntax error: {one_line(str(error))}"
    return None


def _parse_with_grammar(text: str, language: str) -> None:
    from ast_grep_py import SgRoot

    if not text.strip():
        return
    # A token that the parser had to make up is a leaf with no text. Reading every inner node's text would be quadratic.
    is_leaf = {"not": {"has": {"not": {"kind": "ERROR"}}}}
    made_up: Any = [is_leaf, {"regex": "^$"}]
    if node := SgRoot(with_lf(text), language).root().find(any=[{"kind": "ERROR"}, {"all": made_up}]):
        raise ValueError(f"near line {node.range().start.line + 1}")


def _parse_python(text: str) -> None:
    import symtable  # tree-sitter lets wrong indentation pass, and `ast` spends most of its time making objects

    with warnings.catch_warnings(action="ignore"):
        symtable.symtable(text, "<text>", "exec")


def _parse_toml(text: str) -> None:
    import tomllib

    tomllib.loads(text)


def _parse_yaml(text: str) -> None:
    import yaml

    try:
        for _ in yaml.parse(text, yaml.CSafeLoader):  # events only: no tag is resolved and no alias expanded
            pass
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _parse_xml(text: str) -> None:
    from xml.parsers import expat

    try:
        expat.ParserCreate().Parse(text, True)
    except expat.ExpatError as error:
        raise ValueError(error) from None


_PARSERS: dict[str, Callable[[str], object]] = {
    ".py": _parse_python,
    ".pyi": _parse_python,
    ".json": json.loads,
    ".ipynb": json.loads,
    ".toml": _parse_toml,
    ".yaml": _parse_yaml,
    ".yml": _parse_yaml,
    ".xml": _parse_xml,
    ".svg": _parse_xml,
}

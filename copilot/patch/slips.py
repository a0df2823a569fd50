"""Text that a model writes and does not mean: a comment that stands for code, and a read's line numbers."""

import re
from itertools import pairwise

from copilot.patch.diff import changed_spans
from copilot.patch.operations import PatchError

_COMMENT_OPENERS = ("#", "//", "/*", "{/*", "<!--", "--", ";", "%", "(*", '"""', "'''", "{#", "<%#", "*")
# What a line says to a reader: a comment that is alone or in an empty body, words between dots, or a note in brackets.
_REMARK = (
    r"(?:\.\.\.|pass|.*(?:\{(?=.*\}\W*$)|: *(?:\.\.\.|pass)))?"
    r"\s*(?:#+|//+|\{?/\*+|<!--|--|;+|%+|\(\*|\"\"\"|'''|\{#|<%#)"
    r"\s*[(\[<]?(?P<comment>.*)"
    r"|[(\[<]?(?P<dotted>(?:\.\.\.|…) \(?\w+(?: \w+)*\)?(?: ?\.\.\.| ?…|(?<= unchanged)))[)\]>]?$"
    r"|[\[(](?P<note>\w+(?: \w+)+(?: ?\.\.\.)?)[\])]$"
)
_DOTS = r"(?:\.\.\.|…)"
_SKIPPED = r"(?:rest|remain\w*|existing|previous|other|original|unchanged|unmodified|same|omitted|no changes?)\b"
_CODE = r"(?:code|file|function|method|class|logic|implementation|body|content|import|line|test)(?:e?s)?\b"
_LEFT_AS_IT_IS = (
    rf"(?:the |keep |leave |all |your )*{_SKIPPED}(?: \w+){{0,5}}? ?"
    r"\b(?:unchanged|the same|as before|as is|omitted|here)\b\W*$"
)
# Remarks that hardly ever mean anything else.
_SURE = (
    rf"(?i){_DOTS}(?:\W*$|.*\b{_SKIPPED})"
    rf"|(?:the |keep |leave |all |your )*{_SKIPPED}(?: \w+){{0,5}}? ?{_DOTS}\W*$"
    rf"|(?=(?:the )?(?:rest|no changes?|same)\b|.*\b{_CODE}){_LEFT_AS_IT_IS}"
    r"|(?:the )?rest of (?:the )?(?:code|file|function|method|class|implementation)\W*$"
    r"|unchanged\W*$"
)
# Remarks that are also written in earnest, and so count only where code goes missing.
_LIKELY = (
    rf"(?i){_DOTS}"
    r"|(?:\w+,? ){0,4}\(?(?:unchanged|unmodified|untouched|not changed|omitted|elided|snip(?:ped)?|truncated"
    r"|for brevity|as (?:before|above|it was)|(?:stays?|remains?) the same)\)?(?: \w+){0,2}\W*$"
    r"|no (?:other |further )?(?:changes?|modifications?)\b(?: \w+){0,4}\W*$"
    r"|(?:the |keep |leave |all |your )*(?:existing|previous|original|remaining|rest of)(?: \w+){0,3}? "
    r"(?:code|logic|implementation|methods|functions|content|imports|body|lines|tests)\W*$"
)
_NUMBERED = r" *([0-9]{1,9})(?:\t|→|$)(.*)"
_PROSE_ENDINGS = (".md", ".mdx", ".markdown", ".rst", ".adoc")
_TABLE_ENDINGS = (".tsv", ".tab", ".csv", ".dat", ".data", ".conll", ".conllu")


def refuse_elision(edits: list[tuple[list[str], list[str]]], *, is_prose: bool) -> None:
    """Refuse if one of a file's `edits`, each its old lines and its new, puts "... unchanged" in the place of code.

    A manual's examples have such remarks on purpose, so in prose they count only where lines go missing.
    """
    moved = {line.strip() for old, _ in edits for line in old}
    for old, new in edits:
        spans = list(changed_spans(old, new))
        if not any(_code_lines(old[a:b]) for a, b, _, _ in spans):
            continue
        for a, b, c, d in spans:
            loses_code = _code_lines(old[a:b]) > _code_lines(new[c:d])
            if is_prose and not loses_code:
                continue
            for line, following in pairwise([*map(str.strip, new[c:d]), ""]):
                if line not in moved and _stands_for_code(_remark(line), following, loses_code):
                    raise PatchError(f"`{line}` would replace real code. Write that code out, or make a smaller edit.")


def _stands_for_code(remark: str, following: str, loses_code: bool) -> bool:
    """`following` is the next new line. A test may say "the original is unchanged" above the code that checks it."""
    if not remark:
        return False
    if re.match(_LEFT_AS_IT_IS, remark, re.IGNORECASE) and (loses_code or not following[:1].isalpha()):
        return True
    return bool(re.match(_SURE, remark) or (loses_code and re.match(_LIKELY, remark)))


def _remark(line: str) -> str:
    found = re.match(_REMARK, line) if len(line) < 200 else None
    return (found["comment"] or found["dotted"] or found["note"] or "") if found else ""


def _code_lines(lines: list[str]) -> int:
    return sum(bool(line) and not line.startswith(_COMMENT_OPENERS) for line in map(str.strip, lines))


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_ENDINGS)


def is_table(path: str) -> bool:
    """Whether a file of this name may well have numbers in its first column."""
    return path.lower().endswith(_TABLE_ENDINGS)


def refuse_line_numbers(old: list[str], new: list[str], file: list[str], start: int) -> None:
    """Refuse `new` lines that are numbered as a read numbers them. They replace `old`, at line `start` of `file`."""
    kept = set(old)
    added = [(place, line) for place, line in enumerate(new, start + 1) if line.strip() and line not in kept]
    numbered = [(place, found) for place, line in added if (found := re.match(_NUMBERED, line))]
    with_text = [found[2] for _, found in numbered if found[2]]
    if not with_text or 2 * len(numbered) < len(added) or _has_columns([line for _, line in added]):
        return
    numbers = [int(found[1]) for _, found in numbered]
    ascending = sum(second == first + 1 for first, second in pairwise(numbers))
    is_own_number = bool(file) and numbers[0] == numbered[0][0]
    looks_numbered = is_own_number or (ascending and 2 * ascending >= len(numbers) - 1)
    if looks_numbered and not any(re.match(r" *[0-9]+[\t→]", line) for line in file):
        raise PatchError(
            f"the new lines start with line numbers ({numbers[0]} and a tab), as read_file shows them. Leave those "
            "out. If they are data, write the first such line alone, and the rest in another call."
        )


def _has_columns(lines: list[str]) -> bool:
    """Whether the lines have as many tab-separated fields each, and a heading or too many of them for a read."""
    fields = {len(re.findall(r"[^\t]\t", line)) for line in lines}
    return len(fields) == 1 and (fields != {1} or not re.match(_NUMBERED, lines[0]))

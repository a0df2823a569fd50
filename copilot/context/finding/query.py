"""What a question, a bug report or a traceback says about where to look."""

import math
import re
from itertools import pairwise

from copilot.context.finding.terms import STOP_WORDS, count_terms, name_key, terms_in
from copilot.named_tuple import NamedTuple

# How much of each end of a long text is searched for words, and for paths. A failure is usually at a log's end.
_END_CHARS, _END_CHARS_FOR_PATHS = 12_000, 100_000
_TITLE_CHARS = 300
_MAX_TERMS, _MAX_NAMES, _MAX_MENTIONS = 150, 100, 100
_TITLE_BONUS, _SENTENCE_BONUS = 4.0, 2.0
_REPORT_WORDS, _OPENING_LINES = 40, 6

_IDENTIFIER = re.compile(r"(?<!\w)[^\W\d]\w{0,80}")
_PLAIN_WORD = re.compile(r" [^\W\d_]+(?= )")
_PATH = r"[\w@+.\\/-]"
# `File "a.py", line 3`, `a.js:3:14`, `A.java:3`, `a.cs:line 3`, `a.ts(3,14)`, `a.php on line 3`, `a.py#L3`, `a.py:3-9`
_FILE = re.compile(
    rf"(?<!{_PATH})({_PATH}{{1,300}})(?:(?:\"?,? (?:on |at )?lines? |:line |:|\(|#L)(\d{{1,7}})(?:-L?(\d{{1,7}}))?)?"
)

# A plain question needs none of these, so they are compiled only for a text that does.
_FENCED = r"(?s)```.*?(?:```|\Z)"
# What a form for bug reports adds: its comments, its headings, and lists of versions.
_BOILERPLATE = (
    r"<!--[^<>]{0,1000}-->|\n(?:#+ |\*\*).{0,60}(?=\n)|\n[^\w\n]{0,6}[\w .-]{1,30}[:=]+ *(?:v?\d+\.\d.*|None(?=\s))"
)
_JVM_FRAME = r"\bat (?:[\w.@-]{1,80}/{1,2})?((?:[a-z_]\w{0,80}\.){1,20})[\w$]{1,200}\.[\w$<>]{1,200}\("
_PYTHON_FRAME = r'File "[^"\n]{1,300}", line \d+, in (\w+)'


class Mention(NamedTuple):
    """Something that may be a file's path."""

    path: str
    first: int = 0  # the lines that it points at, if any
    last: int = 0
    function: str = ""  # that a traceback says the line is in


class Query(NamedTuple):
    text: str
    title: str
    terms: dict[str, float]  # with their weights
    title_terms: list[str]  # in order
    names: dict[str, str]  # the identifiers that are written like code, by `name_key`
    title_names: frozenset[str]  # the `name_key` of every word of the title
    mentions: list[Mention]  # a traceback's innermost frame comes first
    is_report: bool  # it explains at length, so the places that it cites are evidence rather than its subject
    opens_with_line: bool  # it starts with `path:line` or a traceback, which is then its subject
    has_subject: bool = False  # code came with it, which it is probably about

    @property
    def is_small_talk(self) -> bool:
        """Nothing but stop words, or one word, as a greeting is in any language."""
        is_one_word = len(self.text) < 20 and " " not in self.text and len(self.terms) < 3
        return (is_one_word or not self.terms) and not (self.names or self.mentions)


def parse_query(text: str) -> Query:
    """The first line of `text` is taken for its title."""
    mentions = _mentions(_ends(text, _END_CHARS_FOR_PATHS))[:_MAX_MENTIONS]
    text = _ends(text.strip(), _END_CHARS)
    lines = text.split("\n")
    title = next(filter(terms_in, lines[:3]), lines[0])  # `why?` is no title for what is piped after it
    title = (lines[-1] if title.startswith("Traceback (") else title)[:_TITLE_CHARS]
    own_text = re.sub(_BOILERPLATE, "", text) if len(lines) > 1 or "<!--" in text else text
    prose = re.sub(_FENCED, "", own_text) if "```" in own_text else own_text
    sentences = list(filter(_is_sentence, prose.split("\n")))
    is_report = sum(len(line.split()) for line in sentences) > _REPORT_WORDS
    terms = _weighted_terms(own_text, title, sentences)
    names = dict(list(_names(own_text).items())[:_MAX_NAMES])
    words = map(name_key, _IDENTIFIER.findall(title))
    return Query(
        text=text,
        title=title,
        terms=terms,
        title_terms=terms_in(title),
        names=names,
        title_names=frozenset(key for key in words if key not in STOP_WORDS or key in names or not terms),
        mentions=mentions,
        is_report=is_report,
        opens_with_line=not is_report and any(found.first for found in _mentions("\n".join(lines[:_OPENING_LINES]))),
    )


def _ends(text: str, size: int) -> str:
    return text if len(text) <= 2 * size else f"{text[:size]}\n{text[-size:]}"


def _is_sentence(line: str) -> bool:
    return not line.startswith(("    ", "\t", "  File ")) and len(_PLAIN_WORD.findall(line)) >= 4


def _weighted_terms(text: str, title: str, sentences: list[str]) -> dict[str, float]:
    """What the writer says counts for more than the code and output that they paste."""
    weights = {term: 1 + math.log(count) for term, count in count_terms(text).items()}
    for part, bonus in ((title, _TITLE_BONUS), ("\n".join([title, *sentences]), _SENTENCE_BONUS)):
        for term in weights.keys() & terms_in(part):
            weights[term] += bonus
    for first, second in pairwise(terms_in(title)):  # `delivery date` may be `deliveryDate` in the code
        weights.setdefault(first + second, _TITLE_BONUS)
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:_MAX_TERMS])


def _names(text: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for found in _IDENTIFIER.finditer(text):
        word, (start, end) = found[0], found.span()
        before, after = text[max(start - 2, 0) : start], text[end : end + 2]
        is_compound = "_" in word or (word[1:] != word[1:].lower() and not word.isupper())
        is_marked = before.endswith(("`", "::")) or after.startswith(("(", "::"))
        is_member = (before.endswith(".") and before[0] not in " .") or (after[:1] == "." and after[1:].isalpha())
        is_proper = word[0].isupper() and before[:1].isalpha() and word.lower() not in STOP_WORDS
        if is_compound or is_marked or is_member or is_proper:
            names.setdefault(name_key(word), word)
    return names


def _mentions(text: str) -> list[Mention]:
    jvm_frames = re.finditer(_JVM_FRAME, text) if "at " in text and "(" in text else ()
    python_frames = re.finditer(_PYTHON_FRAME, text) if 'File "' in text else ()
    packages = {found.end(): found[1].replace(".", "/") for found in jvm_frames}
    functions = {found.start() + len('File "'): found[1] for found in python_frames}
    lines, files = [], []
    for found in _FILE.finditer(text):
        path = packages.get(found.start(), "") + found[1].replace("\\", "/").rstrip(".").removeprefix("@")
        if not (("." in path or "/" in path or path[:1].isupper()) and any(map(str.isalpha, path))):
            continue
        if first := int(found[2] or 0):
            lines.append(Mention(path, first, max(first, int(found[3] or 0)), functions.get(found.start(), "")))
        elif not path.isalpha() or path.isupper() or path.endswith("file"):  # README and Makefile have no ending
            files.append(Mention(path))
    if functions:  # Python alone prints the innermost frame last
        lines.reverse()
    return list(dict.fromkeys(lines + files))

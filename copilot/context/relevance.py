"""The parts of a project that a prompt is about, found within a fixed time."""

import contextlib
import re
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import re2

from copilot.context.ranking import WHOLE_FILE_CHARS, Place, ranked
from copilot.errors import Refusal
from copilot.text import bare_lines
from copilot.workspace.files import Workspace
from copilot.workspace.syntax import definitions, language_of

_CPU_SECONDS, _WALL_SECONDS = 0.045, 0.5  # the first holds on a busy machine, the second on a slow disk
_MAX_FILES = 8000
_FILES_FOR_ANY_WORD = 200
_MAX_SCANNED_BYTES = 300_000
_MAX_PLACES = 3  # a name that is defined more often than this says little
_MAX_GUESSES = 3
_GENERATED = (".lock", "-lock.json", ".sum", ".svg", ".po", "RECORD", "METADATA", "LICENSE")
_OVERHEAD = 50  # characters round an excerpt
_COMMON = frozenset(
    """
    about add after all also and answer any are before being bug but call called calls can change check class code could
    create default define defined delete did does doing done each else error every explain file files find fix for
    from function get give has have hello help here how instead into its just keep let line lines list look make many
    method more much must name named need new not now off one only other our out please project read remove rename
    return returns review run same say see set should show some tell test tests than that the their them then there
    these they this those too update use used uses using value want was were what when where which who why will with
    without work works would write wrong yet you your
    """.split()  # noqa: SIM905
)


class Excerpt(NamedTuple):
    path: str
    first: int
    last: int
    text: str
    is_part: bool


def excerpts(workspace: Workspace, prompt: str, budget: int, *, guess: bool) -> list[Excerpt]:
    """Named files and definitions and, with `guess`, the best matches for the prompt's other words."""
    mentions = list(
        dict.fromkeys(m.rstrip(".") for m in re.findall(r"[\w./@+-]*\w[./]\w[\w./@+-]*|\b[A-Z]\w+", prompt))
    )
    words = [word for word in dict.fromkeys(re.findall(r"[A-Za-z_]\w{2,60}", prompt)) if word.lower() not in _COMMON]
    if not words and not mentions:
        return []
    clock = _Clock()
    files = list(clock.limit(islice(workspace.walk(), _MAX_FILES), 0.4))
    named = list(dict.fromkeys(path for mention in mentions[:20] for path in _files_named(workspace, mention, files)))
    # What the named files define comes first, then files named like the words, and tests last.
    lowered = {word.lower() for word in words}
    sources = [path for path in files if language_of(path) and path not in named]
    sources.sort(key=lambda path: ("test" in path, path.rpartition("/")[2].partition(".")[0].lower() not in lowered))
    contents = _contents(workspace, clock.limit(iter(named + sources), 1))
    if guess:
        others = [path for path in files if not language_of(path) and not path.endswith(_GENERATED)]
        contents = iter(read := [*contents, *_contents(workspace, clock.limit(iter(others), 1.2))])
    defined = list(_defining(workspace, words[:40], contents, prompt, strictly=guess))
    places = [place for place in defined if place.path in named] + [Place(path) for path in named] + defined
    if guess:
        texts = {path: data.decode(errors="replace") for path, data in read if b"\0" not in data}
        places += _guesses(words, prompt, places, texts)
    return _fitted(workspace, places, budget)


def _guesses(words: list[str], prompt: str, sure: list[Place], texts: dict[str, str]) -> list[Place]:
    """The best matches for `words`, each followed by where the constants that it uses are set."""

    def text_of(place: Place) -> str:
        return "\n".join(bare_lines(texts.get(place.path, ""))[place.first - 1 : place.last])

    known = list(map(text_of, sure))
    coded = [word for word in words if _is_code(word, prompt)]
    subjects = [word for word in coded if any(word in text for text in (texts.values() if "_" in word else known))]
    if subjects:  # anything but their uses would only distract
        using = {path: text for path, text in texts.items() if any(name in text for name in subjects)}
        guessed = [place for place in ranked(subjects, using) if any(name in text_of(place) for name in subjects)][:3]
    elif any(place.path.rpartition("/")[2] in prompt for place in sure):
        guessed = ranked(words, {place.path: texts.get(place.path, "") for place in sure})[:2]
    else:
        guessed = ranked(words, texts)[:_MAX_GUESSES]
    return [
        found for place in [*sure[:2], *guessed] for found in (place, *_settings_used(place, text_of(place), texts))
    ]


def _settings_used(place: Place, text: str, texts: dict[str, str]) -> Iterator[Place]:
    """Where the names in `text` are set: at the top of its own file or, if they look like constants, anywhere."""
    own = re.findall(r"(?m)^(?:(?:export|const|let|var) )*(\w+) *=[^=]", texts.get(place.path, ""))
    names = [name for name in own if re.search(rf"\b{name}\b", text)]
    names += re.findall(r"\b(?:[A-Z]+_[A-Z_]+|[a-z]+[A-Z]\w+)\b(?!\()", text)
    for name in list(dict.fromkeys(names))[:4]:
        setting = re.compile(rf"(?m)^[\w \t#]*?\b{name}[ \t]*(?:=[^=]|[ \t]\d).*(?:\n[ \t\])}}].*){{0,8}}")
        for path in () if setting.search(text) else (place.path, *texts):
            if name in (source := texts.get(path, "")) and (found := setting.search(source)):
                line = source.count("\n", 0, found.start()) + 1
                yield (
                    Place(path)
                    if len(source) <= WHOLE_FILE_CHARS // 3
                    else Place(path, line, line + found[0].count("\n"))
                )
                break


def _contents(workspace: Workspace, paths: Iterator[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        with contextlib.suppress(OSError, Refusal):
            yield path, workspace.read_bytes(path, _MAX_SCANNED_BYTES)


class _Clock:
    def __init__(self) -> None:
        self._cpu, self._wall = time.thread_time(), time.monotonic()

    def limit(self, paths: Iterator[str], share: float) -> Iterator[str]:
        for count, path in enumerate(paths):
            if count % 16 == 15 and (
                time.thread_time() - self._cpu > _CPU_SECONDS * share
                or time.monotonic() - self._wall > _WALL_SECONDS * share
            ):
                return
            yield path


def _files_named(workspace: Workspace, mention: str, files: list[str]) -> list[str]:
    try:
        path = workspace.resolve(mention.removeprefix("@"))
        if workspace.exists(path) and not workspace.is_folder(path):
            return [path]
    except Refusal:
        return []
    endings = (f"/{mention}", f"/{mention}.md", f"/{mention}.rst")
    found = [file for file in files if f"/{file}".endswith(endings)]
    return found if len(found) <= _MAX_PLACES else []


def _defining(
    workspace: Workspace, words: list[str], contents: Iterator[tuple[str, bytes]], prompt: str, *, strictly: bool
) -> Iterator[Place]:
    if not words:
        return
    name = "(" + "|".join(map(re.escape, words)) + ")"
    keyword = r"\b(?:def|class|function\*?|func|fn|struct|interface|type|enum|trait|record|module|define)"
    forms = [
        rf"{keyword} +(?:\([^)\n]*\) *)?{name}\b",
        rf"^(?:(?:export|pub|const|let|var|static) +)*{name} *(?::[^=\n]+)?=[^=]",
        rf"^[\w \t*<>\[\]]*[ \t*]{name}\([^;\n]*(?:\) *\{{|,)\r?$|^\w[\w *]*[ *]{name}\([^;\n]*\)\r?$",
    ]
    regex = re2.compile(("(?m)" + "|".join(forms)).encode())
    found: dict[str, list[tuple[str, int]]] = {}
    coded = [word for word in words if _is_code(word, prompt)]
    for count, (path, data) in enumerate(contents):
        if count > _FILES_FOR_ANY_WORD and coded:  # in a large project, spend the time on the sure names
            if not (missing := [word for word in coded if word not in found]):
                break
            if not any(word.encode() in data for word in missing):
                continue
        for match in islice(regex.finditer(data), 20):
            word = match[match.lastindex].decode()
            found.setdefault(word, []).append((path, data.count(b"\n", 0, match.start()) + 1))
    names = [word for word in coded if word in found]
    if not (names and strictly):
        names += [word for word in found if word not in names and len(found[word]) <= _MAX_PLACES]
    for word in names:
        yield from (_definition_at(workspace, path, line) for path, line in found[word][:_MAX_PLACES])


def _is_code(word: str, prompt: str) -> bool:
    """A word that is written like code is surely a name. Any other may be one by chance."""
    return "_" in word or not word[1:].islower() or any(form in prompt for form in (f"`{word}", f"{word}(", f".{word}"))


def _definition_at(workspace: Workspace, path: str, line: int) -> Place:
    text = _text(workspace, path)
    if len(text) <= WHOLE_FILE_CHARS:
        return Place(path)
    around = [found for found in definitions(path, text) if found.first <= line <= found.last]
    return Place(path, around[-1].first, around[-1].last) if around else Place(path, line, line + 8)


def _text(workspace: Workspace, path: str) -> str:
    try:
        return workspace.read_text(path, 4 * _MAX_SCANNED_BYTES)
    except Refusal:
        return ""


def _fitted(workspace: Workspace, places: list[Place], budget: int) -> list[Excerpt]:
    """As many of `places` as fit, the first ones first, and no line twice."""
    chosen: list[Excerpt] = []
    for path, first, last in dict.fromkeys(places):
        lines = bare_lines(_text(workspace, path))
        last = min(last or len(lines), len(lines))
        if any(e.path == path and e.first <= first and last <= e.last for e in chosen):
            continue
        inner = [e for e in chosen if e.path == path and first <= e.first and e.last <= last]
        room = (
            budget
            - sum(len(e.text) + len(e.path) + _OVERHEAD for e in chosen if e not in inner)
            - len(path)
            - _OVERHEAD
        )
        text = "\n".join(lines[first - 1 : last])
        if len(text) > room:
            if inner or room < 400:
                continue
            text = text[: room // 2].rpartition("\n")[0]
            last = first + text.count("\n")
        if text.strip():
            chosen = [e for e in chosen if e not in inner]
            chosen.append(Excerpt(path, first, last, text, last - first + 1 < len(lines)))
    return chosen

"""`@path` and `@path:10-40` in a message. Whatever comes of them, the message is sent."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from copilot.context.prompt import Prompt
from copilot.conversation import Conversation
from copilot.encoding import decode, guessed_encoding
from copilot.errors import Refusal, UsageError
from copilot.failures import as_failure, cause_of
from copilot.frontends.terminal.completion import PathIndex
from copilot.frontends.terminal.draft import Entry
from copilot.named_tuple import NamedTuple
from copilot.text import counted, split_lines
from copilot.workspace.disk import MAX_FILE_BYTES, read_regular

# Not inside an address or a path. Scripts without spaces put letters right before it.
_MENTION = re.compile(r'(?<![A-Za-z0-9_@/\\])@(?=(?:"([^"\n]{1,300})")?(\S{0,300}))')
# Where a name can end: at punctuation that is no part of a path, or where another script begins.
_NAME_END = re.compile(r"$|(?=[^\w./-])|(?=[.-](?![\w./-])|\.\.(?!/))|(?<=[A-Za-z0-9])(?=[^\x00-\x7f])")
_LINES = re.compile(r":([0-9]{1,9})(?:[-–]([0-9]{1,9}))?")
_MAX_MENTIONS = 200
_MAX_NEAR_MISSES = 3
_FOLDER_DEPTH = 2


class Attached(NamedTuple):
    prompt: Prompt
    notes: list[str]  # for the user


class _Mention(NamedTuple):
    name: str
    spelled: str  # with its `@` and quotes
    lines: tuple[int, int] | None


def with_mentions(prompt: Prompt, entry: Entry, conversation: Conversation, index: PathIndex) -> Attached:
    """`prompt` with what `entry` names. Only a mention that was typed can attach what the model may not see."""
    root, notes = conversation.workspace.root, []
    found: dict[_Mention, None] = {}
    missing = []
    for quoted, rest in islice(dict.fromkeys(_MENTION.findall(entry.text)), _MAX_MENTIONS):
        readings = list(_readings(quoted, rest))
        if mention := next((reading for reading in readings if os.path.exists(_path_of(reading, root))), None):
            found[mention] = None
        elif readings and re.search(r"\w[./]\w", readings[-1].name):
            missing.append(readings[-1].name)
    for mention in found:
        try:
            prompt = _attach(prompt, mention, conversation, is_typed=mention.spelled in entry.typed_mentions)
            notes.append(f"Attached {mention.name}" + (":{}-{}".format(*mention.lines) if mention.lines else ""))
        except Exception as error:
            is_import_alias = mention.name.startswith("/") and not os.path.isfile(mention.name)  # such as `@/lib`
            if not is_import_alias:
                notes.append(f"Sent without {mention.spelled}. {as_failure(error)}")
    for name in missing[:_MAX_NEAR_MISSES]:
        if nearest := index.nearest(name):
            notes.append(f"There is no {name}, so it went as text. Did you mean @{nearest}?")
    return Attached(prompt, notes)


def _readings(quoted: str, rest: str) -> Iterator[_Mention]:
    """What the text after an `@` may name, the longest first."""
    if quoted:
        yield _Mention(quoted, f'@"{quoted}"', _lines_at(rest))
        return
    for end in reversed([boundary.start() for boundary in _NAME_END.finditer(rest)]):
        if re.search(r"\w", name := rest[:end]) or name == "./":
            yield _Mention(name, f"@{name}", _lines_at(rest[end:]))


def _lines_at(text: str) -> tuple[int, int] | None:
    if not (found := _LINES.match(text)):
        return None
    first, last = sorted((int(found[1]), int(found[2] or found[1])))
    return max(first, 1), max(last, 1)


def _path_of(mention: _Mention, root: Path) -> Path:
    return root / (os.path.expanduser(mention.name) if mention.name.startswith("~/") else mention.name)


def _attach(prompt: Prompt, mention: _Mention, conversation: Conversation, *, is_typed: bool) -> Prompt:
    workspace, meter = conversation.workspace, conversation.meter
    path = _path_of(mention, workspace.root)
    if path.is_dir():
        workspace.resolve(str(path))
        return prompt.with_text("folder", conversation.look("list_dir", path=str(path), depth=_FOLDER_DEPTH).content)
    if not is_typed and not workspace.is_visible(str(path)):
        raise UsageError("The model may not see that file, so only an @path that you type attaches it.")
    name = os.path.abspath(path).removeprefix(f"{workspace.root}/")
    try:
        data = read_regular(os.path.realpath(path), MAX_FILE_BYTES)
    except (OSError, Refusal) as error:
        raise UsageError(f"Cannot read it: {cause_of(error)}") from None
    if mention.lines:
        larger = _with_lines(prompt, data, name, mention.lines, conversation)
    else:
        larger = prompt.with_data(data, name)
    if len(larger.images) > len(prompt.images) and meter.sees_images is False:
        raise UsageError(f"{meter.model} cannot see images.")
    if meter.window and larger.tokens > meter.window * 3 // 4:
        raise UsageError(f"It is too large for the model's window. Attach a part, as in {mention.spelled}:1-200.")
    return larger


def _with_lines(prompt: Prompt, data: bytes, name: str, lines: tuple[int, int], conversation: Conversation) -> Prompt:
    if (text := decode(data)) is None:
        raise UsageError("It is not text, so it has no lines.")
    # Masked first, since a cut could leave a part of a secret that no rule knows.
    every_line = split_lines(conversation.workspace.masker.mask(text))
    first, last = lines[0], min(lines[1], len(every_line))
    if first > last:
        raise UsageError(f"It has only {counted(len(every_line), 'line')}.")
    part, encoding = "".join(every_line[first - 1 : last]), guessed_encoding(data) or ""
    return prompt.with_text("file", part, path=name, lines=f"{first}-{last}", guessed_encoding=encoding)

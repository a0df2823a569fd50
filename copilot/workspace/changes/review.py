"""A batch of changes while the user reviews it: their edits, their pick of hunks, and what the model is told."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from copilot.events import Action, FileDiff
from copilot.patch.diff import Span, changed_spans
from copilot.patch.document import Document
from copilot.patch.operations import PatchError
from copilot.text import bare_lines, split_lines
from copilot.workspace.changes.diffs import FileChange, Mask, by_file, diff_of, summary_of, syntax_warnings
from copilot.workspace.disk import Change

_HUNK_HEADER = re.compile(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@")


class Review:
    def __init__(self, changes: list[Change]) -> None:
        self._proposed = {file.path: file for file in by_file(changes)}
        self._files = dict(self._proposed)  # as the user has them now
        self._diffs = {path: diff_of(file) for path, file in self._files.items()}
        self._rejected_edits: dict[str, str] = {}  # why, by path
        self._edited: set[str] = set()

    @property
    def diffs(self) -> list[FileDiff]:
        return list(self._diffs.values())

    @property
    def changes(self) -> list[Change]:
        return [change for file in self._files.values() for change in file.changes]

    @property
    def warnings(self) -> list[str]:
        rejected = [
            f"Your edit of {path} is not in this diff: {reason} Edit again to correct it."
            for path, reason in self._rejected_edits.items()
        ]
        return rejected + syntax_warnings(list(self._files.values()))

    def edit(self, texts: Mapping[str, str]) -> None:
        """Put the user's `texts` in place of the files' new texts."""
        self._rejected_edits = {}
        for path, text in texts.items():
            if path not in self._files or self._diffs[path].new_text is None:
                continue
            file = self._files[path]
            shown = diff_of(file).new_text or ""
            try:
                edited = _with_text(file, _with_endings_of(shown, text))
            except PatchError as error:
                self._rejected_edits[path] = str(error)
                self._diffs[path] = self._diffs[path]._replace(new_text=text)  # so that their typing is not lost
                continue
            if edited != file:
                self._edited.add(path)
            self._put(edited)

    def pick(self, kept: Collection[tuple[str, int]]) -> None:
        """Drop every hunk but those `kept`."""
        for path, file in list(self._files.items()):
            is_divisible = file.action is Action.EDIT and not file.involves_link
            hunks = _hunk_spans(self._diffs[path]) if is_divisible else []
            is_kept = [(path, index) in kept for index in range(len(hunks) or 1)]
            if not any(is_kept):
                self._drop(path)
            elif not all(is_kept):
                chosen = [hunk for hunk, keep in zip(hunks, is_kept, strict=True) if keep]
                self._put(_with_text(file, _text_with_only(diff_of(file), chosen)))

    def _put(self, file: FileChange) -> None:
        if file.before == file.after and not file.source:
            self._drop(file.path)
        else:
            self._files[file.path], self._diffs[file.path] = file, diff_of(file)

    def _drop(self, path: str) -> None:
        del self._files[path], self._diffs[path]

    def among(self, paths: Collection[str]) -> list[str]:
        """The proposed files that a call on `paths` had a part in."""
        wanted = set(paths)
        return [path for path, file in self._proposed.items() if path in wanted or file.source in wanted]

    def is_as_proposed(self, path: str) -> bool:
        return self._files.get(path) == self._proposed[path]

    def is_dropped(self, path: str) -> bool:
        return path not in self._files

    def outline(self, path: str, mask: Mask) -> str:
        """What became of a proposed file, without its text."""
        if file := self._files.get(path):
            return summary_of([file], mask)
        proposed = self._proposed[path]
        if proposed.source:
            return f"Not written: {proposed.source} was not moved to {path}, and is unchanged."
        return f"Not written: {path} {'is unchanged' if proposed.before else 'was not created'}."

    def details(self, path: str, mask: Mask) -> str:
        """How a file that was written differs from what the model proposed."""
        if self.is_dropped(path) or self.is_as_proposed(path):
            return ""
        proposed, written = diff_of(self._proposed[path]).new_text or "", diff_of(self._files[path])
        old, new = written.old_text or "", written.new_text or ""
        if path in self._edited:
            return f"The user changed your version (-) of {path} to this (+):\n{_difference(proposed, new, mask)}"
        return (
            f"Written to {path}:\n{_difference(old, new, mask)}\n"
            f"Declined, and not written to {path}:\n{_difference(new, proposed, mask)}"
        )


def _hunk_spans(diff: FileDiff) -> list[Span]:
    spans = []
    for header in filter(None, map(_HUNK_HEADER.match, diff.lines)):
        old_line, old_count, new_line, new_count = map(int, header.groups())
        # An empty range names the line before it, and any other its own first line.
        old_start = old_line - 1 if old_count else old_line
        new_start = new_line - 1 if new_count else new_line
        spans.append((old_start, old_start + old_count, new_start, new_start + new_count))
    return spans


def _text_with_only(diff: FileDiff, hunks: list[Span]) -> str:
    old, new = split_lines(diff.old_text or ""), split_lines(diff.new_text or "")
    lines, copied = [], 0
    for old_start, old_end, new_start, new_end in hunks:
        lines += old[copied:old_start] + new[new_start:new_end]
        copied = old_end
    return "".join(lines + old[copied:])


def _with_text(file: FileChange, text: str) -> FileChange:
    """`file` with `text` as its result, in the encoding that it had."""
    assert file.after
    data = Document(file.before.data if file.before else b"").with_text(text)
    return file._replace(after=file.after._replace(data=data))


def _with_endings_of(shown: str, edited: str) -> str:
    """`edited` with the line endings of `shown`, whatever an editor made of them."""
    if not shown.startswith("\ufeff"):
        edited = edited.removeprefix("\ufeff")
    old, new = bare_lines(shown), bare_lines(edited)
    endings = [whole[len(bare) :] for whole, bare in zip(split_lines(shown), old, strict=True)]
    usual = next((ending for ending, _ in Counter(endings).most_common() if ending), "\n")
    new_endings, copied = [], 0
    for old_start, old_end, new_start, new_end in changed_spans(old, new):
        ending = endings[old_start] if old_start < old_end else usual
        new_endings += endings[copied:old_start] + [ending] * (new_end - new_start)
        copied = old_end
    new_endings += endings[copied:]
    lines = [line + (ending or usual) for line, ending in zip(new, new_endings, strict=True)]
    if lines and not edited.endswith(("\n", "\r")):
        lines[-1] = new[-1]
    return "".join(lines)


def _difference(old: str, new: str, mask: Mask) -> str:
    """The changed lines, for the model. The texts are masked whole, as no rule would know a part of a key."""
    masked_old, masked_new = bare_lines(mask(old)), bare_lines(mask(new))
    lines = []
    for old_start, old_end, new_start, new_end in changed_spans(split_lines(old), split_lines(new)):
        lines.append(f"@@ -{old_start + 1} +{new_start + 1} @@")
        lines += [f"-{line}" for line in masked_old[old_start:old_end]]
        lines += [f"+{line}" for line in masked_new[new_start:new_end]]
    return "\n".join(lines)

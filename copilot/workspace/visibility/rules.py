"""The rules of one ignore file, matched as git matches them: against bytes, one entry at a time."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import zip_longest

import re2

from copilot.encoding import decode
from copilot.named_tuple import NamedTuple
from copilot.workspace.visibility.globs import FILE, FOLDER, regex_for

__all__ = ["FILE", "FOLDER", "Rule", "Rules", "compiled", "escaped", "hiding_all", "loosens"]


class Rule(NamedTuple):
    text: str
    source: str
    hides: bool
    layer: int = 0


def patterns_in(data: bytes) -> list[str] | None:
    """An ignore file's patterns, or None if it is no text.

    Git takes a line's bytes as they are, so a legacy encoding or a trailing tab disables a rule. A rule that hides
    is therefore here both as git reads it and as it was meant.
    """
    text = decode(data)
    if text is None:
        return None
    if "\n" not in text and "\r" in text.rstrip("\r") and "[\r]" not in text:  # classic Mac OS line endings
        text, data = text.replace("\r", "\n"), data.replace(b"\r", b"\n")
    meant = text.split("\n")
    literal = meant if b"\0" in data else data.decode(errors="surrogateescape").removeprefix("\ufeff").split("\n")
    patterns = []
    for meant_line, literal_line in zip_longest(meant, literal, fillvalue=""):
        patterns.append(as_git_reads := _trimmed(literal_line, " "))
        if not as_git_reads.startswith("!"):
            patterns += sorted(_spellings(_trimmed(meant_line, " \t")) - {as_git_reads})
    return [pattern for pattern in patterns if pattern and not pattern.startswith("#")]


def _spellings(pattern: str) -> set[str]:
    """`pattern` with its accents composed and decomposed, which git on macOS takes for the same."""
    if pattern.isascii() or "[" in pattern:
        return {pattern}
    from unicodedata import normalize

    return {pattern, normalize("NFC", pattern), normalize("NFD", pattern)}


def _trimmed(line: str, blanks: str) -> str:
    """`line` without its ending and its trailing `blanks`, but for one that is escaped."""
    line = line.removesuffix("\r")
    bare = line.rstrip(blanks)
    backslashes = len(bare) - len(bare.rstrip("\\"))
    return line[: len(bare) + backslashes % 2]


def escaped(path: str) -> str:
    """The pattern that matches exactly `path`."""
    return re.sub(r"[\\*?[]| $", r"\\\g<0>", path).replace("\n", "?").replace("\r", "?")


class Rules:
    def __init__(self, patterns: Iterable[str], source: str, *, ignore_case: bool = False) -> None:
        # re2, since a repository's own patterns must not be able to hang us.
        options = re2.Options()
        options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
        options.case_sensitive, options.max_mem = not ignore_case, 256 << 20
        self._set = re2.Set.SearchSet(options)
        self._rules: list[Rule] = []
        self._ignore_case = ignore_case
        for pattern in patterns:
            try:
                self._set.Add(regex_for(pattern.removeprefix("!")))
                self._rules.append(Rule(pattern, source, not pattern.startswith("!")))
            except (ValueError, re2.error):
                continue  # git passes over a malformed pattern too
        self._set.Compile()
        self._exceptions = [rule.text[1:].strip("/").split("/") for rule in self._rules if not rule.hides]

    def match(self, marked_path: str) -> Rule | None:
        """The last rule that matches a path ending in FILE or FOLDER, or any of several such paths, one a line."""
        found = self._set.Match(os.fsencode(marked_path)) if self._rules else None
        return self._rules[max(found)] if found else None

    def sparing(self, root: str) -> "Rules":
        """These rules without any that hides both `root` and all in it, as `*` in a home folder's repository does."""
        of_root, of_content = (self._set.Match(os.fsencode(p)) or () for p in (root[:-1] + FOLDER, f"{root}\1{FILE}"))
        if not (skipped := {number for number in of_root if number in of_content and self._rules[number].hides}):
            return self
        kept = [rule.text for number, rule in enumerate(self._rules) if number not in skipped]
        return Rules(kept, self._rules[0].source, ignore_case=self._ignore_case)

    def excepts_below(self, folder: str) -> bool:
        """Whether a `!` rule names something inside `folder`. One that could match at any depth does not count."""
        names = folder.split("/")
        return any(_leads_below(exception, names) for exception in self._exceptions)


def _leads_below(globs: list[str], names: list[str]) -> bool:
    for position, (glob, name) in enumerate(zip(globs, names, strict=False)):
        if glob == "**":
            return position > 0
        if not fnmatchcase(name, re.sub(r"\\(.)", r"[\1]", glob)):
            return False
    return len(globs) > len(names)


@lru_cache(maxsize=4096)
def compiled(data: bytes, source: str, ignore_case: bool = False) -> Rules | None:
    """The rules in an ignore file's `data`, if there are any."""
    patterns = patterns_in(data)
    if patterns is None:
        return hiding_all(source)
    return Rules(patterns, source, ignore_case=ignore_case) if patterns else None


def hiding_all(source: str, reason: str = "which is unreadable") -> Rules:
    """What stands in for rules that are unknown: nothing that they govern can be shown."""
    return Rules(["*"], f"{source} ({reason})")


def loosens(before: bytes, after: bytes) -> bool:
    """Whether the second content of an ignore file could show something that the first hides."""
    old, new = patterns_in(before), patterns_in(after)
    if old is None or new is None:
        return True
    still_there = set(new)
    old = [pattern for pattern in old if not pattern.startswith("!") or pattern in still_there]
    kept = 0  # how many of the old patterns have been met, in their order
    for pattern in new:
        if kept < len(old) and old[kept] == pattern:
            kept += 1
        elif pattern.startswith("!"):
            return True
    return any(not pattern.startswith("!") for pattern in old[kept:])

"""The rules of one ignore file, matched as git matches them: against bytes, one entry at a time."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import re2

from copilot.encoding import decode
from copilot.text import bare_lines

# Each path is matched with one of these after it. That tells folders from files, and keeps a pattern from also
# matching what lies below its entry, which git decides by other rules.
FILE, FOLDER = "/\0f", "/\0d"

_CLASSES = {  # pathspec does not know them
    "alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": " \t", "cntrl": "\1-\x1f", "digit": "0-9", "graph": "0-~!-.",
    "lower": "a-z", "print": "0-~ -.", "punct": ":-@!-.[-`{-~", "space": " \t\r", "upper": "A-Z", "xdigit": "0-9a-fA-F",
}  # fmt: skip


class Rule(NamedTuple):
    text: str
    source: str
    hides: bool


def text_of(data: bytes) -> str | None:
    """An ignore file's text. Where decoding changes a line, it is there twice: as meant, and as git reads it."""
    text = decode(data)
    if text is None or b"\0" in data:
        return text
    pairs = zip(bare_lines(text), bare_lines(data.decode("utf-8-sig", "surrogateescape")), strict=False)
    return "\n".join(line for pair in pairs for line in dict.fromkeys(pair))


def patterns_in(text: str) -> list[str]:
    lines = (line if line.endswith("\\ ") else line.rstrip(" \t") for line in bare_lines(text))
    return [line for line in lines if line and not line.startswith("#")]


class Rules:
    def __init__(self, patterns: Iterable[str], source: str, *, ignore_case: bool = False) -> None:
        from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

        # re2, since a repository's own patterns must not be able to hang us.
        options = re2.Options()
        options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
        options.case_sensitive, options.max_mem = not ignore_case, 256 << 20
        self._set = re2.Set.SearchSet(options)
        self._rules: list[Rule] = []
        self._ignore_case = ignore_case
        for pattern in patterns:
            try:
                regex, _ = GitIgnoreSpecPattern.pattern_to_regex(os.fsencode(_marked(pattern.removeprefix("!"))))
                if regex:
                    regex = re.sub(rb"\[\^(?![]/-])", b"[^/", regex)  # no class matches a slash
                    self._set.Add(b"(?m)" + regex.replace(b"^(?:.+/)?", b"(?:^|/)"))
                    self._rules.append(Rule(pattern, source, not pattern.startswith("!")))
            except (ValueError, re2.error):
                continue  # git passes over a malformed pattern too
        self._set.Compile()
        self._exceptions = [rule.text[1:].lstrip("/") for rule in self._rules if not rule.hides]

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
        """Whether a `!` rule names something inside `folder`."""
        return any(pattern.startswith(folder + "/") for pattern in self._exceptions)


@lru_cache(maxsize=4096)
def compiled(text: str, source: str, ignore_case: bool = False) -> Rules | None:
    patterns = patterns_in(text)
    return Rules(patterns, source, ignore_case=ignore_case) if patterns else None


def _marked(pattern: str) -> str:
    body = re.sub(r"\[:(\w+):\](?=.*\])", lambda name: _CLASSES.get(name[1], name[0]), pattern.removesuffix("/"))
    if not body.strip("/"):
        raise ValueError(pattern)
    if "/" not in body:
        body = "**/" + body
    if body.endswith("/**"):
        body += "/*"
    return body + (FOLDER if pattern.endswith("/") else "/\0?")


def loosens(before: str, after: str) -> bool:
    """Whether the second text of an ignore file could show something that the first hides."""
    old, new = patterns_in(before), patterns_in(after)
    kept = 0
    for pattern in new:
        while kept < len(old) and old[kept] != pattern and old[kept].startswith("!") and old[kept] not in new:
            kept += 1
        if old[kept : kept + 1] == [pattern]:
            kept += 1
        elif pattern.startswith("!"):
            return True
    return any(not pattern.startswith("!") for pattern in old[kept:])

"""Identifiers like one that was searched for. Models often guess a name nearly right, and then give up."""

import re
from difflib import get_close_matches
from itertools import islice

from copilot.workspace.search.hits import Search
from copilot.workspace.search.pattern import Pattern, Reading
from copilot.workspace.search.scope import Scope

_FILES = 400
_CHARS = 300_000


def near_names(scope: Scope, source: str) -> list[str]:
    """Each with a file that holds it. Only the first files of the scope are looked at."""
    name = max(re.findall(r"[A-Za-z]\w{3,}", re.sub(r"\\.", " ", source)), key=len, default="")[:60]
    if not (parts := re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", name)):
        return []
    stems = "|".join(part[:4] for part in parts)
    seen: dict[str, str] = {}
    room = _CHARS
    for file in Search(scope, [Reading(Pattern(stems, ignore_case=True))]).run(islice(scope.files(), _FILES)):
        for word in sorted(set(re.findall(r"\w{4,60}", file.shown.text[:room]))):
            if word != name and re.search(stems, word, re.IGNORECASE):
                seen.setdefault(_folded(word), f"{word} ({file.path})")
        room -= len(file.shown.text)
        if room <= 0:
            break
    return [seen[key] for key in get_close_matches(_folded(name), sorted(seen), 5, 0.6)]


def _folded(name: str) -> str:
    return name.lower().replace("_", "")

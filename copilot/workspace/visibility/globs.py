"""A gitignore pattern as a regular expression. Brackets are translated here, as pathspec reads them unlike git."""

import re

# Each path is matched with one of these after it. That tells folders from files, and keeps a pattern from also
# matching what lies below its entry, which git decides by other rules.
FILE, FOLDER = "/\0f", "/\0d"

_STAND_IN = "\2"  # for a bracket, while pathspec has the pattern
_WILDCARDS = {"*": "[^/\n]*", "?": "[^/\n]"}
_PART = r"(?s)\\.|\[[!^]?+\]?+(?:\[:[^]]*:\]|\\.|[^]\\])*+\]|[\[\2]"
_MEMBER = r"(?s)\[:([^]]*):\]|\\?(.)(?:-\\?(.))?"
_CLASSES = {
    "alnum": "[0-9A-Za-z]",
    "alpha": "[A-Za-z]",
    "blank": "[ \t]",
    "cntrl": "[\0-\x1f\x7f]",
    "digit": "[0-9]",
    "graph": "[!-~]",
    "lower": "[a-z]",
    "print": "[ -~]",
    "punct": "[!-/:-@[-`{-~]",
    "space": "[ \t\r\1]",  # a line break in a name is matched as \1
    "upper": "[A-Z]",
    "xdigit": "[0-9A-Fa-f]",
}


def regex_for(pattern: str) -> bytes:
    """Matches bytes, one marked path a line. Raises ValueError for a pattern that git takes to match nothing."""
    body, brackets = pattern.removesuffix("/").encode(errors="surrogateescape").decode("latin-1"), []

    def simplified(part: re.Match[str]) -> str:
        if part[0] == "[":
            raise ValueError(pattern)
        if part[0].endswith(_STAND_IN):
            brackets.append(_STAND_IN)
        elif part[0].startswith("["):
            brackets.append(_class_for(part[0][1:-1]))
        else:
            return "/" if part[0] == "\\/" else part[0]
        return _STAND_IN

    is_anchored = "/" in body
    body = re.sub(r"\*{3,}", "**", re.sub(_PART, simplified, body))
    if not body.strip("/") or "//" in body or body.endswith("/"):
        raise ValueError(pattern)
    body = body.removeprefix("/")
    is_folder = pattern.endswith("/")
    if "**" in body or "\\" in body:
        regex = _by_pathspec(f"/{body}" if is_anchored else f"**/{body}", is_folder=is_folder)
    else:  # most patterns, and pathspec takes a fifth of a short run to import
        names = "".join(_WILDCARDS.get(character) or re.escape(character) for character in body)
        regex = ("^" if is_anchored else "(?:^|/)") + names + (FOLDER if is_folder else "/\0.") + "$"
    pieces = regex.split(_STAND_IN)
    whole = "".join(piece + bracket for piece, bracket in zip(pieces, [*brackets, ""], strict=True))
    return b"(?m)" + whole.encode("latin-1")


def _by_pathspec(body: str, *, is_folder: bool) -> str:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    if body.endswith("/**"):
        body += "/*"
    regex, _ = GitIgnoreSpecPattern.pattern_to_regex(body + (FOLDER if is_folder else "/\0?"))
    if not regex:
        raise ValueError(body)
    return str(regex).replace("^(?:.+/)?", "(?:^|/)")


def _class_for(inside: str) -> str:
    is_negated = inside[0] in "!^"
    members: set[int] = set()
    for member in re.finditer(_MEMBER, inside[1:] if is_negated else inside):
        name, first, last = member.groups()
        if name is None:
            members |= {ord(first), *range(ord(first), ord(last or first) + 1)}
        elif name in _CLASSES:
            members |= {code for code in range(128) if re.match(_CLASSES[name], chr(code))}
        else:
            raise ValueError(name)
    members = members | {ord("/")} if is_negated else members - {ord("/")}  # no bracket matches a slash
    if not members:
        raise ValueError(inside)
    return ("[^" if is_negated else "[") + "".join(f"\\x{member:02x}" for member in sorted(members)) + "]"

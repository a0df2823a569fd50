"""Markdown within a line: code, emphasis and links."""

import re

from rich.text import Text

# Underscores are left alone, and a link must lead to an address or a path: `__init__` and `table[0](x)` are likelier
# here than their markdown meanings.
_INLINE = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.{1,500}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?<![\w*/])\*\*(?P<bold>[^\s*,/](?:(?!\*\*).){0,500}?)(?<![\s/])\*\*(?![\w/])"
    r"|(?<![\w*/.])\*(?P<italic>\w[^*`]{0,500}?)(?<![\s/.])\*(?![\w*])"
    r"|(?<![A-Za-z0-9_\])])!?\[(?P<label>[^\[\]]{1,300})\]"
    r"\((?=[^\s()]{0,500}[./#:])(?P<target>(?:[^\s()]|\([^\s()]{0,100}\)){1,2000})\)"
)


def inline(source: str, style: str = "") -> Text:
    text, at = Text(style=style), 0
    for found in _INLINE.finditer(source):
        text.append(source[at : found.start()])
        if found["code"]:
            text.append(found["code"], "cyan")
        elif found["label"]:
            text.append(_link(found["label"], found["target"]))
        else:
            text.append(inline(found["bold"] or found["italic"], "bold" if found["bold"] else "italic"))
        at = found.end()
    return text.append(source[at:])


def _link(label: str, target: str) -> Text:
    """The target always shows, so that a label cannot disguise it and the terminal can open it."""
    words = inline(label, "underline")
    return words if words.plain == target else Text.assemble(words, (f" ({target})", "dim"))

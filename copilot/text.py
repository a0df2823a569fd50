"""Text to lines, and text made harmless."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

_LINE = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+"
_OTHER_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
# Controls, bidi marks, zero-width characters, undecodable bytes and Unicode's invisible tags.
_UNSEEN = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)


def split_lines(text: str) -> list[str]:
    """Lines with their endings. Only CR and LF end a line, as in an editor."""
    return re.findall(_LINE, text) if any(char in text for char in _OTHER_BREAKS) else text.splitlines(keepends=True)


def bare_lines(text: str) -> list[str]:
    """The lines of `split_lines`, without their endings."""
    return with_lf(text).removesuffix("\n").split("\n") if text else []


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def well_formed(text: str) -> str:
    """`text` without lone surrogates, which stand for undecodable bytes and which no provider accepts."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """`text` with all that could steer a terminal or hide from a reader spelled out."""
    if text.isprintable():
        return text
    return re.sub(_UNSEEN, lambda found: ascii(found[0])[1:-1].replace("\\udc", "\\x"), text)


def one_line(text: str, limit: int = 200) -> str:
    return shorten(" ".join(text[: limit * 4].split()), limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_digest(data: bytes, digits: int) -> str:
    """The start of the SHA-256 of a little `data`. As in `random`, hashlib is passed by, since it loads OpenSSL."""
    try:
        library = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256")
    except ImportError:  # some distributions leave it out
        library = import_module("hashlib")
    return str(library.sha256(data).hexdigest()[:digits])


def json_line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """A JSON value with each of its strings changed, keys too."""
    if isinstance(value, dict):
        return {change(key): map_strings(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(change, item) for item in value]
    return change(value) if isinstance(value, str) else value


def tokens_in(text: str) -> int:
    """About how many tokens a model makes of `text`. Other scripts take far more for each character than English."""
    return len(text) // 4 if text.isascii() else (2 * len(text.encode(errors="replace")) - len(text)) // 5


def weight_of(text: str) -> int:
    """The length of English text that takes as many tokens as `text`. Budgets in characters are spent by this."""
    return len(text) if text.isascii() else max(len(text), 4 * tokens_in(text))


def tagged(tag: str, text: str, **attributes: str) -> str:
    """Outside text, marked off for the model."""
    named = "".join(f' {name}="{value}"' for name, value in attributes.items() if value)
    return f"<{tag}{named}>\n" + text.removesuffix("\n") + f"\n</{tag}>"


def fenced(text: str, language: str = "") -> str:
    """`text` as a block of Markdown that it cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def fenced_blocks(markdown: str) -> Iterator[str]:
    """The inside of each fenced block. The last may lack its closing fence."""
    while opening := re.search(r"(?m)^([ \t]*)(`{3,}(?!.*`)|~{3,}).*\n", markdown):
        indent, fence = opening.groups()
        closing = rf"(?m)^(?:{indent})? {{0,3}}{fence}{fence[0]}*[ \t\r]*$"
        inside, *rest = re.split(closing, markdown[opening.end() :], maxsplit=1)
        yield "\n".join(line.removeprefix(indent) for line in inside.split("\n"))
        markdown = "".join(rest)


def tail_of(text: str, limit: int) -> str:
    """The last whole lines of `text` that fit the weight `limit`, saying so if there were more."""
    weight = weight_of(text)
    if weight <= limit:
        return text
    tail = text[-max(limit * len(text) // weight, 1) :]
    return "[earlier output cut]\n" + (tail.partition("\n")[2] or tail)

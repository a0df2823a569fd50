"""The console, and highlighting in the terminal's own sixteen colours."""

from functools import lru_cache
from typing import IO

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, String, is_token_subtype
from pygments.util import ClassNotFound
from rich.console import Console
from rich.text import Text

# No black, white or yellow: each vanishes on some common background.
_COLOURS = [
    (Comment, "dim"),
    (Keyword, "magenta"),
    (String, "green"),
    (Number, "cyan"),
    (Name.Function, "blue"),
    (Name.Class, "blue"),
    (Name.Tag, "blue"),
    (Name.Builtin, "cyan"),
    (Name.Decorator, "cyan"),
    (Generic.Inserted, "green"),
    (Generic.Deleted, "red"),
    (Generic.Subheading, "cyan"),
]
_MAX_LEXED_LINE = 500  # some lexers take quadratic time in a line's length


def console_for(file: IO[str]) -> Console:
    """Outside text is never read as markup or emoji codes."""
    return Console(file=file, markup=False, emoji=False, highlight=False)


@lru_cache(maxsize=64)
def lexer_for(name: str) -> Lexer | None:
    """By a language's name or a file's."""
    try:
        find = get_lexer_for_filename if "." in name else get_lexer_by_name
        return find(name, stripnl=False) if name else None
    except ClassNotFound:
        return None


def highlighted(lines: list[str], lexer: Lexer | None) -> list[Text]:
    if not lexer or any(len(line) > _MAX_LEXED_LINE for line in lines):
        return [Text(line) for line in lines]
    out = [Text()]
    for token, value in lexer.get_tokens("\n".join([*lines, ""])):
        style = next((colour for kind, colour in _COLOURS if is_token_subtype(token, kind)), None)
        for index, part in enumerate(value.split("\n")):
            if index:
                out.append(Text())
            out[-1].append(part, style)
    # Colour is optional, and the text is not.
    return [
        text if text.plain == line else Text(line)
        for line, text in zip(lines, out + [Text()] * len(lines), strict=False)
    ]

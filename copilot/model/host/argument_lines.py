"""A request's arguments as a line of JSON. A history grows at its end, so only that end is encoded anew."""

import json

from copilot.events import Json


class ArgumentLines:
    def __init__(self) -> None:
        self._latest: tuple[list[Json], bytes] = ([], b"")  # one value, so that threads never see half of it

    def line_of(self, arguments: Json) -> bytes:
        if "messages" not in arguments:
            return _encoded(arguments) + b"\n"
        others = {name: value for name, value in arguments.items() if name != "messages"}
        opening = _encoded(others | {"messages": []}).removesuffix(b"]}")
        return b"".join([opening, self._items(arguments["messages"]), b"]}\n"])

    def _items(self, messages: list[Json]) -> bytes:
        known, items = self._latest
        if messages[: len(known)] != known:  # quick, since these are mostly the very same objects
            known, items = [], b""
        items = b",".join(filter(None, [items, *map(_encoded, messages[len(known) :])]))
        self._latest = (list(messages), items)
        return items


def _encoded(value: Json) -> bytes:
    # No provider takes a lone surrogate, and neither does the host's parser.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")

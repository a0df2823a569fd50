"""Noticing that a model makes the same call, with the same result, in reply after reply."""

from copilot.agent.messages import Call
from copilot.events import ToolResult

_WARN_AT = 3


class Repeats:
    def __init__(self) -> None:
        self._streaks: dict[str, int] = {}  # of the calls in the latest reply
        self._earlier: dict[str, int] = {}

    @property
    def longest_streak(self) -> int:
        return max(self._streaks.values(), default=0)

    def begin_reply(self) -> None:
        self._earlier, self._streaks = self._streaks, {}

    def noted(self, call: Call, result: ToolResult) -> ToolResult:
        """`result`, with a warning if it has come too often."""
        key = repr((call.name, sorted(call.arguments.items()), result.content))
        streak = self._streaks.setdefault(key, self._earlier.get(key, 0) + 1)
        if streak < _WARN_AT:
            return result
        warning = f"Warning: you repeated this call {streak} times with the same result. Try another way, or answer."
        return result._replace(content=f"{result.content}\n{warning}")

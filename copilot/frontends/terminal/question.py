"""Questions outside the REPL. They are asked on /dev/tty, which neither stdin nor the model can reach."""

import contextlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from copilot.cancel import CancelToken
from copilot.errors import Interrupted
from copilot.events import Decision, Proposal, Verdict
from copilot.folders import state_dir
from copilot.system import signals, terminal
from copilot.text import one_line, printable

if TYPE_CHECKING:
    from copilot.frontends.terminal.draft import Entry
    from copilot.frontends.terminal.editor import Editor

_SHOWN_CHARS = 2000  # of text that was typed and is no answer


def ask_about(proposal: Proposal, cancel: CancelToken) -> Decision:
    """Ctrl-C and Esc cancel the token."""

    def dialogue(editor: "Editor") -> Decision:
        from copilot.frontends.terminal.approval import Approval

        return Approval(editor, proposal, cancel).decide()

    return _on_terminal(dialogue, cancel)


def confirm(question: str) -> bool:
    """For the main thread. Raises Interrupted on Ctrl-C."""
    cancel = CancelToken()

    def dialogue(editor: "Editor") -> Decision:
        from copilot.frontends.terminal.approval import is_confirmed

        return Decision(Verdict.APPROVED if is_confirmed(editor, question, cancel) else Verdict.DECLINED)

    with signals.calling_on_stop(cancel.cancel):
        decision = _on_terminal(dialogue, cancel)
    cancel.raise_if_cancelled()
    return decision.verdict is Verdict.APPROVED


class _TypedAhead:
    """Stands in for the REPL: what is typed before the question is shown, and Up brings it into the answer."""

    is_busy = True
    queued: Sequence["Entry"] = ()

    def __init__(self, cancel: CancelToken) -> None:
        self._cancel = cancel
        self.editor: Editor

    def status(self) -> str:
        return ""

    def submit(self, entry: "Entry") -> None:
        self.editor.answer.remember(entry.text)
        self.editor.display.write(
            printable(f"Set aside, as it is no answer: {one_line(entry.text, _SHOWN_CHARS)}") + "\n"
        )

    def interrupt(self) -> None:
        self._cancel.cancel()

    def leave(self) -> None:
        pass


def _on_terminal(dialogue: Callable[["Editor"], Decision], cancel: CancelToken) -> Decision:
    decisions = [Decision(Verdict.UNANSWERED)]
    descriptor = terminal.open_for_asking()
    if descriptor is None:
        return decisions[0]
    from copilot.frontends.terminal.display import Display
    from copilot.frontends.terminal.draft import Draft
    from copilot.frontends.terminal.editor import Editor

    with (
        contextlib.suppress(Interrupted),  # the token tells the caller
        open(descriptor, "w", errors="backslashreplace") as file,
        terminal.turn_to_ask(state_dir() / "question.lock", cancel),
    ):
        listener = _TypedAhead(cancel)
        editor = listener.editor = Editor(Display(file, file), Draft(), listener, prompt="")
        editor.display.run(lambda: decisions.append(dialogue(editor)))
        if unused := one_line(editor.draft.text, _SHOWN_CHARS):
            print(printable(f"Typed, and not used: {unused}"), file=file)
    return decisions[-1]

"""The one place between planning a change and writing it."""

import contextlib
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, NamedTuple

from copilot.agent.policy import Shortfall
from copilot.cancel import CancelToken
from copilot.errors import ExitCode, Refusal, WriteFailed
from copilot.events import Ask, Decision, Event, Outcome, Proposal, Status, ToolResult, Verdict
from copilot.workspace.disk import Change
from copilot.workspace.files import Workspace

if TYPE_CHECKING:
    from copilot.workspace.changes.journal import Journal


class Author(NamedTuple):
    """Whose changes these are, for their undo record."""

    session: str
    turn: str  # later turns have ids that sort later


class Gate:
    """One turn's gate. `ask` reaches the user, and nothing that the model says reaches `ask`'s answer.

    Most turns write nothing, so the code that describes and writes changes is imported by the first that does.
    """

    def __init__(self, workspace: Workspace, ask: Ask, author: Author, cancel: CancelToken, *, yes: bool) -> None:
        self._workspace, self._ask, self._author, self._cancel, self._yes = workspace, ask, author, cancel, yes
        self._journal: Journal | None = None
        self.writes = 0
        self.shortfall: Shortfall | None = None

    @property
    def changed(self) -> list[str]:
        """The paths that this turn has changed."""
        written = self._journal.written.values() if self._journal else ()
        return sorted(change.path for change in written if change.before != change.after)

    @contextlib.contextmanager
    def adopting_changes(self) -> Iterator[None]:
        """What happens to this turn's files within the block, such as a check's reformatting, is undone with it."""
        yield

    def settle(self, staged: list[ToolResult]) -> Generator[Event, None, list[ToolResult]]:
        """Write what is staged if the user approves. Returns the calls' results, as they are after that."""
        from copilot.workspace.changes.diffs import for_review, syntax_warnings
        from copilot.workspace.changes.staging import loosens_rules

        changes, self._workspace.staged = list(self._workspace.staged.values()), {}
        if not changes:
            return _refused(staged, Outcome.ERROR, "together, these patches change nothing.")
        loosened = [change.path for change in changes if loosens_rules(self._workspace, change)]
        warnings = [f"This change to {path} may show the model files that are hidden now." for path in loosened]
        ids = tuple(result.id for result in staged)
        proposal = Proposal(for_review(changes), warnings + syntax_warnings(changes), ids)
        if self._yes and not loosened:
            yield proposal
            decision = Decision(Verdict.APPROVED)
        else:
            decision = self._ask(proposal, self._cancel)
        self._cancel.raise_if_cancelled()
        self._yes |= decision.verdict is Verdict.APPROVED_FOR_TURN
        if decision.verdict not in (Verdict.APPROVED, Verdict.APPROVED_FOR_TURN):
            return self._declined(staged, decision)
        try:
            self._write(changes)
        except Refusal as refusal:
            if isinstance(refusal, WriteFailed):
                self.shortfall = Shortfall(Status.ERROR, ExitCode.FAILED, f"An approved write failed: {refusal}")
            return _refused(staged, Outcome.ERROR, str(refusal))
        return staged

    def _write(self, changes: list[Change]) -> None:
        from copilot.workspace.changes.journal import Journal

        self._journal = self._journal or Journal(self._workspace.root)
        self._journal.write(changes)
        self.writes += 1
        self.shortfall = None
        self._workspace.visibility.refresh()

    def _declined(self, staged: list[ToolResult], decision: Decision) -> list[ToolResult]:
        if decision.verdict is Verdict.UNANSWERED:
            cure = "It loosens an ignore file, which --yes does not cover." if self._yes else "Pass --yes to write it."
            message = f"There was no terminal to ask about a patch. {cure} Pass --diff to print it instead."
            reason, advice = "nobody is here to approve edits", "Do not retry; describe the change."
        else:
            message, reason = "The patch was declined.", "the user declined"
            advice = f"They said: {decision.reason}" if decision.reason else "Do not send it again; ask what they want."
        self.shortfall = Shortfall(Status.DECLINED, ExitCode.DECLINED, message)
        return _refused(staged, Outcome.DECLINED, f"{reason}, so nothing was written.", advice)


def _refused(staged: list[ToolResult], outcome: Outcome, reason: str, advice: str = "") -> list[ToolResult]:
    """The model hears it for each call, and the user once."""
    content = f"Error: {reason} {advice}".rstrip()
    return [
        result._replace(outcome=outcome, content=content, summary="" if position else reason)
        for position, result in enumerate(staged)
    ]

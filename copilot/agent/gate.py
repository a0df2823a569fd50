"""The one place between planning a change and writing it."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING

from copilot.agent.policy import Shortfall
from copilot.cancel import CancelToken
from copilot.encoding import decode
from copilot.errors import ExitCode, Refusal, WriteFailed
from copilot.events import Ask, Decision, Event, FileDiff, Notice, Outcome, Proposal, Status, ToolResult, Verdict
from copilot.named_tuple import NamedTuple
from copilot.text import with_lf
from copilot.workspace.disk import Change
from copilot.workspace.files import Workspace

if TYPE_CHECKING:
    from copilot.workspace.changes.journal import Journal
    from copilot.workspace.changes.review import Review

_SILENT_SECONDS = 1.0  # of waiting for another run, before the user is told


class Author(NamedTuple):
    """Whose changes these are, for their undo record."""

    session: str
    turn: str  # later turns have ids that sort later


class _Unwritten(NamedTuple):
    """An approved change to one file that did not reach the disk."""

    reason: str
    parts: frozenset[str]  # what a later write to the file must hold to make up for it


class Gate:
    """One turn's gate. `ask` reaches the user, and nothing that the model says reaches `ask`'s answer.

    Most turns write nothing, so the code that describes and writes changes is imported by the first that does.
    """

    def __init__(
        self, workspace: Workspace, ask: Ask, author: Author, cancel: CancelToken, writes_unasked: Callable[[], bool]
    ) -> None:
        self._workspace, self._ask, self._author, self._cancel = workspace, ask, author, cancel
        self._writes_unasked = writes_unasked
        self._is_turn_approved = False
        self._journal: Journal | None = None
        self._unwritten: dict[str, list[_Unwritten]] = {}  # by path
        self._last_decline: str | None = None
        self.writes = 0

    @property
    def _yes(self) -> bool:
        return self._is_turn_approved or self._writes_unasked()

    @property
    def changed(self) -> list[str]:
        """The paths that this turn has changed."""
        written = self._journal.written.values() if self._journal else ()
        return sorted(change.path for change in written if change.before != change.after)

    @property
    def shortfall(self) -> Shortfall | None:
        reasons = dict.fromkeys(failure.reason for failures in self._unwritten.values() for failure in failures)
        if reasons:
            return Shortfall(Status.ERROR, ExitCode.FAILED, f"An approved write failed: {' '.join(reasons)}")
        if self._last_decline:
            return Shortfall(Status.DECLINED, ExitCode.DECLINED, self._last_decline)
        return None

    @contextlib.contextmanager
    def adopting_changes(self) -> Iterator[None]:
        """What happens to this turn's files within the block, such as a check's reformatting, is undone with it."""
        with self._journal.adopting_changes() if self._journal else contextlib.nullcontext():
            yield

    def settle(self, staged: list[ToolResult]) -> Generator[Event, None, list[ToolResult]]:
        """Write what is staged if the user approves. Returns the calls' results, as they are after that."""
        from copilot.workspace.changes.review import Review

        changes, self._workspace.staged = list(self._workspace.staged.values()), {}
        if not changes:
            return _refused(staged, Outcome.ERROR, "together, these patches change nothing.")
        try:
            self._refuse_unsaved_work(changes)
            review = Review(changes)
            decision = yield from self._decide(review, tuple(result.id for result in staged))
            if decision.verdict in (Verdict.DECLINED, Verdict.UNANSWERED):
                return self._declined(staged, decision)
            yield from self._write(review)
        except Refusal as refusal:
            return _refused(staged, Outcome.ERROR, str(refusal))
        return self._as_written(staged, review, decision.reason)

    def _decide(self, review: "Review", call_ids: tuple[str, ...]) -> Generator[Event, None, Decision]:
        """The user's last word, after any edits of theirs."""
        loosening = self._loosening_warnings(review)
        if self._yes and not loosening:
            yield Proposal(review.diffs, review.warnings, call_ids)
            self._cancel.raise_if_cancelled()
            return Decision(Verdict.APPROVED)
        while True:
            decision = self._ask(Proposal(review.diffs, loosening + review.warnings, call_ids), self._cancel)
            self._cancel.raise_if_cancelled()
            if decision.verdict is not Verdict.EDITED:
                break
            review.edit(decision.texts)
            if not review.changes:
                return Decision(Verdict.DECLINED)
            loosening = self._loosening_warnings(review)
        self._last_decline = None
        self._is_turn_approved |= decision.verdict is Verdict.APPROVED_FOR_TURN
        if decision.verdict is Verdict.PICKED:
            review.pick(decision.kept)
        return decision if review.changes else Decision(Verdict.DECLINED, decision.reason)

    def _loosening_warnings(self, review: "Review") -> list[str]:
        from copilot.workspace.visibility.guard import loosens_rules

        paths = [change.path for change in review.changes if loosens_rules(self._workspace, change)]
        return [f"This change to {path} may show the model files that are hidden now." for path in paths]

    def _refuse_unsaved_work(self, changes: list[Change]) -> None:
        for path, before, _ in changes:
            buffer = None if before and before.is_link else self._workspace.unsaved_text(path)
            if buffer is None:
                continue
            saved = decode(before.data) if before else ""
            if saved is not None and with_lf(buffer.removeprefix("\ufeff")) != with_lf(saved):
                raise Refusal(
                    f"{path} has unsaved changes in the editor, so nothing was written. Ask the user to save it."
                )

    def _write(self, review: "Review") -> Generator[Event, None, None]:
        try:
            yield from self._write_when_free(review.changes)
        except Refusal as refusal:
            for diff in review.diffs:
                # A file that changed meanwhile needs another patch than this one, so any later write to it will do.
                parts = _parts_of(diff) if isinstance(refusal, WriteFailed) else frozenset()
                self._unwritten.setdefault(diff.path, []).append(_Unwritten(str(refusal), parts))
            raise
        for diff in review.diffs:
            if failures := self._unwritten.get(diff.path):
                parts = _parts_of(diff)
                self._unwritten[diff.path] = [failure for failure in failures if not failure.parts <= parts]
        self.writes += 1
        self._workspace.visibility.refresh()

    def _write_when_free(self, changes: list[Change]) -> Generator[Event, None, None]:
        from copilot.workspace.changes import store
        from copilot.workspace.changes.journal import Journal

        self._journal = self._journal or Journal(self._workspace.root, *self._author)
        self._refuse_unsaved_work(changes)
        try:
            self._journal.write(changes, store.Patience(_SILENT_SECONDS, self._cancel.raise_if_cancelled))
        except store.Busy:
            yield Notice("Waiting for another run that is writing here. Is it suspended?", important=True)
            self._journal.write(changes, store.Patience(store.PATIENCE_SECONDS, self._cancel.raise_if_cancelled))

    def _declined(self, staged: list[ToolResult], decision: Decision) -> list[ToolResult]:
        if decision.verdict is Verdict.UNANSWERED:
            cure = "It loosens an ignore file, which --yes does not cover." if self._yes else "Pass --yes to write it."
            self._last_decline = f"There was no terminal to ask about a patch. {cure} Pass --diff to print it instead."
            reason, advice = "nobody is here to approve edits", "Do not retry; describe the change."
        else:
            self._last_decline, reason = "The patch was declined.", "the user declined"
            advice = f"They said: {decision.reason}" if decision.reason else "Do not send it again; ask what they want."
        return _refused(staged, Outcome.DECLINED, f"{reason}, so nothing was written.", advice)

    def _as_written(self, staged: list[ToolResult], review: "Review", reason: str) -> list[ToolResult]:
        """The results, corrected for what the user dropped or edited. Each file's details are told once."""
        mask = self._workspace.masker.mask
        results = []
        told: set[str] = set()
        for result in staged:
            paths = review.among(result.paths)
            if all(map(review.is_as_proposed, paths)):
                results.append(result)
                continue
            untold = [path for path in paths if path not in told]
            outlines = {path: review.outline(path, mask) for path in paths}
            details = [review.details(path, mask) for path in untold]
            if any(path in told and not review.is_dropped(path) for path in paths):
                details.append("An earlier result of this reply has the lines.")
            told.update(paths)
            if all(map(review.is_dropped, paths)):
                outcome, opening = Outcome.DECLINED, "Error: the user declined this patch. Do not send it again."
            else:
                outcome, opening = Outcome.OK, "The user did not take this patch as it was. Keep to their choice."
            content = "\n".join(
                [opening, *filter(None, [reason and f"They said: {reason}", *outlines.values(), *details])]
            )
            summary = "\n".join(outlines[path] for path in untold)
            results.append(result._replace(outcome=outcome, content=content, summary=summary))
        return results


def _parts_of(diff: FileDiff) -> frozenset[str]:
    """What a change consists of, wherever in the file it falls."""
    return frozenset([diff.action, *(line for line in diff.lines if line.startswith(("+", "-")))])


def _refused(staged: list[ToolResult], outcome: Outcome, reason: str, advice: str = "") -> list[ToolResult]:
    """The model hears it for each call, and the user once."""
    content = f"Error: {reason} {advice}".rstrip()
    return [
        result._replace(outcome=outcome, content=content, summary="" if position else reason)
        for position, result in enumerate(staged)
    ]

"""Putting a proposal to the user: the diff, the question, and what each answer leads to."""

from rich.text import Text

from copilot.cancel import CancelToken
from copilot.errors import UsageError
from copilot.events import Decision, Proposal, Verdict
from copilot.frontends.terminal.canvas import size_of
from copilot.frontends.terminal.diff import file_lines, hunks_of, proposal_lines, shown_path
from copilot.frontends.terminal.draft import Entry
from copilot.frontends.terminal.editor import Editor
from copilot.frontends.terminal.external_editor import edited
from copilot.frontends.terminal.screen import Screen
from copilot.text import counted, printable

YES, NO = ("y", "yes"), ("", "n", "no")
_ANSWER_ROOM = 8  # columns, so that neither [y/N] nor a short answer is wrapped
_HINT = "a: all this turn · p: pick hunks · e: edit · or say why not"
_HUNK_HINT = "a: all the rest · q: none of the rest · or say why not"


def keyword_of(answer: Entry | None) -> str | None:
    """The answer as it is compared with the keys. A paste is never one of them."""
    if not answer:
        return ""
    return None if answer.has_paste else answer.text.strip().lower()


def _reason_in(answer: Entry | None) -> str:
    return answer.text.strip() if answer and keyword_of(answer) not in NO else ""


def is_confirmed(editor: Editor, question: str, cancel: CancelToken) -> bool:
    prompt = f"{question} [y/N] "
    if len(prompt) > size_of(editor.display.file).columns - _ANSWER_ROOM:
        editor.display.write(printable(question) + "\n")
        prompt = "[y/N] "
    return keyword_of(editor.ask(prompt, "", cancel)) in YES


class Approval:
    def __init__(self, editor: Editor, proposal: Proposal, cancel: CancelToken) -> None:
        self._editor, self._proposal, self._cancel = editor, proposal, cancel
        self._screen = Screen(editor.display.file, editor.display)

    def decide(self) -> Decision:
        files = self._proposal.files
        self._screen.draw(proposal_lines(self._proposal))
        self._editor.display.write("\a")
        question = f"Apply to {shown_path(files[0].path)}? [y/N] "
        if len(files) > 1 or len(question) > self._screen.width - _ANSWER_ROOM:
            question = f"Apply to {counted(len(files), 'file')}? [y/N] "
        while True:
            answer = self._editor.ask(question, _HINT, self._cancel)
            match keyword_of(answer):
                case "y" | "yes":
                    return Decision(Verdict.APPROVED)
                case "a":
                    return Decision(Verdict.APPROVED_FOR_TURN)
                case "p":
                    return self._pick()
                case "e":
                    if texts := self._edit():
                        return Decision(Verdict.EDITED, texts=texts)
                case _:
                    return Decision(Verdict.DECLINED, _reason_in(answer))

    def _pick(self) -> Decision:
        hunks = [(file, index, part) for file in self._proposal.files for index, part in enumerate(hunks_of(file))]
        keys = [(file.path, index) for file, index, _ in hunks]
        kept, reasons = [], []
        for position, (file, index, part) in enumerate(hunks):
            self._screen.draw(file_lines(file, part))
            answer = self._editor.ask(f"Apply hunk {position + 1} of {len(hunks)}? [y/N] ", _HUNK_HINT, self._cancel)
            keyword = keyword_of(answer)
            if keyword == "a":
                kept += keys[position:]
            if keyword in ("a", "q") or not answer:
                break
            if keyword in YES:
                kept.append(keys[position])
            elif reason := _reason_in(answer):
                reasons.append(f"{reason} (of hunk {index + 1} in {file.path})")
        if len(kept) == len(hunks):
            return Decision(Verdict.APPROVED)
        return Decision(Verdict.PICKED if kept else Verdict.DECLINED, "\n".join(reasons), frozenset(kept))

    def _edit(self) -> dict[str, str]:
        """The user's versions. If there are none, they are told why."""
        texts = {file.path: file.new_text for file in self._proposal.files if file.new_text is not None}
        why = "You changed nothing." if texts else "This patch has no new text to edit."
        try:
            if texts and (changed := edited(texts, self._editor.display, self._cancel)):
                return changed
        except UsageError as error:
            why = str(error)
        self._screen.draw(self._screen.wrapped(Text(printable(why), "dim")))
        return {}

"""All help for small models, as one policy. It stands in for the usual head start.

The model first says what the message wants (intent.py), and is then shown a little code (excerpts.py). It answers a
question from that (answering.py). For a change, it writes the new code (sketch.py) or fills in a form (forms.py,
renaming.py), and either becomes a patch (changing.py).
"""

from collections.abc import Generator

from copilot.agent.messages import UserMessage, opens_turn, tokens_of
from copilot.agent.policy import Plan, Policy, Ruling, Step
from copilot.agent.requester import Requester
from copilot.assist.answering import BRIEFLY, AnswerAboutAttachment, AnswerFromCode
from copilot.assist.changing import Changing
from copilot.assist.excerpts import Excerpts, as_shown, with_search_words
from copilot.assist.forms import EditForm, Form
from copilot.assist.intent import ENGLISH_CHARS, Intent, Kind, intent_of
from copilot.assist.renaming import RenameForm, lines_naming
from copilot.assist.sketch import Sketch
from copilot.cancel import CancelToken
from copilot.context.finding.passages import Passage
from copilot.context.prompt import Prompt
from copilot.context.survey import query_of
from copilot.events import Event
from copilot.model.protocol import Reply
from copilot.text import tagged
from copilot.tools import NAMES, PATCH_TOOL
from copilot.workspace.files import Workspace
from copilot.workspace.syntax import language_of
from copilot.workspace.tree import tree

_CODE_BUDGET, _TREE_BUDGET = 2400, 300  # characters


class Assist(Policy):
    def __init__(
        self, workspace: Workspace, prompt: Prompt, requester: Requester, cancel: CancelToken, *, leads: bool
    ) -> None:
        """Unless it `leads`, the user has said what the model must call, and this only shows it the code."""
        self._workspace, self._prompt, self._requester, self._cancel = workspace, prompt, requester, cancel
        self._leads = leads
        self._steps = Policy()

    def open(self, message: UserMessage) -> Generator[Event, None, UserMessage]:
        earlier = self._earlier_message()
        intent = (yield from intent_of(self._requester, self._prompt.text, earlier)) if self._leads else None
        wants_change = intent and intent.kind is Kind.CHANGE and self._may_edit()
        if intent and wants_change and (lines := self._lines_to_rename(intent)):
            renaming = RenameForm(lines)
            return message._replace(context=renaming.shown, hint=self._begin(renaming, EditForm(lines, renames=True)))

        # A character for each free token is about a quarter of what is free.
        budget = min(_CODE_BUDGET, self._requester.free_tokens - tokens_of(message))
        excerpts = Excerpts(self._workspace, budget, self._cancel)
        sought = with_search_words(self._prompt, intent.english if intent else "", earlier)
        if intent and wants_change:
            passages = yield from excerpts.best(sought)
            context = "\n\n".join(map(as_shown, passages))
            hint = self._begin_change(passages, sought, context)
            return message._replace(context=context, hint=self._translation(intent) + hint)

        passages = [] if query_of(self._prompt).is_small_talk else (yield from excerpts.to_read(sought))
        parts = list(map(as_shown, passages))
        if not earlier and budget == _CODE_BUDGET:
            parts.insert(0, tagged("project_files", tree(self._workspace, "", 3, _TREE_BUDGET)))
        hint = self._begin_answer(passages) if intent and intent.kind is Kind.QUESTION else ""
        return message._replace(context="\n\n".join(parts), hint=hint)

    def _begin_answer(self, passages: list[Passage]) -> str:
        steps: AnswerAboutAttachment | AnswerFromCode
        if self._prompt.attached:
            steps = AnswerAboutAttachment()
        elif passages and not any(name in self._prompt.text for name in NAMES):
            steps = AnswerFromCode()
        else:
            return BRIEFLY if passages else ""
        self._steps = steps
        return steps.hint

    def _translation(self, intent: Intent) -> str:
        """A small model writes better code from English."""
        is_needless = intent.english == self._prompt.text or len(self._prompt.text) > ENGLISH_CHARS
        return "" if is_needless else f"In English: {intent.english}\n\n"

    def _earlier_message(self) -> str:
        messages = reversed(self._requester.history.messages)
        return next((said.as_typed for said in messages if isinstance(said, UserMessage) and opens_turn(said)), "")

    def _may_edit(self) -> bool:
        return any(tool["function"]["name"] == PATCH_TOOL for tool in self._requester.preamble.tools)

    def _lines_to_rename(self, intent: Intent) -> dict[str, list[str]]:
        # The model also takes a change of value for a renaming, and makes up names.
        names = [name for name in dict.fromkeys(intent.rename) if name.isidentifier() and name in self._prompt.text]
        return lines_naming(self._workspace, names[0], self._cancel) if len(names) == 2 else {}

    def _begin_change(self, passages: list[Passage], sought: Prompt, context: str) -> str:
        named = [mention.path for mention in query_of(sought).mentions]
        shown = [*sought.paths, *(passage.path for passage in reversed(passages))]
        form = EditForm([*shown, *named])
        files = [name for name in named if "/" in name or language_of(name)]  # `Style.BOLD` looks like a path too
        if not shown or any(not any(path.endswith(name) for path in shown) for name in files):  # as for a new file
            return self._begin(form, form)
        shown.sort(key=lambda path: not path.endswith(tuple(named)))
        return self._begin(Sketch(shown, "\n".join([context, *sought.attached])), form)

    def _begin(self, form: Form, later_form: Form) -> str:
        """Returns what to tell the model of the form."""
        self._steps = Changing(self._workspace, form, later_form)
        return form.hint

    def plan(self, plan: Plan) -> Plan:
        return self._steps.plan(plan)

    def revise(self, reply: Reply, plan: Plan) -> Reply:
        return self._steps.revise(reply, plan)

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        return self._steps.judge(step, ruling)

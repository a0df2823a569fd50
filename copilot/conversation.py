"""The one owner of a conversation's state. A front end calls its methods, listens to its events, and sets nothing.

One thread at a time works a conversation. `steer`, `take_queued`, `cancel`, `set_mode` and the properties may be
used from any other.
"""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from copilot.agent import sessions
from copilot.agent.history import History
from copilot.agent.messages import Message, Note, UserMessage, opens_turn
from copilot.agent.policy import Stop
from copilot.agent.requester import Requester, drained
from copilot.agent.sessions import Session
from copilot.answers import unmasked
from copilot.cancel import CancelToken
from copilot.config import Settings
from copilot.context.commands import home_skill_folders
from copilot.context.prompt import Prompt
from copilot.context.survey import Survey
from copilot.errors import CopilotError, ExitCode, Interrupted, UsageError
from copilot.events import Ask, Done, Event, Events, Notice, Proposal, Said, Status, Usage, Waiting
from copilot.failures import as_failure
from copilot.masking.masker import Masker
from copilot.model.protocol import Model
from copilot.named_tuple import NamedTuple
from copilot.text import counted, tagged, tail_of
from copilot.tools import toolbox
from copilot.tools.tool import Result
from copilot.turn import Parties, Turn, TurnOptions, tool_context
from copilot.workspace.files import Workspace

if TYPE_CHECKING:
    from copilot.system.processes import Ran

_COMMAND_OUTPUT_CHARS = 16_000
_MAX_EARLY_TOKENS = 30_000  # a longer prompt is not masked until it is known to fit, so that a refusal is quick


class Setup(NamedTuple):
    """What a front end gives a conversation."""

    root: Path
    settings: Settings
    ask: Ask
    open_model: Callable[[Settings, CancelToken], tuple[Model, list[str]]]  # with what to tell the user of it
    added: Sequence[Path] = ()  # further folders that the model may read
    interactive: bool = False
    saves: bool = True
    unsaved_text: Callable[[str], str | None] | None = None  # an editor's buffer for a path, if it has one


class Meter(NamedTuple):
    """What a status line shows."""

    model: str
    window: int | None  # None: not known yet
    tokens: int
    usage: Usage
    sees_images: bool | None


class Conversation:
    def __init__(self, setup: Setup, session_id: str | None = None) -> None:
        """Goes on with a saved session, if one is named. The model starts to get ready."""
        self._setup, self._settings = setup, setup.settings
        self._cancel = CancelToken()
        self._model, self._remarks = setup.open_model(setup.settings, self._cancel)
        self._model.start()
        masker = Masker(enabled=setup.settings.mask_secrets, variables=setup.settings.key_variables)
        self.workspace = Workspace(setup.root, masker, [*setup.added, *home_skill_folders()])
        if setup.unsaved_text:
            self.workspace.unsaved_text = setup.unsaved_text
        self._inbox: deque[Prompt] = deque()
        self._usage = Usage()
        self._told: set[str] = set()
        self._requester: Requester | None = None
        self._history = History(self._new_session(), masker)
        if session_id:
            self.resume(session_id)

    # What there is to see.

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def session_id(self) -> str:
        return self._history.session.id

    @property
    def is_saved(self) -> bool:
        return self._history.session.is_saved

    @property
    def messages(self) -> Sequence[Message]:
        return tuple(self._history.messages)

    def transcript(self) -> Iterator[Event | Said]:
        from copilot.agent.transcript import transcript

        return transcript(self.messages)

    @property
    def meter(self) -> Meter:
        requester = self._requester
        traits = requester.traits if requester else self._model.known_traits
        tokens = self._history.tokens(requester.fixed_tokens if requester else 0)
        usage = self._usage.plus(requester.usage) if requester else self._usage
        window, sees_images = (traits.window, traits.sees_images) if traits else (None, None)
        return Meter(self._model.name, window, tokens, usage, sees_images)

    def take_remarks(self) -> list[str]:
        """What the user has yet to be told. The next turn tells what is not taken."""
        remarks, self._remarks = self._remarks, []
        return remarks

    def warm(self) -> None:
        """Wait until the model is ready, or until `cancel`. Any thread may call this. A turn reports a failure."""
        with contextlib.suppress(Exception):
            self._model.fetch_traits(self._cancel)

    # Work, which `cancel` stops.

    def begin(self) -> None:
        """Forget an earlier `cancel`. Call this where work is decided on, so that no later one can be missed."""
        self._cancel = CancelToken()

    def cancel(self, reason: Interrupted | None = None) -> None:
        """Stop the work under way, and any other until `begin`."""
        self._cancel.cancel(reason)

    def send(self, prompt: Prompt, options: TurnOptions | None = None) -> Events:
        """One turn. Its last event is `Done`, whatever goes wrong."""
        with contextlib.closing(self._turn(prompt, options or TurnOptions())) as events:
            yield from unmasked(events, self.workspace.masker)

    def steer(self, prompt: Prompt) -> None:
        """Have `prompt` join the turn under way, before its next request."""
        self._inbox.append(prompt.masked(self.workspace.masker))

    def take_queued(self) -> list[Prompt]:
        """The prompts given to `steer` that have not joined, as the turn ended first."""
        return list(drained(self._inbox))

    def _turn(self, prompt: Prompt, options: TurnOptions) -> Events:
        yield from map(Notice, self.take_remarks())
        yield Waiting("Starting")
        try:
            done = yield from self._run_turn(prompt, options)
        except Exception as error:
            failure = as_failure(error)
            done = Done(Status.ERROR, failure.exit_code, error=str(failure), interrupted=isinstance(error, Interrupted))
        yield from self._closing_notices()
        yield done._replace(session=self.session_id if self.is_saved else None)

    def _run_turn(self, prompt: Prompt, options: TurnOptions) -> Generator[Event, None, Done]:
        self.workspace.staged = {}
        self.workspace.visibility.refresh(index=True)
        survey = yield from self._survey_while_waiting(prompt)
        requester, was_saved = self._ready_requester(), self.is_saved
        parties = Parties(self._settings, self.workspace, requester, self._setup.ask, self._cancel)
        turn_id = f"{time.time_ns():020d}"
        turn = Turn(parties, options, turn_id, writes_unasked=lambda: self._settings.writes_unasked)
        yield from (Notice(remark) for remark in turn.remarks if remark not in self._told)
        self._told.update(turn.remarks)
        ending: Stop | CopilotError
        try:
            ending = yield from turn.run(prompt, survey)
        except Exception as error:  # the outcome still says what was written and spent
            ending = as_failure(error)
        done = turn.outcome(ending)
        if done.exit_code == ExitCode.USAGE and not done.steps:
            self._withdraw(turn_id, was_saved=was_saved)
        if options.in_memory and done.changed:
            self._history.note("The edits above were only shown to the user as a diff, and were not written.")
        return done

    def _survey_while_waiting(self, prompt: Prompt) -> Generator[Event, None, Survey | None]:
        """Use the time until the model is ready."""
        if self._model.known_traits or prompt.tokens > _MAX_EARLY_TOKENS:
            return None
        survey = Survey(self.workspace, prompt.masked(self.workspace.masker.apart()), self._cancel)
        yield from survey.ahead(with_state=not self._history.messages)
        return survey

    def _withdraw(self, turn_id: str, *, was_saved: bool) -> None:
        """Forget a request that the model cannot take, or it would be in the way of the next."""
        for position, message in enumerate(self._history.messages):
            if isinstance(message, UserMessage) and message.turn == turn_id:
                if not was_saved:  # or `--continue` would open a session with nothing in it
                    self._history.session.discard()
                self._history.replace(self._history.messages[:position])
                return

    def _ready_requester(self) -> Requester:
        """The requester, with its count of usage started anew."""
        if not self._requester:
            self._requester = Requester(self._model, self._model.fetch_traits(self._cancel), self._history, self._inbox)
        self._usage = self.meter.usage
        self._requester.begin(self._requester.preamble, self._cancel)
        return self._requester

    def _drop_requester(self) -> None:
        self._usage, self._requester = self.meter.usage, None

    def _closing_notices(self) -> Iterator[Notice]:
        if masked := self.workspace.masker.take_count():
            yield Notice(f"Masked {counted(masked, 'secret')}.")
        if error := self._history.session.error:
            yield Notice(f"The session could not be saved: {error.strerror}.", important=True)

    def compact(self, focus: str = "") -> Events:
        focus = self.workspace.masker.mask(focus, supplied=True)
        if not (yield from self._ready_requester().compact(everything=True, focus=focus)):
            yield Notice("There is too little to compact.")

    def run_check(self) -> Events:
        """Run the check now. The model hears of it with the next message."""
        from copilot.agent.policies.check import run_check

        if not self._settings.check:
            raise UsageError("There is no check yet. Set one with /check COMMAND.")
        checked = yield from run_check(self._settings, self.workspace, self._cancel)
        self._history.note(f"{checked.verdict}\n{tagged('output', checked.output)}")

    def look(self, tool: str, **arguments: object) -> Result:
        """What one of the reading tools would show the model."""
        self.workspace.visibility.refresh(index=True)
        context = tool_context(self.workspace, self._model.fetch_traits(self._cancel), self._cancel)
        return toolbox(envelope=False)[tool].call(context, arguments)

    def note_command(self, command: str, ran: "Ran") -> bool:
        """Tell the model of a command that the user ran. Returns whether its output had to be cut."""
        output = self.workspace.masker.mask(ran.output)
        tail = tail_of(output, _COMMAND_OUTPUT_CHARS)
        self._history.note(f"I ran `{command}`, which {ran.ending}.\n{tagged('output', tail)}")
        return tail != output

    # Settings.

    def set_mode(self, *, read_only: bool | None = None, yes: bool | None = None) -> None:
        """Whether to ask about a patch changes at once, and the tools on offer with the next turn."""
        settings = self._settings
        self._settings = settings._replace(
            read_only=settings.read_only if read_only is None else read_only, yes=settings.yes if yes is None else yes
        )

    def set_check(self, command: str | None) -> None:
        self._settings = self._settings._replace(check=command)

    def switch_model(self, name: str, api_base: str | None = None) -> None:
        """`name` is a model's or a profile's. A wrong name or a missing key leaves the old model in place."""
        from copilot.model.choose import switched

        def new_settings() -> Settings:
            return switched(self._settings._replace(model=self._model.name), name, api_base)

        model, remarks = self._setup.open_model(new_settings(), self._cancel)
        model.fetch_traits(self._cancel)
        settings = new_settings()  # an editor's user may have set the mode during that wait
        self._drop_requester()
        self._settings, self._model = settings, model
        self._remarks += remarks
        # Masking is never switched off, since the placeholders said so far would then be written to files.
        if settings.mask_secrets and not self.workspace.masker.enabled:
            self.workspace.masker.enabled = True
            self._history = History(self._history.session, self.workspace.masker, self._history.messages)

    # Sessions.

    def reserve(self) -> None:
        """Let the session's id be resumed, although nothing has been said yet."""
        self._history.session.reserve()

    def clear(self) -> None:
        self._open(self._new_session(), [])

    def _new_session(self) -> Session:
        return Session(self._setup.root, saves=self._setup.saves, interactive=self._setup.interactive)

    def resume(self, start_of_id: str) -> None:
        session_id = sessions.named(self._setup.root, start_of_id)
        if session_id == self.session_id:
            return
        session, messages, remarks = sessions.resume(
            self._setup.root, session_id, saves=self._setup.saves, interactive=self._setup.interactive
        )
        self._open(session, messages)
        if session.id != session_id:
            session.replace(self._history.messages)
        self._remarks += remarks

    def _open(self, session: Session, messages: list[Message]) -> None:
        self._drop_requester()
        self._history.session.close()
        self._history = History(session, self.workspace.masker, messages)

    def close(self) -> None:
        self.cancel()
        self._history.session.close()

    # Files. Each of these acts on this conversation's turns alone.

    def changes(self) -> Proposal:
        """How the files that this conversation has written differ now from what they were before."""
        from copilot.workspace.changes import undo
        from copilot.workspace.changes.diffs import for_review

        return Proposal(for_review(undo.changes_since_start(self._setup.root, self.session_id)), [])

    def undo(self, *, force: bool = False) -> list[str]:
        from copilot.workspace.changes import undo

        paths = undo.undo(self._setup.root, session=self.session_id, force=force)
        self._history.note(f"I undid your last edits. These files are as they were before: {', '.join(paths)}")
        return paths

    def redo(self, *, force: bool = False) -> list[str]:
        from copilot.workspace.changes import undo

        paths = undo.redo(self._setup.root, session=self.session_id, force=force)
        self._history.note(f"I put back the edits that I had undone, in: {', '.join(paths)}")
        return paths

    def rewind(self, count: int, *, force: bool = False) -> tuple[str, list[str]]:
        """Go back to before the `count`th last request. Returns what the user typed for it, and the paths restored."""
        from copilot.workspace.changes import undo

        messages = self._history.messages
        requests = [(at, m) for at, m in enumerate(messages) if isinstance(m, UserMessage) and opens_turn(m)]
        if not 1 <= count <= len(requests):
            raise UsageError(f"This conversation has {counted(len(requests), 'message')} of yours to go back to.")
        position, request = requests[-count]
        # A request that an earlier release saved has no turn id, and no undo record names its session.
        first_turn = next((m.turn for _, m in requests[-count:] if m.turn), None)
        paths = undo.undo_since(self._setup.root, self.session_id, first_turn, force=force) if first_turn else []
        self._history.replace(messages[:position])
        if position and any(isinstance(message, Note) for message in messages[position:]):
            # Such a note may have told of an `/undo` or a shell command, which still stands.
            self._history.note("I may have changed files or undone your edits since. Read before you rely on them.")
        return self.workspace.masker.unmask_answer(request.as_typed), paths
